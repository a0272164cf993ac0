/* A summary: what a batch keeps of a request's result, once the job is gone. */
#ifndef ODCT_SCHED_SUMMARY_H
#define ODCT_SCHED_SUMMARY_H

#include "sched/lender.h"

typedef struct odct_summary {
    odct_status status;
    odct_route route;
    /* What it owns, or NULL: the messages of its entry and its job, and the memory of its output,
     * which is either from malloc() or lent. */
    char *entry_message, *job_message;
    uint8_t *allocated;
    odct_block *loan;

    /* These are as in odct_result, but `message` is NULL with ODCT_OK. */
    const char *reason, *message;
    uint8_t *pixels;
    odct_shape shape;
    size_t size, consumed;
    int error_number;
    uint32_t quality;
} odct_summary;

odct_result odct_summary_result(const odct_summary *summary);

/* Frees the memory that holds the output, if the library has provided it. */
void odct_summary_drop_output(odct_summary *summary);

/* Frees all that it owns. */
void odct_summary_clear(odct_summary *summary);

#endif
