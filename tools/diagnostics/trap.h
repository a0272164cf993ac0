/* A libjpeg error manager that prints nothing: it keeps messages, and jumps back on an error. */
#ifndef ODCT_DIAGNOSTICS_TRAP_H
#define ODCT_DIAGNOSTICS_TRAP_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct error_trap {
    struct jpeg_error_mgr manager;
    jmp_buf escape;                /* The owner calls setjmp() on it before using libjpeg. */
    char message[JMSG_LENGTH_MAX]; /* The error, or else the first warning, or "". */
} error_trap;

/* Returns the value for the `err` field of a compressor or decompressor. */
struct jpeg_error_mgr *error_trap_init(error_trap *trap);

#endif
