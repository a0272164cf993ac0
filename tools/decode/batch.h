/* Has the library read and decode a few jobs of `decode`. */
#ifndef CLI_DECODE_BATCH_H
#define CLI_DECODE_BATCH_H

#include "queue.h"

/* What all batches of a run have in common. */
typedef struct batch_setting {
    odct_decoder *decoder;
    const cli_settings *settings;
    const encoding *how;
    queue *line;
} batch_setting;

typedef struct batch_item {
    const batch_setting *shared;
    job *owner;
    size_t request; /* Its index in the library's batch, if the job is pending. */
} batch_item;

typedef struct batch {
    odct_batch *submitted; /* NULL if no job was pending. */
    size_t count;
    batch_item items[QUEUE_MAX_TAKE];
} batch;

/* Takes over `message`, which is from malloc(). */
void job_fail(job *failed, char *message);

/* Starts those of the jobs that are pending. They have reserved room, and are the library's until
 * batch_wait(). `started` must not move meanwhile. */
void batch_submit(batch *started, const batch_setting *shared, job **jobs, size_t count);

/* Returns the room that the jobs hold by then. */
uint64_t batch_wait(batch *started);

/* Notes in a job what has become of it. Returns true if there is an image to write. */
bool batch_result(batch *decoded, size_t index, odct_result *result);

/* Frees the images, and makes the jobs after the first `done` fit to be submitted again. */
void batch_release(batch *decoded, size_t done);

#endif
