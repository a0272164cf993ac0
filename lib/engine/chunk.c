/* Running a chunk: fill the staging memory, upload it, launch the stages, download.
 *
 *     arena     | flags | tiles | descriptors, scans | work | pixels for the host |
 *     staging   | flags | tiles | descriptors, scans | pixels for unpinned memory |
 *
 * The host waits once, at the end. */
#include "engine/chunk.h"

#include "cl/check.h"
#include "util/numbers.h"

#include <string.h>

/* Bytes of input or output that are worth waking a thread for. */
#define GRAIN_BYTES (256 * ODCT_KIB)

typedef struct run {
    const odct_chunk *chunk;
    odct_layout total, start, end;
    uint64_t input_bytes, staged_bytes, downloaded;
    odct_upload upload;
    odct_timeline timeline;
    odct_error *error;
} run;

static uint64_t padded_size(const odct_work *work)
{
    return ODCT_ROUND_UP(work->image.recipe.shape.size, (uint64_t)ODCT_OUTPUT_ALIGNMENT);
}

static bool is_staged(const odct_work *work)
{
    return !work->output.buffer && !work->output.pinned;
}

static odct_target target_of(const odct_work *work)
{
    if (work->output.buffer)
        return (odct_target){work->output.offset, work->output.pitch, true};
    return (odct_target){work->pixels_in_arena, 0, false};
}

void odct_work_measure(odct_work *work)
{
    work->needs = (odct_layout){0};
    odct_describe_image(&work->needs, &work->image, 0, target_of(work));
}

odct_footprint odct_work_footprint(const odct_work *work)
{
    const uint64_t upload = ODCT_ALIGNMENT + odct_layout_upload_size(&work->needs);
    return (odct_footprint){
        .device = upload + work->needs.work + (work->output.buffer ? 0 : padded_size(work)),
        .pinned = upload + (is_staged(work) ? padded_size(work) : 0),
    };
}

static void place(run *r)
{
    const odct_chunk *chunk = r->chunk;
    for (size_t i = 0; i < chunk->count; i++)
        odct_layout_add(&r->total, &chunk->works[i]->needs);
    r->start =
        odct_layout_start(&r->total, chunk->count * sizeof(odct_flags), chunk->lane->staging.bytes);
    r->end = r->start;
    odct_upload_begin(&r->upload, chunk->lane, r->start.work);
    uint64_t pixels = r->start.work + r->total.work;
    for (size_t i = 0; i < chunk->count; i++) {
        odct_work *work = chunk->works[i];
        work->start = r->end;
        work->slice = odct_upload_add(&r->upload, work->start.upload, chunk->alone);
        odct_layout_add(&r->end, &work->needs);
        work->pixels_in_arena = pixels;
        work->pixels_staged = r->start.work + r->staged_bytes;
        pixels += work->output.buffer ? 0 : padded_size(work);
        r->staged_bytes += is_staged(work) ? padded_size(work) : 0;
        r->input_bytes += work->image.file.size + work->needs.upload;
    }
}

static void fill(void *argument, size_t from_back)
{
    run *r = argument;
    const odct_chunk *chunk = r->chunk;
    const size_t i = chunk->count - 1 - from_back;
    const double start = odct_profiler_start(chunk->profiler);
    odct_work *work = chunk->works[i];
    odct_layout layout = work->start;
    const odct_offset flags = (odct_offset)(i * sizeof(odct_flags));
    memset(layout.staging + flags, 0, sizeof(odct_flags));
    work->outcome = odct_describe_image(&layout, &work->image, flags, target_of(work));
    for (int stage = 0; work->outcome != ODCT_DONE && stage < ODCT_STAGE_COUNT; stage++)
        memset(layout.staging + work->start.tiles[stage], 0, work->needs.tiles[stage]);
    odct_profiler_stop(chunk->profiler, ODCT_ROW_FILL, start);
    odct_upload_note_filled(&r->upload, work->slice);
}

static odct_status launch(run *r, odct_stage_call call)
{
    const odct_chunk *chunk = r->chunk;
    if (call.tiles == call.tiles_end)
        return ODCT_OK;
    call.arena = chunk->lane->arena;
    call.tables = r->total.tables;
    cl_event *event = odct_timeline_next(&r->timeline, ODCT_ROW_KERNELS + (int)call.stage);
    return odct_stage_launch(chunk->program, &chunk->lane->kernels, &chunk->tuning,
                             chunk->lane->queue, &call, event, r->error);
}

/* A launch can name one buffer of the application's, so there is one for each in turn. */
static odct_status launch_per_buffer(run *r, odct_stage stage)
{
    odct_stage_call call = {.stage = stage, .tiles = r->start.tiles[stage]};
    for (size_t i = 0; i < r->chunk->count; i++) {
        const odct_work *work = r->chunk->works[i];
        if (!work->output.buffer)
            continue;
        if (call.external && call.external != work->output.buffer) {
            call.tiles_end = work->start.tiles[stage];
            const odct_status status = launch(r, call);
            if (status != ODCT_OK)
                return status;
            call.tiles = call.tiles_end;
        }
        call.external = work->output.buffer;
    }
    call.tiles_end = r->end.tiles[stage];
    return launch(r, call);
}

static odct_status launch_stage(run *r, odct_stage stage)
{
    if (stage >= ODCT_STAGE_COLOR)
        return launch_per_buffer(r, stage);
    odct_stage_call call = {
        .stage = stage, .tiles = r->start.tiles[stage], .tiles_end = r->end.tiles[stage]};
    const uint32_t steps = stage == ODCT_STAGE_TRACE ? r->total.trace_steps : 1;
    odct_status status = ODCT_OK;
    for (call.step = 0; call.step < steps && status == ODCT_OK; call.step++)
        status = launch(r, call);
    return status;
}

typedef struct transfer {
    uint64_t from, size;
    uint8_t *to;
} transfer;

static odct_status download(run *r, transfer part)
{
    const odct_lane *lane = r->chunk->lane;
    if (!part.size)
        return ODCT_OK;
    r->downloaded += part.size;
    return ODCT_CL(r->error, clEnqueueReadBuffer, lane->queue, lane->arena, CL_FALSE,
                   (size_t)part.from, (size_t)part.size, part.to, 0, NULL,
                   odct_timeline_next(&r->timeline, ODCT_ROW_DOWNLOAD));
}

/* Starts with the flags, and joins parts that follow each other on both sides. */
static odct_status download_all(run *r)
{
    uint8_t *staging = r->start.staging;
    transfer pending = {0, r->chunk->count * sizeof(odct_flags), staging};
    for (size_t i = 0; i < r->chunk->count; i++) {
        const odct_work *work = r->chunk->works[i];
        if (work->output.buffer || work->outcome != ODCT_DONE)
            continue;
        uint8_t *to = is_staged(work) ? staging + work->pixels_staged : work->output.pixels;
        if (work->pixels_in_arena != pending.from + pending.size ||
            to != pending.to + pending.size) {
            const odct_status status = download(r, pending);
            if (status != ODCT_OK)
                return status;
            pending = (transfer){work->pixels_in_arena, 0, to};
        }
        pending.size += padded_size(work);
    }
    return download(r, pending);
}

static odct_status run_on_device(run *r)
{
    odct_status status = odct_upload_finish(&r->upload, &r->timeline, r->error);
    for (int stage = 0; stage < ODCT_STAGE_COUNT && status == ODCT_OK; stage++)
        status = launch_stage(r, (odct_stage)stage);
    if (status == ODCT_OK)
        status = download_all(r);
    return odct_timeline_finish(&r->timeline, status, r->error);
}

static void copy_out(void *argument, size_t i)
{
    const run *r = argument;
    const odct_work *work = r->chunk->works[i];
    if (!is_staged(work) || work->outcome != ODCT_DONE)
        return;
    const double start = odct_profiler_start(r->chunk->profiler);
    const odct_shape *shape = &work->image.recipe.shape;
    const uint8_t *from = r->start.staging + work->pixels_staged;
    uint8_t *to = work->output.pixels;
    if (!work->output.pitch)
        memcpy(to, from, shape->size);
    for (uint32_t plane = 0; work->output.pitch && plane < shape->planes; plane++) {
        const size_t row_size = odct_shape_row_size(shape, plane);
        for (uint32_t y = 0; y < shape->plane_height[plane]; y++)
            memcpy(to + y * work->output.pitch, from + y * row_size, row_size);
        from += shape->plane_height[plane] * row_size;
        to += shape->plane_height[plane] * work->output.pitch;
    }
    odct_profiler_stop(r->chunk->profiler, ODCT_ROW_COPY, start);
}

static size_t grain(size_t count, uint64_t bytes)
{
    return (size_t)ODCT_CLAMP(count * GRAIN_BYTES / (bytes + 1), 1, 64);
}

odct_status odct_chunk_run(const odct_chunk *chunk, odct_error *error)
{
    run r = {.chunk = chunk, .timeline.queue = chunk->lane->queue, .error = error};
    if (chunk->lane->timed)
        r.timeline.profiler = chunk->profiler;
    place(&r);
    odct_pool_for(chunk->pool, chunk->count, grain(chunk->count, r.input_bytes), fill, &r);
    const odct_status status = run_on_device(&r);
    if (status != ODCT_OK)
        return status;

    const odct_flags *flags = (const odct_flags *)r.start.staging;
    for (size_t i = 0; i < chunk->count; i++)
        if (chunk->works[i]->outcome == ODCT_DONE)
            chunk->works[i]->outcome = odct_outcome_of(flags[i]);
    if (r.staged_bytes)
        odct_pool_for(chunk->pool, chunk->count, grain(chunk->count, r.staged_bytes), copy_out, &r);
    const odct_profile counts = {.chunks = 1, .uploaded = r.start.work, .downloaded = r.downloaded};
    odct_profiler_count(chunk->profiler, &counts);
    return ODCT_OK;
}
