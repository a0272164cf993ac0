/* One input, from its listing to its report. */
#ifndef CLI_DRIVER_JOB_H
#define CLI_DRIVER_JOB_H

#include <sys/types.h>

#include <octodct.h>

#include "tools/read.h"

typedef enum job_outcome { JOB_PENDING, JOB_OK, JOB_WARNING, JOB_FAILED, JOB_SKIPPED } job_outcome;

/* What a job makes for one variant of its task. */
typedef struct product {
    struct job *owner;
    char *path;      /* From malloc(), or NULL if nothing is written. */
    char *claim;     /* From malloc(): the path without links, in a folder or archive. Or NULL. */
    char *rival;     /* From malloc(): an earlier input with the same claim, or NULL. */
    mode_t existing; /* The type and permissions of what is at `path` already, or 0. */
    bool is_kept;    /* What is at `path` stays. */
    bool is_skipped; /* It is kept, and the input need not be decoded to repeat a warning. */
    bool is_written;
    uint64_t need;         /* Bytes for its image and metadata. */
    odct_encoding carried; /* With the metadata that comes from a PNG file or goes into one. */
    void *storage;         /* From malloc(): that metadata, or else the turned pixels. */
    uint32_t turn;         /* The orientation that is still to be applied for a PNG file, or 0. */
    odct_shape shape;
} product;

typedef struct job {
    uint64_t number; /* Its place among the inputs, from 0. */
    cli_input input;
    uint64_t input_hash; /* Kept by plan_stamp(), or 0. */
    const struct batch_setting *shared;

    uint64_t need;      /* That of its products, or 0 until its header has been read. */
    uint64_t reserved;  /* What it holds of the queue's budget. */
    bool is_put_off;    /* Its need did not fit the budget, so it must be submitted again. */
    cli_file copy;      /* The file of a stream that has been put off. */
    odct_pixels pixels; /* Of a PNG or PNM file. The data is from malloc(). */
    uint64_t stored_pixels;
    uint32_t precision; /* Of a JPEG file. */

    job_outcome outcome;
    char *message;      /* From malloc(), or NULL. */
    odct_route route;   /* ODCT_ROUTE_AUTO if it never reached the decoder. */
    const char *reason; /* Static, or NULL. */
    size_t product_count;
    product products[];
} job;

/* Takes over the input's path. */
job *job_create(cli_input input, size_t product_count);

/* Takes over `message`, which is from malloc(). */
void job_fail(job *failed, char *message);

/* Frees the pixels and metadata. */
void job_unload(job *done);

void job_destroy(job *done);

#endif
