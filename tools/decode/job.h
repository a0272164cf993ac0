/* One input of `decode`, from its listing to its report. */
#ifndef CLI_DECODE_JOB_H
#define CLI_DECODE_JOB_H

#include <sys/types.h>

#include <octodct.h>

#include "tools/inputs.h"

typedef enum job_outcome { JOB_PENDING, JOB_OK, JOB_WARNING, JOB_FAILED, JOB_SKIPPED } job_outcome;

/* What an output carries over from its file. Both parts are from malloc(). */
typedef struct metadata {
    uint8_t *icc, *exif;
    size_t icc_size, exif_size; /* 0: none. */
} metadata;

typedef struct job {
    uint64_t number; /* Its place among the inputs, from 0. */
    cli_input input;
    char *output;    /* From malloc(), or NULL while it has none. */
    mode_t existing; /* The type and permissions of what is at `output` already, or 0. */

    uint64_t need;     /* Bytes for its image and metadata, or 0 until its header has been read. */
    uint64_t reserved; /* What it holds of the queue's budget. */
    bool is_put_off;   /* Its need did not fit the budget, so it must be submitted again. */
    uint8_t *copy;     /* From malloc(): the file of a stream that has been put off. */
    size_t copy_size;
    uint64_t stored_pixels;
    metadata carried;

    job_outcome outcome;
    char *message;      /* From malloc(), or NULL. */
    odct_route route;   /* ODCT_ROUTE_AUTO if it never reached the decoder. */
    const char *reason; /* Static, or NULL. */
    odct_shape shape;
} job;

#endif
