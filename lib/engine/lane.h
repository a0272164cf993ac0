/* A lane: the queue, kernels and memory that carry one chunk at a time. Several lanes run at once,
 * so that the host's work, uploads, kernels and downloads of different chunks overlap. */
#ifndef ODCT_ENGINE_LANE_H
#define ODCT_ENGINE_LANE_H

#include "stages/kernels.h"

#include <stdbool.h>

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
} odct_lane;

/* Makes whatever a zeroed or used lane lacks, with buffers of just these sizes. Adds the buffers
 * made to `*allocations`. After a failure it can be prepared again, or destroyed. */
odct_status odct_lane_prepare(odct_lane *lane, const odct_context *context,
                              const odct_program *program, odct_footprint sizes, bool timed,
                              uint64_t *allocations, odct_error *error);

void odct_lane_free_memory(odct_lane *lane, const odct_context *context);
void odct_lane_destroy(odct_lane *lane, const odct_context *context);

#endif
