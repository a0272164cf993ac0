/* One input, from its listing to its report. */
#ifndef CLI_DRIVER_JOB_H
#define CLI_DRIVER_JOB_H

#include <sys/types.h>

#include "replace.h"
#include "task.h"
#include "tools/read.h"

typedef enum job_outcome { JOB_PENDING, JOB_OK, JOB_WARNING, JOB_FAILED, JOB_SKIPPED } job_outcome;

/* What a job makes for one variant of its task. */
typedef struct product {
    struct job *owner;
    const variant *wanted;
    char *path;      /* From malloc(), or NULL if nothing is written. */
    char *claim;     /* From malloc(): the path without links, in a folder or archive. Or NULL. */
    char *rival;     /* From malloc(): an earlier input with the same claim, or NULL. */
    mode_t existing; /* The type and permissions of what is at `path` already, or 0. */
    bool is_kept;    /* What is at `path` stays. */
    bool is_skipped; /* It is kept, and the input need not be decoded to repeat a warning. */
    bool is_written;
    bool needs_srgb;       /* A bitmap's profile is not among its metadata. */
    size_t request;        /* Its index in the library's batch. */
    odct_encoding carried; /* With the metadata that comes from a PNG file. */
    void *storage;         /* From malloc(): that metadata. */
    odct_shape shape;
    uint32_t quality; /* The quality that --max-bytes has chosen, or 0. */
    size_t size;      /* The size of the file that a lossless transform leaves. */
} product;

typedef struct job {
    const task *asked;
    uint64_t number; /* Its place among the inputs, from 0. */
    cli_input input;
    uint64_t input_hash; /* Kept by guard_stamp(), or 0. */
    cli_file file;       /* The input's bytes, if the command has read a JPEG file. */
    bool is_bitmap;      /* The command reads the input, and the library gets its pixels. */
    bool is_not_jpeg;    /* The library has refused the input as not being a JPEG file. */
    odct_pixels pixels;  /* Its `data` and `icc` are from malloc(). */
    uint64_t bytes;      /* About the memory that its images have taken. */
    uint64_t stored_pixels;
    uint32_t precision;
    size_t size;            /* The size of the input. */
    replacement *replacing; /* From malloc(), if the input is the target. Otherwise NULL. */
    bool must_shrink;       /* The input stays as it is, unless its replacement is smaller. */

    job_outcome outcome;
    char *message;      /* From malloc(), or NULL. */
    odct_route route;   /* ODCT_ROUTE_AUTO if it never reached the decoder. */
    const char *reason; /* Static, or NULL. */
    size_t product_count;
    product products[];
} job;

/* Takes over the input's path. */
job *job_create(const task *asked, cli_input input);

/* Takes over `message`, which is from malloc(). */
void job_fail(job *failed, char *message);

/* Gives the job this warning, unless it has one. */
void job_warn(job *done, const char *message);

/* Frees the file and the metadata, which its report does not need. */
void job_unload(job *done);

void job_destroy(job *done);

#endif
