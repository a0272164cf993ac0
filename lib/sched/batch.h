/* A batch as its caller sees it: starting it, waiting for it, taking its results and freeing it. */
#ifndef ODCT_SCHED_BATCH_H
#define ODCT_SCHED_BATCH_H

#include "sched/batch_state.h"

/* Returns a batch with room to accept this many requests, or NULL. */
odct_batch *odct_batch_create(odct_decoder *decoder, size_t room, const odct_batch_params *params);

/* Starts a batch whose requests have been accepted. Without memory, it frees the batch and returns
 * false. */
bool odct_batch_begin(odct_batch *batch);

/* The result of a request whose job has ended, or of any in a held batch that has been waited for.
 */
odct_summary odct_batch_summary(const odct_batch *batch, size_t request);

/* As odct_batch_wait(), for a batch that has been waited for. */
odct_status odct_batch_status(const odct_batch *batch);

/* Waits for a held batch, and marks the requests that have failed by then. */
void odct_batch_note_failures(odct_batch *batch);

/* Starts the rest of a held batch whose failures have been noted. Returns false if its decoder has
 * been destroyed. */
bool odct_batch_go_on(odct_batch *batch);

/* As odct_batch_next_portion(). */
size_t odct_batch_take_portion(odct_batch *batch);

/* Returns whether all of its jobs have ended within `seconds`, which may be INFINITY. */
bool odct_batch_await(odct_batch *batch, double seconds);

/* Has the pool end the jobs that have not been started. */
void odct_batch_abandon(odct_batch *batch);

/* Waits for it, and frees it. */
void odct_batch_destroy(odct_batch *batch);

#endif
