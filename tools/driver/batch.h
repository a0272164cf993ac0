/* Has the library read and convert the jobs that a thread has taken. */
#ifndef CLI_DRIVER_BATCH_H
#define CLI_DRIVER_BATCH_H

#include "queue.h"

typedef struct batch {
    odct_decoder *decoder;
    uint64_t known_jobs; /* The run has at least this many jobs. */
    size_t count;
    job *jobs[SHARE_JOBS];

    size_t started;        /* The number of jobs that have been submitted. */
    odct_batch *submitted; /* The latest submission, or NULL if none of its jobs was pending. */
    size_t ready;          /* The number of requests in `submitted` that have their results. */
} batch;

/* Starts the pending jobs after those that have been finished. That is all of them if they are JPEG
 * files. Of bitmaps it loads at least one, and waits until the library is done with their pixels.
 */
void batch_submit(batch *own);

/* Waits for a product's result, which lasts until the next call. Take them in order. Returns false
 * if it has failed the job. */
bool batch_result(batch *own, product *made, odct_result *result);

#endif
