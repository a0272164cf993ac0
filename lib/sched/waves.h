/* Taking a batch's jobs through reading, planning and routing, a wave at a time. */
#ifndef ODCT_SCHED_WAVES_H
#define ODCT_SCHED_WAVES_H

#include "sched/batch_state.h"

/* Finds memory for the jobs from `started` on: for a wave of them, unless all are needed at once.
 * Returns false if there is none. */
bool odct_waves_make_room(odct_batch *batch);

/* Starts a batch that is in flight, up to its end or to where it is held. */
void odct_waves_launch(odct_batch *batch);

/* Likewise after fork(), where the calling thread does it all. */
void odct_waves_run_inherited(odct_batch *batch);

/* Takes a cancelled batch's jobs out of the queues in which they would wait for other batches. */
void odct_waves_withdraw(odct_batch *batch);

#endif
