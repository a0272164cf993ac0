/* A lane: the queue, kernels and memory that carry one chunk at a time. */
#include "device/lane.h"

odct_status odct_lane_prepare(odct_lane *lane, const odct_context *context,
                              const odct_program *program, bool timed, odct_error *error)
{
    odct_status status = ODCT_OK;
    if (!lane->queue || lane->timed != timed) {
        odct_queue_destroy(&lane->queue);
        lane->timed = timed;
        status =
            odct_queue_create(context, timed ? CL_QUEUE_PROFILING_ENABLE : 0, &lane->queue, error);
    }
    return status == ODCT_OK ? odct_kernels_create(program, &lane->kernels, error) : status;
}

odct_status odct_lane_resize(odct_lane *lane, const odct_context *context, odct_footprint sizes,
                             uint64_t *allocations, odct_error *error)
{
    if (lane->arena_size != sizes.device) {
        odct_buffer_destroy(&lane->arena);
        odct_weights_clear(&lane->weights);
        lane->arena_size = 0;
    }
    if (lane->staging.size != sizes.pinned)
        odct_pinned_destroy(context, &lane->staging);

    odct_status status = ODCT_OK;
    if (lane->arena_size != sizes.device) {
        ++*allocations;
        status = odct_buffer_create(context, (size_t)sizes.device, &lane->arena, error);
        if (status == ODCT_OK)
            lane->arena_size = sizes.device;
    }
    if (status == ODCT_OK && lane->staging.size != sizes.pinned) {
        ++*allocations;
        status = odct_pinned_create(context, (size_t)sizes.pinned, &lane->staging, error);
    }
    return status;
}

void odct_lane_destroy(odct_lane *lane, const odct_context *context)
{
    odct_buffer_destroy(&lane->arena);
    odct_pinned_destroy(context, &lane->staging);
    odct_weights_clear(&lane->weights);
    odct_kernels_destroy(&lane->kernels);
    odct_queue_destroy(&lane->queue);
}
