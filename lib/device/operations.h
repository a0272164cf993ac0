/* Reserving the kernels that lead from a plan's start through its operations to its output. */
#ifndef ODCT_DEVICE_OPERATIONS_H
#define ODCT_DEVICE_OPERATIONS_H

#include "device/image.h"

/* Where an output's pixels go. */
typedef struct odct_target {
    uint64_t origin;
    size_t pitch;
    bool external; /* Whether the pixels go to the application's buffer instead of the arena. */
} odct_target;

/* What a plan starts from on the device. */
typedef struct odct_input {
    odct_samples samples[ODCT_MAX_COMPONENTS]; /* The `origin` and `pitch` of each plane. */
    odct_surface pixels;                       /* For ODCT_START_PIXELS: the plan's region. */
} odct_input;

/* The most orders that odct_reserve_operations() adds. Each has at most three step lists. */
static inline size_t odct_operations_order_count(const odct_plan *plan)
{
    return plan->shape.planes + (size_t)plan->operation_count;
}

void odct_reserve_operations(odct_booking *booking, const odct_plan *plan, const odct_input *from,
                             odct_target target);

#endif
