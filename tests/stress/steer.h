/* A batch that is steered: it has a callback and a priority, and may be cancelled under way. */
#ifndef STRESS_STEER_H
#define STRESS_STEER_H

#include "trial.h"

/* Submits a prepared trial in a way drawn from `seed`, and waits for it. Every image must be told
 * of once, and be exact, or cancelled, or fail with `excused` (ODCT_OK: none may).
 * Returns how many were cancelled. The batch is released, and the caller clears the trial. */
size_t steer(trial *run, odct_decoder *decoder, uint64_t seed, odct_status excused);

#endif
