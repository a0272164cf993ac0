/* A lane: the queue, kernels and memory that carry one chunk at a time. Several lanes run at once,
 * so that the host's work, uploads, kernels and downloads of different chunks overlap. */
#ifndef ODCT_DEVICE_LANE_H
#define ODCT_DEVICE_LANE_H

#include "device/kernels.h"
#include "steps/weights.h"

typedef struct odct_footprint {
    uint64_t device, pinned;
} odct_footprint;

typedef struct odct_lane {
    cl_command_queue queue;
    bool timed; /* The queue records profiling information. */
    odct_kernels kernels;
    cl_mem arena;
    uint64_t arena_size;
    odct_pinned staging;
    odct_weights weights; /* The weights that are in the arena. */
} odct_lane;

/* Gives a zeroed or used lane its queue and kernels. After a failure here or in the next function,
 * it can be tried again, or destroyed. */
odct_status odct_lane_prepare(odct_lane *lane, const odct_context *context,
                              const odct_program *program, bool timed, odct_error *error);

/* Gives it buffers of just these sizes, which may be zero. It frees before it allocates, and adds
 * the buffers made to `*allocations`. */
odct_status odct_lane_resize(odct_lane *lane, const odct_context *context, odct_footprint sizes,
                             uint64_t *allocations, odct_error *error);

void odct_lane_destroy(odct_lane *lane, const odct_context *context);

#endif
