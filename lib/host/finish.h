/* Padding pixels and looking their samples up: the C twin of kernels/finish.cl. */
#ifndef ODCT_HOST_FINISH_H
#define ODCT_HOST_FINISH_H

#include "plan/plan.h"

/* Runs a plan's ODCT_STEP_FINISH on the interleaved `pixels` of the step before, without gaps. */
void odct_host_finish(const odct_plan *plan, const uint8_t *pixels, uint8_t *base, odct_surface to);

#endif
