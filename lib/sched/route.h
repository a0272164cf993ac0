/* Choosing each job's route, and stepping it down to the next when one turns out not to work. */
#ifndef ODCT_SCHED_ROUTE_H
#define ODCT_SCHED_ROUTE_H

#include "sched/job.h"

/* Sets the route and reason of a planned job whose outputs have their places. Jobs may be routed in
 * parallel. */
void odct_route_choose(odct_job *job);

/* Whether choosing a planned job's route takes nothing of its batch's load but the bytes. */
bool odct_route_needs_only_bytes(const odct_job *job);

/* Starts routed jobs, and ends refused ones. */
void odct_route_start(odct_job *jobs, size_t count);

/* Decodes a planned job on this thread, for a decoder that came through fork(). */
void odct_route_inherited(odct_job *job);

#endif
