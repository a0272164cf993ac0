/* Bringing the inputs of a chunk to the device. */
#include "device/upload.h"

#include "device/profiler.h"
#include "util/numbers.h"
#include "util/prefetch.h"

#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Bytes that are worth waking a thread for. Smaller ones are shared more evenly, and sent sooner.
 */
#define SEGMENT_SIZE (256 * ODCT_KIB)
#define URGENT_SEGMENT_SIZE (64 * ODCT_KIB)

/* Fewer bytes arrive sooner than another call returns. */
#define MIN_SLICE_SIZE ODCT_MIB

static int compare_inputs(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)(*(odct_device_job *const *)a)->input.data;
    const uintptr_t second = (uintptr_t)(*(odct_device_job *const *)b)->input.data;
    return (first > second) - (first < second);
}

static const uint8_t *end_of(const odct_device_job *device_job)
{
    return device_job->input.data + device_job->input.size;
}

/* Of the direct inputs, those from `first` on that go as one. Returns the index after them, and
 * gives their bytes. */
static size_t find_range(const odct_upload *upload, size_t first, odct_bytes *range)
{
    const odct_device_job *head = upload->device_jobs[first];
    *range = head->input;
    size_t next = first + 1;
    for (; range->data && next < upload->count; next++) {
        const odct_device_job *device_job = upload->device_jobs[next];
        if (device_job->image.pinned != head->image.pinned ||
            (size_t)(device_job->input.data - range->data) > range->size + ODCT_MAX_INPUT_GAP)
            break;
        range->size = ODCT_MAX(range->size, (size_t)(end_of(device_job) - range->data));
    }
    return next;
}

void odct_upload_place(odct_upload *upload, uint64_t start, bool is_urgent)
{
    odct_device_job **device_jobs = upload->device_jobs;
    uint64_t next = upload->start = start;
    upload->copied_count = 0;
    for (size_t i = 0; i < upload->count; i++) {
        odct_device_job *device_job = device_jobs[i];
        if (!odct_device_job_is_copied(device_job))
            continue;
        device_jobs[i] = device_jobs[upload->copied_count];
        device_jobs[upload->copied_count++] = device_job;
        device_job->input_at = next;
        next += ODCT_ROUND_UP(device_job->input.size, ODCT_ALIGNMENT);
    }
    upload->copied_end = next;

    qsort(device_jobs + upload->copied_count, upload->count - upload->copied_count,
          sizeof *device_jobs, compare_inputs);
    for (size_t i = upload->copied_count; i < upload->count;) {
        odct_bytes range;
        for (const size_t end = find_range(upload, i, &range); i < end; i++)
            device_jobs[i]->input_at =
                next + ((uintptr_t)device_jobs[i]->input.data - (uintptr_t)range.data);
        next += ODCT_ROUND_UP(range.size, ODCT_ALIGNMENT);
    }
    upload->end = next;

    const uint64_t copied = upload->copied_end - start;
    upload->segment_size = is_urgent ? URGENT_SEGMENT_SIZE : SEGMENT_SIZE;
    upload->segments = (size_t)ODCT_DIV_UP(copied, upload->segment_size);
    const size_t slices = (size_t)ODCT_MIN(copied / MIN_SLICE_SIZE, ODCT_MAX_SLICES);
    upload->slice_segments = is_urgent && slices > 1 ? ODCT_DIV_UP(upload->segments, slices) : 0;
    for (size_t i = 0; i < ODCT_MAX_SLICES; i++)
        upload->copied[i] = 0;
}

void odct_upload_send_direct(const odct_upload *upload)
{
    for (size_t i = upload->copied_count; i < upload->count;) {
        const odct_device_job *head = upload->device_jobs[i];
        const odct_at to = {upload->lane->arena, head->input_at};
        odct_bytes range;
        i = find_range(upload, i, &range);
        if (range.data)
            odct_commands_write(upload->commands, ODCT_ROW_UPLOAD, to, range.data, range.size);
        else if (range.size)
            odct_commands_copy(upload->commands, ODCT_ROW_UPLOAD, to,
                               (odct_at){head->image.picture->buffer, head->image.picture->offset},
                               range.size);
    }
    if (upload->end > upload->copied_end)
        odct_commands_flush(upload->commands);
}

#ifdef __SSE2__
/* NOLINTBEGIN(portability-simd-intrinsics): other processors use memcpy(). */

/* Several streams at once keep more loads under way, which is what limits a thread. Each asks for
 * its bytes this far ahead. */
enum { STREAMS = 4, AHEAD = 1024, LINE = ODCT_ALIGNMENT };

static size_t stream_size(odct_bytes bytes)
{
    return bytes.size / STREAMS / LINE * LINE;
}

static void copy_line(uint8_t *to, const uint8_t *from)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < LINE; i += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
}

/* `to` is aligned and padded to whole lines. The stores bypass the processor's caches, from which a
 * device reads only half as fast. Near their ends, the streams ask for the start of those in
 * `next`, since a small input would be through before they had got going. */
static void copy_past_caches(uint8_t *to, odct_bytes from, odct_bytes next)
{
    const size_t each = stream_size(from), ahead = ODCT_MIN(AHEAD, each);
    size_t done = STREAMS * each;
    odct_prefetch_beyond(from.data, done, from.size - done);
    for (size_t first = 0; first < each; first += LINE) {
        const bool is_near_end = first + ahead >= each;
        const size_t step = is_near_end ? stream_size(next) : each;
        const uint8_t *soon = is_near_end ? next.data + ODCT_MIN(first + ahead - each, step)
                                          : from.data + first + ahead;
        for (size_t stream = 0; stream < STREAMS; stream++) {
            __builtin_prefetch(soon + stream * step, 0, 2);
            copy_line(to + stream * each + first, from.data + stream * each + first);
        }
    }
    for (; done + LINE <= from.size; done += LINE)
        copy_line(to + done, from.data + done);
    if (done < from.size) {
        uint8_t last[LINE] = {0};
        copy_line(to + done, memcpy(last, from.data + done, from.size - done));
    }
}

/* Such stores are not ordered with any others until then. */
static void finish_copies(void)
{
    _mm_sfence();
}

/* NOLINTEND(portability-simd-intrinsics) */
#else
static void copy_past_caches(uint8_t *to, odct_bytes from, odct_bytes next)
{
    (void)next;
    memcpy(to, from.data, from.size);
}

static void finish_copies(void)
{
}
#endif

static void send_staged(const odct_upload *upload, uint64_t from, uint64_t to)
{
    odct_commands_write(upload->commands, ODCT_ROW_UPLOAD, (odct_at){upload->lane->arena, from},
                        upload->lane->staging.bytes + from, to - from);
}

static uint64_t segment_start(const odct_upload *upload, size_t segment)
{
    return ODCT_MIN(upload->start + segment * upload->segment_size, upload->copied_end);
}

/* The thread that copies the last segment of a slice sends it. */
static void note_copied(odct_upload *upload, size_t segment)
{
    const size_t slice = segment / upload->slice_segments, first = slice * upload->slice_segments;
    const size_t count = ODCT_MIN(upload->slice_segments, upload->segments - first);
    if (++upload->copied[slice] == count) {
        send_staged(upload, segment_start(upload, first), segment_start(upload, first + count));
        odct_commands_flush(upload->commands);
    }
}

void odct_upload_copy(odct_upload *upload, size_t segment)
{
    const uint64_t start = segment_start(upload, segment), end = segment_start(upload, segment + 1);
    size_t first = 0;
    for (size_t after = upload->copied_count; after - first > 1;) {
        const size_t middle = (first + after) / 2;
        *(upload->device_jobs[middle]->input_at <= start ? &first : &after) = middle;
    }
    for (size_t i = first; i < upload->copied_count && upload->device_jobs[i]->input_at < end;
         i++) {
        const odct_device_job *device_job = upload->device_jobs[i];
        const uint64_t from = ODCT_MAX(device_job->input_at, start);
        const uint64_t to = ODCT_MIN(device_job->input_at + device_job->input.size, end);
        const odct_bytes part = {device_job->input.data + (from - device_job->input_at),
                                 (size_t)(to - from)};
        if (i + 2 < upload->copied_count) {
            odct_prefetch(&upload->device_jobs[i + 2]->input, sizeof device_job->input);
            odct_prefetch(&upload->device_jobs[i + 2]->input_at, sizeof device_job->input_at);
        }
        copy_past_caches(upload->lane->staging.bytes + from, part,
                         i + 1 < upload->copied_count ? upload->device_jobs[i + 1]->input : part);
    }
    finish_copies();
    if (upload->slice_segments)
        note_copied(upload, segment);
}

void odct_upload_finish(const odct_upload *upload, uint64_t from)
{
    send_staged(upload, from, upload->slice_segments ? upload->start : upload->copied_end);
}
