/* Reading the file of a path or a descriptor into lent memory. */
#ifndef ODCT_SCHED_READ_H
#define ODCT_SCHED_READ_H

#include "sched/lender.h"

typedef struct odct_reading {
    const char *path; /* Or, if that is NULL, */
    int descriptor;
    uint64_t position;
    size_t size;         /* SIZE_MAX: to the end. */
    uint64_t limit;      /* max_file_size */
    uint64_t max_pixels; /* Of a large file with more, it gives only the start. */
    /* If not NULL: of a large file, it may leave unread what these are unlikely to need. */
    const odct_options *only_for;
    odct_loan_group *memory;

    odct_bytes file;   /* The rest is what it gives. */
    size_t unread;     /* Bytes for which there is room after `file`. */
    odct_block *block; /* To be released, even after a failure. */
    int error_number;  /* After any failure. */
} odct_reading;

odct_status odct_read(odct_reading *reading, odct_error *error);

/* Adds what was left unread to the `file` of a reading from a `path`. */
odct_status odct_read_unread(odct_reading *reading, odct_error *error);

/* Fails with ODCT_ERR_LIMIT for a file of more than `limit` bytes. */
odct_status odct_check_file_size(uint64_t size, uint64_t limit, odct_error *error);

#endif
