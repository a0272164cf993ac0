/* Choosing each job's route, and stepping it down to the next when one turns out not to work. */
#ifndef ODCT_ROUTE_H
#define ODCT_ROUTE_H

#include "job.h"

/* Sets the route and reason of a planned job that has a place for its pixels. Jobs may be routed
 * in parallel. */
void odct_route_choose(odct_job *job);

/* Starts routed or failed jobs. Each counts its party down when it has its result. */
void odct_route_start(odct_job *jobs, size_t count);

/* Decodes a job on this thread, for a decoder that came through fork(). */
void odct_route_inherited(odct_job *job);

#endif
