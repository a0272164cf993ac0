/* A stage takes one launch for all the images of a chunk. There are more only where images take
 * turns in the scratch memory, or use different buffers of the application's. */
#include "device/launches.h"

#include "steps/draft.h"
#include "util/numbers.h"

/* On NVIDIA's driver, a chunk ends no sooner than all that was sent before it, to any queue. So a
 * progressive chunk among others sends only this many of its long launches, and waits for those. */
enum { TRACE_STEPS_AT_ONCE = 2 };

/* An operation starts at most two rounds of the step stages. */
enum { MAX_STEP_LAUNCHES = (2 * 2 * ODCT_MAX_DRAFTED + 1) * ODCT_STEP_STAGES };

static odct_offset tiles_of(const odct_chunk *chunk, size_t image, odct_stage stage)
{
    return (image < chunk->count ? &chunk->device_jobs[image]->start : &chunk->end)->tiles[stage];
}

static void launch(odct_chunk *chunk, odct_stage_call call)
{
    call.arena = chunk->lane->arena;
    call.tables = chunk->total.tables;
    if (call.tiles != call.tiles_end)
        odct_stage_launch(chunk->programs[odct_stage_program(call.stage)], &chunk->lane->kernels,
                          &chunk->tuning, &call, &chunk->commands);
}

/* Launches the stages from `from` up to `to` for the images from `first` up to `end`. */
static void launch_stages(odct_chunk *chunk, odct_stage from, odct_stage to, size_t first,
                          size_t end, cl_mem external)
{
    for (odct_stage stage = from; stage < to; stage++)
        launch(chunk, (odct_stage_call){.stage = stage,
                                        .external = external,
                                        .tiles = tiles_of(chunk, first, stage),
                                        .tiles_end = tiles_of(chunk, end, stage)});
}

/* The end of the images that use the scratch memory at the same time as `first`. */
static size_t end_of_round(const odct_chunk *chunk, size_t first)
{
    size_t end = first + 1;
    for (; end < chunk->count; end++) {
        const odct_device_job *before = chunk->device_jobs[end - 1];
        if (chunk->device_jobs[end]->start.part[ODCT_PART_SCRATCH] <
            before->start.part[ODCT_PART_SCRATCH] + before->needs.part[ODCT_PART_SCRATCH])
            break;
    }
    return end;
}

/* A launch can name one buffer of the application's. This gives it, or NULL, and returns the end of
 * the images from `first` on that use no other. */
static size_t end_of_buffer(const odct_chunk *chunk, size_t first, size_t limit, cl_mem *external)
{
    size_t end = first;
    for (*external = NULL; end < limit; end++) {
        cl_mem own = chunk->device_jobs[end]->external;
        if (own && *external && own != *external)
            break;
        *external = own ? own : *external;
    }
    return end;
}

/* The step lists of these images lie sorted by their launch. This returns how many launches there
 * are, and fills `starts` with where the tiles of each begin and those of the last end. */
static uint32_t measure_launches(const odct_chunk *chunk, size_t first, size_t end,
                                 odct_offset *starts)
{
    uint32_t count = 0;
    starts[0] = tiles_of(chunk, first, ODCT_FIRST_STEP_STAGE);
    for (size_t i = first; i < end; i++) {
        const odct_device_job *device_job = chunk->device_jobs[i];
        for (uint32_t k = 0; k < device_job->step_list_count; k++) {
            const odct_step_list *list = &device_job->step_lists[k];
            while (count <= list->launch)
                starts[++count] = 0;
            starts[list->launch + 1] += list->size;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        starts[i + 1] += starts[i];
    return count;
}

void odct_arrange_step_lists(odct_chunk *chunk)
{
    odct_offset next[MAX_STEP_LAUNCHES + 1];
    cl_mem external;
    for (size_t first = 0, round_end = 0;
         chunk->total.tiles[ODCT_FIRST_STEP_STAGE] && first < chunk->count;) {
        round_end = first == round_end ? end_of_round(chunk, first) : round_end;
        const size_t end = end_of_buffer(chunk, first, round_end, &external);
        measure_launches(chunk, first, end, next);
        for (; first < end; first++) {
            odct_device_job *device_job = chunk->device_jobs[first];
            for (uint32_t k = 0; k < device_job->step_list_count; k++) {
                odct_step_list *list = &device_job->step_lists[k];
                list->at = next[list->launch];
                next[list->launch] += list->size;
            }
        }
    }
}

static void launch_steps(odct_chunk *chunk, size_t first, size_t end, cl_mem external)
{
    odct_offset starts[MAX_STEP_LAUNCHES + 1];
    const uint32_t count = measure_launches(chunk, first, end, starts);
    for (uint32_t i = 0; i < count; i++)
        launch(chunk, (odct_stage_call){.stage = odct_stage_of_launch(i),
                                        .external = external,
                                        .tiles = starts[i],
                                        .tiles_end = starts[i + 1]});
}

static void launch_round(odct_chunk *chunk, size_t first, size_t round_end)
{
    launch_stages(chunk, ODCT_STAGE_EXPAND_FUSED, ODCT_STAGE_COLOR, first, round_end, NULL);
    for (size_t end; first < round_end; first = end) {
        cl_mem external;
        end = end_of_buffer(chunk, first, round_end, &external);
        launch_stages(chunk, ODCT_STAGE_COLOR, ODCT_STAGE_FORWARD, first, end, external);
        launch_steps(chunk, first, end, external);
        launch_stages(chunk, ODCT_STAGE_FORWARD, ODCT_STAGE_TRY_FORWARD, first, end, external);
    }
}

bool odct_launch_chunk(odct_chunk *chunk)
{
    const uint32_t steps = chunk->total.trace_steps;
    const bool pauses = !chunk->alone && chunk->traced < steps;
    const uint32_t end_step = pauses ? ODCT_MIN(chunk->traced + TRACE_STEPS_AT_ONCE, steps) : steps;
    if (chunk->traced == 0)
        launch_stages(chunk, 0, ODCT_STAGE_TRACE, 0, chunk->count, NULL);
    for (; chunk->traced < end_step; chunk->traced++)
        launch(chunk,
               (odct_stage_call){.stage = ODCT_STAGE_TRACE,
                                 .tiles = tiles_of(chunk, 0, ODCT_STAGE_TRACE),
                                 .tiles_end = tiles_of(chunk, chunk->count, ODCT_STAGE_TRACE),
                                 .step = chunk->traced});
    if (pauses)
        return false;

    launch_stages(chunk, ODCT_STAGE_TRACE + 1, ODCT_STAGE_EXPAND_FUSED, 0, chunk->count, NULL);
    for (size_t first = 0, end; first < chunk->count; first = end) {
        end = end_of_round(chunk, first);
        launch_round(chunk, first, end);
    }
    for (int trial = 0; trial < ODCT_MAX_TRIALS; trial++)
        launch_stages(chunk, ODCT_STAGE_TRY_FORWARD, ODCT_STAGE_TALLY, 0, chunk->count, NULL);
    launch_stages(chunk, ODCT_STAGE_TRY_FORWARD, ODCT_STAGE_CHOOSE_QUALITY, 0, chunk->count, NULL);
    launch_stages(chunk, ODCT_STAGE_TALLY, ODCT_FIRST_STEP_STAGE, 0, chunk->count, NULL);
    return true;
}
