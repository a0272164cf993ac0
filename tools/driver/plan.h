/* Makes a job of each input, and decides where its images go. */
#ifndef CLI_DRIVER_PLAN_H
#define CLI_DRIVER_PLAN_H

#include "frames.h"
#include "guard.h"
#include "in_place.h"

typedef struct plan {
    const task *asked;
    cli_walk *walk;
    frames *frames; /* With --frames, the frames of the last input. */
    guard keeper;
    in_place replaced;
} plan;

/* Creates the task's folders, or fails. */
void plan_start(plan *outline, const task *asked);

/* Lists the inputs, and returns their number, or `most` if that is less. */
uint64_t plan_count(plan *outline, uint64_t most);

/* Returns the next job, or NULL. It is pending unless it is refused or skipped. */
job *plan_next(plan *outline);

void plan_close(plan *outline);

#endif
