/* What the driver says: a line for each input or problem, the progress bar and the closing line. */
#ifndef CLI_DRIVER_REPORT_H
#define CLI_DRIVER_REPORT_H

#include "job.h"
#include "task.h"

/* Set the first four fields and zero the rest. One thread at a time may use it. */
typedef struct report {
    const task *asked;
    odct_decoder *decoder;
    uint64_t total; /* The number of inputs, or 0 if they were not counted. */
    double start;   /* By cli_now(). */

    uint64_t done, pixels;
    uint64_t input_bytes, output_bytes, unshrunk; /* Only a lossless transform reports these. */
    uint64_t by_outcome[JOB_SKIPPED + 1];
    uint64_t by_route[ODCT_ROUTE_HOST + 1];
    bool noticed;
} report;

/* Reports a finished job. Returns false if standard output can no longer be written. */
bool report_job(report *tally, const job *finished);

/* Prints the closing line, and returns the exit code. `passed_over` names the files that were not
 * inputs because of their kind, or is NULL. */
int report_end(report *tally, const char *passed_over);

#endif
