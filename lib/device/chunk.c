/* Running a chunk: place its images, fill the staging memory, upload, launch the stages, download.
 *
 * The arena and the staging memory both start with the weights, flags, depot, tiles, descriptors
 * and codes. After those come:
 *
 *   arena:   inputs, work, lookup tables, outputs, files, scratch
 *   staging: copied inputs, staged outputs
 *
 * All commands are sent at once, unless odct_launch_chunk() pauses between its launches. */
#include "device/chunk.h"

#include "device/codes.h"
#include "device/encoding.h"
#include "device/launches.h"
#include "device/png.h"
#include "util/numbers.h"
#include "util/prefetch.h"

#include <string.h>

/* Bytes of output that are worth waking a thread for. */
#define COPY_GRAIN_BYTES (256 * ODCT_KIB)

/* Filling takes a microsecond or two for a small image's orders, and longer for all else. */
enum { JOBS_A_STEP = 32 };

/* The threads that fill a chunk of a few MiB that is alone. More were no faster. */
enum { LONE_CHUNK_THREADS = 6 };

/* The footprint counts all the chunk's weights, so those of earlier chunks stay if there is room
 * beside it. */
static bool place_weights(odct_chunk *chunk)
{
    odct_lane *lane = chunk->lane;
    odct_weights *weights = &lane->weights;
    if (weights->size + chunk->footprint.device > lane->arena_size ||
        weights->size + chunk->footprint.pinned > lane->staging.size)
        odct_weights_clear(weights);
    chunk->kept_weights = weights->count;
    for (size_t i = 0; i < chunk->count; i++) {
        if (chunk->device_jobs[i]->needs.weights &&
            !odct_image_add_weights(&chunk->device_jobs[i]->image, weights)) {
            odct_weights_clear(weights);
            return false;
        }
    }
    chunk->flags = weights->size;
    return true;
}

/* The images whose Huffman codes have been wanted last, the latest first. Most files have the
 * standard codes, and the tiles of a slide all have the same. */
typedef struct code_owners {
    const odct_device_job *recent[8];
    size_t count;
} code_owners;

/* An image is measured before its neighbours are known. If one of them has its codes, it gives up
 * the room for its own. */
static void share_codes(odct_device_job *device_job, code_owners *owners)
{
    const odct_scan *scan = odct_image_only_scan(&device_job->image);
    device_job->code_owner = NULL;
    if (!scan)
        return;
    size_t i = 0;
    while (i < owners->count &&
           !odct_same_codes(odct_image_only_scan(&owners->recent[i]->image), scan))
        i++;
    if (i < owners->count) {
        odct_layout *needs = &device_job->needs;
        device_job->code_owner = owners->recent[i];
        needs->part[ODCT_PART_CODES] = needs->part[ODCT_PART_LOOKUPS] = 0;
        needs->tiles[ODCT_STAGE_LOOKUP] = 0;
    } else {
        owners->count += owners->count < ODCT_COUNT(owners->recent);
        i = owners->count - 1;
    }
    for (; i > 0; i--)
        owners->recent[i] = owners->recent[i - 1];
    owners->recent[0] = device_job->code_owner ? device_job->code_owner : device_job;
}

static void add_up_needs(odct_chunk *chunk)
{
    odct_device_job **device_jobs = chunk->device_jobs;
    code_owners owners = {0};
    chunk->total = (odct_layout){0};
    for (size_t i = 0; i < chunk->count; i++) {
        if (i + ODCT_JOBS_AHEAD < chunk->count)
            odct_prefetch(device_jobs[i + ODCT_JOBS_AHEAD], offsetof(odct_device_job, staged_at));
        if (i + ODCT_JOBS_AHEAD / 2 < chunk->count)
            odct_prefetch(device_jobs[i + ODCT_JOBS_AHEAD / 2]->image.script, sizeof(odct_script));
        share_codes(device_jobs[i], &owners);
        odct_layout_add(&chunk->total, &device_jobs[i]->needs);
    }
}

static void place_images(odct_chunk *chunk)
{
    add_up_needs(chunk);
    const bool encodes = chunk->total.part[ODCT_PART_FILES] > 0;
    chunk->depot = chunk->flags + chunk->count * sizeof(odct_flags);
    const uint64_t flags_end = chunk->depot + (encodes ? sizeof(odct_depot) : 0);
    odct_upload *upload = &chunk->upload;
    upload->lane = chunk->lane;
    upload->commands = &chunk->commands;
    upload->device_jobs =
        memcpy(chunk->by_input, chunk->device_jobs, chunk->count * sizeof *chunk->device_jobs);
    upload->count = chunk->count;
    odct_upload_place(upload, odct_layout_start(&chunk->total, flags_end).part[ODCT_PART_INPUT],
                      chunk->alone);
    chunk->total.part[ODCT_PART_INPUT] = upload->end - upload->start;

    odct_layout *next = &chunk->end;
    *next = odct_layout_start(&chunk->total, flags_end);
    if (encodes)
        odct_depot_fill((odct_depot *)(chunk->lane->staging.bytes + chunk->depot),
                        (odct_offset)next->part[ODCT_PART_FILES]);
    const uint64_t scratch = next->part[ODCT_PART_SCRATCH];
    chunk->staged = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        odct_device_job *device_job = chunk->device_jobs[i];
        if (next->part[ODCT_PART_SCRATCH] + device_job->needs.part[ODCT_PART_SCRATCH] >
            scratch + chunk->scratch)
            next->part[ODCT_PART_SCRATCH] = scratch;
        device_job->start = *next;
        if (device_job->code_owner) {
            const uint64_t *shared = device_job->code_owner->start.part;
            device_job->start.part[ODCT_PART_CODES] = shared[ODCT_PART_CODES];
            device_job->start.part[ODCT_PART_LOOKUPS] = shared[ODCT_PART_LOOKUPS];
        }
        device_job->staged_at = upload->copied_end + chunk->staged;
        odct_layout_add(next, &device_job->needs);
        chunk->staged += device_job->staged;
    }
    odct_arrange_step_lists(chunk);
}

static void fill_image(odct_chunk *chunk, size_t i, odct_filling *filling)
{
    odct_device_job *device_job = chunk->device_jobs[i];
    odct_order usual[ODCT_USUAL_ORDERS];
    odct_booking booking = {.layout = device_job->start,
                            .flags = (odct_offset)(chunk->flags + i * sizeof(odct_flags)),
                            .depot = (odct_offset)chunk->depot,
                            .shares_codes = device_job->code_owner != NULL,
                            .orders = device_job->orders ? device_job->orders : usual,
                            .step_lists = device_job->step_lists,
                            .is_arranged = true};
    filling->image = &device_job->image;
    odct_image_reserve(&booking, &device_job->image, device_job->launch_sizes,
                       (odct_offset)device_job->input_at);
    device_job->outcome = odct_image_fill(&booking, filling);
}

/* Other threads have made all that they read, so it is fetched ahead. */
static void fill_images(odct_chunk *chunk, size_t first, size_t end)
{
    odct_filling filling = {.staging = chunk->lane->staging.bytes,
                            .weights = &chunk->lane->weights};
    for (size_t i = first; i < end; i++) {
        if (i + 2 < end)
            odct_prefetch(chunk->device_jobs[i + 2], offsetof(odct_device_job, usual_step_lists));
        if (i + 1 < end)
            odct_image_prefetch(&chunk->device_jobs[i + 1]->image);
        fill_image(chunk, i, &filling);
    }
}

static size_t device_jobs_a_step(const odct_chunk *chunk)
{
    if (chunk->device_jobs[0]->image.block_source == ODCT_FROM_LIBJPEG)
        return 1;
    return chunk->alone ? JOBS_A_STEP / 4 : JOBS_A_STEP;
}

static size_t new_weights(const odct_chunk *chunk)
{
    return chunk->lane->weights.count - chunk->kept_weights;
}

/* The steps are the segments of input, the new weights, and the images. */
static void fill_step(void *argument, size_t step)
{
    odct_chunk *chunk = argument;
    const odct_lane *lane = chunk->lane;
    const size_t segments = chunk->upload.segments, each = device_jobs_a_step(chunk);
    const double start = odct_profiler_start(chunk->profiler);
    if (step < segments) {
        odct_upload_copy(&chunk->upload, step);
    } else if (step - segments < new_weights(chunk)) {
        odct_weights_fill(&lane->weights.sets[chunk->kept_weights + step - segments],
                          lane->staging.bytes);
    } else {
        const size_t first = (step - segments - new_weights(chunk)) * each;
        fill_images(chunk, first, ODCT_MIN(first + each, chunk->count));
    }
    odct_profiler_stop(chunk->profiler, ODCT_ROW_FILL, start);
}

typedef struct transfer {
    uint64_t from, size;
    uint8_t *to;
} transfer;

/* Joins parts that follow each other on both sides, and fetches `pending` when one does not. */
static void download(odct_chunk *chunk, transfer *pending, transfer part)
{
    if (part.from != pending->from + pending->size || part.to != pending->to + pending->size) {
        odct_commands_read(&chunk->commands, ODCT_ROW_DOWNLOAD, pending->to,
                           (odct_at){chunk->lane->arena, pending->from}, pending->size);
        chunk->downloaded += pending->size;
        *pending = (transfer){part.from, 0, part.to};
    }
    pending->size += part.size;
}

static void download_all(odct_chunk *chunk)
{
    uint8_t *staging = chunk->lane->staging.bytes;
    transfer pending = {chunk->flags, chunk->count * sizeof(odct_flags), staging + chunk->flags};
    for (size_t i = 0; i < chunk->count; i++) {
        const odct_device_job *device_job = chunk->device_jobs[i];
        uint64_t from = device_job->start.part[ODCT_PART_OUTPUT], staged = device_job->staged_at;
        const odct_output *output =
            device_job->outcome == ODCT_DONE ? device_job->image.outputs : NULL;
        for (; output; output = output->next) {
            const odct_place *place = &output->place;
            if (place->buffer)
                continue;
            const uint64_t room = odct_output_room(output);
            download(chunk, &pending,
                     (transfer){from, room, place->pinned ? place->bytes : staging + staged});
            from += room;
            staged += odct_is_staged(output) ? room : 0;
        }
    }
    download(chunk, &pending, (transfer){0});
}

/* Waking a thread costs as much as a few steps. Nothing hides that from a chunk that is alone, so a
 * short one wakes only a few. */
static size_t steps_a_thread(const odct_chunk *chunk, size_t steps)
{
    if (device_jobs_a_step(chunk) == 1)
        return 1;
    return chunk->alone ? ODCT_CLAMP(ODCT_DIV_UP(steps, LONE_CHUNK_THREADS), 4, 32) : 8;
}

static void send_commands(odct_chunk *chunk)
{
    chunk->downloaded = 0;
    chunk->is_sent = odct_launch_chunk(chunk);
    if (chunk->is_sent)
        download_all(chunk);
    odct_commands_flush(&chunk->commands);
}

bool odct_chunk_start(odct_chunk *chunk)
{
    if (!place_weights(chunk))
        return false;
    const odct_weights *weights = &chunk->lane->weights;
    odct_commands_begin(&chunk->commands, chunk->lane->queue);
    chunk->commands.timer = chunk->lane->timed ? odct_profiler_add : NULL;
    chunk->commands.timer_context = chunk->profiler;
    place_images(chunk);
    odct_upload_send_direct(&chunk->upload);
    const size_t steps = chunk->upload.segments + new_weights(chunk) +
                         ODCT_DIV_UP(chunk->count, device_jobs_a_step(chunk));
    odct_pool_for(chunk->pool, steps, steps_a_thread(chunk, steps), fill_step, chunk);

    const double start = odct_profiler_start(chunk->profiler);
    const uint64_t filled =
        new_weights(chunk) ? weights->sets[chunk->kept_weights].at : chunk->flags;
    odct_upload_finish(&chunk->upload, filled);
    chunk->traced = 0;
    send_commands(chunk);
    odct_profiler_stop(chunk->profiler, ODCT_ROW_ENQUEUE, start);
    const odct_profile counts = {
        .chunks = 1, .uploaded = chunk->upload.end - filled, .downloaded = chunk->downloaded};
    odct_profiler_count(chunk->profiler, &counts);
    return true;
}

bool odct_chunk_go_on(odct_chunk *chunk)
{
    if (chunk->is_sent)
        return false;
    const double start = odct_profiler_start(chunk->profiler);
    send_commands(chunk);
    odct_profiler_stop(chunk->profiler, ODCT_ROW_ENQUEUE, start);
    odct_profiler_count(chunk->profiler, &(odct_profile){.downloaded = chunk->downloaded});
    return true;
}

/* Threads share a large output in segments, since one alone is slow to fault in fresh memory. */
enum { SEGMENT_BYTES = 4 << 20 };

typedef struct host_copy {
    uint8_t *to;
    const uint8_t *from;
    size_t size;
} host_copy;

static void copy_segment(void *argument, size_t i)
{
    const host_copy *whole = argument;
    const size_t start = i * SEGMENT_BYTES;
    memcpy(whole->to + start, whole->from + start, ODCT_MIN(whole->size - start, SEGMENT_BYTES));
}

static void copy_rows(odct_pool *pool, const odct_output *output, const uint8_t *from)
{
    const odct_shape *shape = &output->plan.shape;
    const size_t pitch = output->place.pitch;
    uint8_t *to = output->place.bytes;
    if (!pitch)
        odct_pool_for(pool, ODCT_DIV_UP(shape->size, SEGMENT_BYTES), 1, copy_segment,
                      &(host_copy){to, from, shape->size});
    for (uint32_t plane = 0; pitch && plane < shape->planes; plane++) {
        const size_t row_size = odct_shape_row_size(shape, plane);
        for (uint32_t y = 0; y < shape->plane_height[plane]; y++)
            memcpy(to + y * pitch, from + y * row_size, row_size);
        from += shape->plane_height[plane] * row_size;
        to += shape->plane_height[plane] * pitch;
    }
}

static void copy_out(void *argument, size_t i)
{
    const odct_chunk *chunk = argument;
    odct_device_job *device_job = chunk->device_jobs[i];
    if (device_job->outcome != ODCT_DONE)
        return;
    const double start = odct_profiler_start(chunk->profiler);
    const uint8_t *from = chunk->lane->staging.bytes + device_job->staged_at;
    for (const odct_output *output = device_job->image.outputs; output; output = output->next) {
        if (odct_is_staged(output) && !output->file)
            copy_rows(chunk->pool, output, from);
        else if (output->file && !odct_kernels_encode(output) &&
                 !odct_compress_fetched(output, from))
            device_job->outcome = ODCT_NO_HOST_MEMORY;
        from += odct_is_staged(output) ? odct_output_room(output) : 0;
    }
    odct_profiler_stop(chunk->profiler, ODCT_ROW_COPY, start);
}

odct_status odct_chunk_finish(odct_chunk *chunk, odct_error *error)
{
    const odct_status status = odct_commands_finish(&chunk->commands, error);
    if (status != ODCT_OK) {
        odct_weights_clear(&chunk->lane->weights);
        return status;
    }
    const odct_flags *flags = (const odct_flags *)(chunk->lane->staging.bytes + chunk->flags);
    for (size_t i = 0; i < chunk->count; i++)
        if (chunk->device_jobs[i]->outcome == ODCT_DONE)
            chunk->device_jobs[i]->outcome =
                odct_image_conclude(&chunk->device_jobs[i]->image, flags[i]);
    if (chunk->staged) {
        const uint64_t grain = chunk->count * COPY_GRAIN_BYTES / chunk->staged;
        odct_pool_for(chunk->pool, chunk->count, (size_t)ODCT_CLAMP(grain, 1, chunk->count),
                      copy_out, chunk);
    }
    return ODCT_OK;
}
