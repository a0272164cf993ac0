/* Reading the file of a path or a descriptor into lent memory. */
#ifndef ODCT_SCHED_READ_H
#define ODCT_SCHED_READ_H

#include "sched/lender.h"

typedef struct odct_reading {
    const char *path; /* The file to read, or NULL to read `descriptor`. */
    int descriptor;
    uint64_t position;
    size_t size;         /* SIZE_MAX: to the end. */
    uint64_t limit;      /* The decoder's `max_file_size`. */
    uint64_t max_pixels; /* If a large file has more pixels than this, only its start is read. */
    /* If not NULL, the part of a large file that these options are unlikely to need may be left
     * unread. */
    const odct_options *only_for;
    odct_loan_group *memory;

    odct_bytes file;   /* odct_read() sets this and the fields below. */
    size_t unread;     /* Bytes for which there is room after `file`. */
    odct_block *block; /* The block that holds `file`. Release it, even after a failure. */
    int error_number;  /* The errno value, after any failure. */
} odct_reading;

odct_status odct_read(odct_reading *reading, odct_error *error);

/* Adds what was left unread to the `file` of a reading from a `path`. */
odct_status odct_read_unread(odct_reading *reading, odct_error *error);

/* Fails with ODCT_ERR_LIMIT for a file of more than `limit` bytes. */
odct_status odct_check_file_size(uint64_t size, uint64_t limit, odct_error *error);

#endif
