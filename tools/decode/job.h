/* One input of `decode`, from its listing to its report. */
#ifndef CLI_DECODE_JOB_H
#define CLI_DECODE_JOB_H

#include <sys/types.h>

#include "tools/read.h"

typedef enum job_outcome { JOB_PENDING, JOB_OK, JOB_WARNING, JOB_FAILED, JOB_SKIPPED } job_outcome;

typedef struct job {
    uint64_t number; /* Its place among the inputs, from 0. */
    cli_input input;
    char *output;    /* From malloc(), or NULL while it has none. */
    mode_t existing; /* The type and permissions of what is at `output` already, or 0. */

    cli_file file;
    odct_info info; /* Zero if the header is bad. Its `exif` lives as long as `file`. */

    job_outcome outcome;
    char *message;      /* From malloc(), or NULL. */
    odct_route route;   /* ODCT_ROUTE_AUTO if it never reached the decoder. */
    const char *reason; /* Static, or NULL. */
    odct_shape shape;
} job;

#endif
