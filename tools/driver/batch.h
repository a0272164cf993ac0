/* Has the library read and convert a few jobs. */
#ifndef CLI_DRIVER_BATCH_H
#define CLI_DRIVER_BATCH_H

#include "queue.h"

/* What all batches of a run have in common. */
typedef struct batch_setting {
    odct_decoder *decoder;
    task *asked; /* Never written. */
    queue *line;
    uint64_t known_jobs; /* The run has at least so many. */
} batch_setting;

typedef struct batch {
    odct_batch *submitted; /* NULL if no job was pending. */
    size_t count;
    job **jobs;
    size_t first_request[QUEUE_MAX_TAKE]; /* Of each job, among those whose result is not taken. */
} batch;

/* Starts those of the jobs that are pending. They have reserved room, and are the library's until
 * batch_wait(). `jobs` must not move meanwhile. */
void batch_submit(batch *started, const batch_setting *shared, job **jobs, size_t count);

/* Returns the room that the jobs hold by then. */
uint64_t batch_wait(batch *started);

/* Takes the result for the next product of job `index`. Returns false if it has failed the job. */
bool batch_result(batch *decoded, size_t index, product *made, odct_result *result);

/* Frees the images, and makes the jobs after the first `done` fit to be submitted again. */
void batch_release(batch *decoded, size_t done);

#endif
