/* A lane: the queue, kernels and memory that carry one chunk at a time. */
#include "engine/lane.h"

static void free_queue(odct_lane *lane)
{
    if (lane->queue)
        clReleaseCommandQueue(lane->queue);
    lane->queue = NULL;
}

static void free_arena(odct_lane *lane)
{
    if (lane->arena)
        clReleaseMemObject(lane->arena);
    lane->arena = NULL;
    lane->arena_size = 0;
}

odct_status odct_lane_prepare(odct_lane *lane, const odct_context *context,
                              const odct_program *program, odct_footprint sizes, bool timed,
                              uint64_t *allocations, odct_error *error)
{
    odct_status status = ODCT_OK;
    if (!lane->queue || lane->timed != timed) {
        free_queue(lane);
        lane->timed = timed;
        status =
            odct_queue_create(context, timed ? CL_QUEUE_PROFILING_ENABLE : 0, &lane->queue, error);
    }
    if (status == ODCT_OK && !lane->kernels.kernel[ODCT_STAGE_COUNT - 1]) {
        odct_kernels_destroy(&lane->kernels);
        status = odct_kernels_create(program, &lane->kernels, error);
    }
    if (status == ODCT_OK && lane->arena_size != sizes.device) {
        free_arena(lane);
        ++*allocations;
        status = odct_buffer_create(context, (size_t)sizes.device, &lane->arena, error);
        if (status == ODCT_OK)
            lane->arena_size = sizes.device;
    }
    if (status == ODCT_OK && lane->staging.size != sizes.pinned) {
        odct_pinned_destroy(context, &lane->staging);
        ++*allocations;
        status = odct_pinned_create(context, (size_t)sizes.pinned, &lane->staging, error);
    }
    return status;
}

void odct_lane_free_memory(odct_lane *lane, const odct_context *context)
{
    free_arena(lane);
    odct_pinned_destroy(context, &lane->staging);
}

void odct_lane_destroy(odct_lane *lane, const odct_context *context)
{
    odct_lane_free_memory(lane, context);
    odct_kernels_destroy(&lane->kernels);
    free_queue(lane);
}
