/* Collecting the files that a chunk has encoded. */
#include "device/collect.h"

#include "jpeg/segments.h"
#include "util/numbers.h"
#include "util/prefetch.h"

/* With the standard tables, and without metadata. */
enum { USUAL_HEADER_SIZE = 640 };

/* A position among a device job's outputs, and in the bytes that have been staged for them. */
typedef struct cursor {
    const odct_output *output;
    const uint8_t *staged;
} cursor;

static cursor first_output(const odct_chunk *chunk, const odct_device_job *device_job)
{
    return (cursor){device_job->outcome == ODCT_DONE ? device_job->image.outputs : NULL,
                    chunk->lane->staging.bytes + device_job->staged_at};
}

/* Returns the next file, or NULL. */
static odct_file *next_file(cursor *at, odct_receipt *receipt)
{
    while (at->output) {
        const cursor here = *at;
        at->staged += odct_is_staged(here.output) ? odct_output_room(here.output) : 0;
        at->output = here.output->next;
        if (odct_kernels_encode(here.output)) {
            *receipt = *(const odct_receipt *)here.staged;
            if (!odct_plan_searches(&here.output->plan))
                receipt->quality = 0;
            return here.output->file;
        }
    }
    return NULL;
}

/* Returns how many files a device job has, or 0 unless all are whole. Moves `end` past them. */
static size_t read_receipts(const odct_chunk *chunk, odct_device_job *device_job, uint64_t *end)
{
    size_t count = 0;
    odct_receipt receipt;
    for (cursor at = first_output(chunk, device_job); next_file(&at, &receipt); count++) {
        if (!receipt.size)
            device_job->outcome = ODCT_OVERFLOWED;
        *end = ODCT_MAX(*end, (uint64_t)receipt.start + receipt.size);
    }
    return device_job->outcome == ODCT_DONE ? count : 0;
}

bool odct_collect_start(odct_chunk *chunk, const odct_file_lender *lender)
{
    uint64_t size = 0;
    size_t count = 0;
    for (size_t i = 0; chunk->total.part[ODCT_PART_FILES] && i < chunk->count; i++)
        count += read_receipts(chunk, chunk->device_jobs[i], &size);
    if (!count)
        return false;

    const odct_file all = lender->lend(lender->context, size, count);
    for (size_t i = 0; i < chunk->count; i++) {
        odct_receipt receipt;
        cursor at = first_output(chunk, chunk->device_jobs[i]);
        for (odct_file *file; (file = next_file(&at, &receipt));) {
            if (all.bytes)
                *file =
                    (odct_file){all.bytes + receipt.start, receipt.size, all.loan, receipt.quality};
            else
                chunk->device_jobs[i]->outcome = ODCT_NO_HOST_MEMORY;
        }
    }
    if (!all.bytes)
        return false;
    const odct_at from = {chunk->lane->arena, chunk->device_jobs[0]->start.part[ODCT_PART_FILES]};
    odct_commands_read(&chunk->commands, ODCT_ROW_DOWNLOAD, all.bytes, from, size);
    odct_commands_flush(&chunk->commands);
    odct_profiler_count(chunk->profiler, &(odct_profile){.downloaded = size});
    return true;
}

/* The download has left none of it in the processor's caches. */
static void prefetch_markers(const odct_device_job *device_job)
{
    const odct_file *file = device_job->image.outputs->file;
    if (file && file->bytes) {
        odct_prefetch(file->bytes, ODCT_MIN(file->size, USUAL_HEADER_SIZE));
        odct_prefetch(file->bytes + file->size - 1, 1);
    }
}

static void write_markers(const odct_output *output)
{
    odct_file *file = output->file;
    if (output->plan.png) {
        odct_png_complete(output->plan.png, file->bytes, file->size);
        return;
    }
    odct_frame frame = odct_plan_frame(&output->plan);
    uint16_t chosen[2][64];
    if (file->quality) {
        odct_quality_quantizers(file->quality, chosen);
        frame.quantizers = (const uint16_t *)chosen;
    }
    odct_write_file_header(output->plan.settings, &frame, file->bytes);
    odct_write_file_trailer(file->bytes + file->size - odct_write_file_trailer(NULL));
}

odct_status odct_collect_finish(odct_chunk *chunk, odct_error *error)
{
    const odct_status status = odct_commands_finish(&chunk->commands, error);
    const double start = odct_profiler_start(chunk->profiler);
    for (size_t i = 0; status == ODCT_OK && i < chunk->count; i++) {
        if (i + 2 < chunk->count)
            prefetch_markers(chunk->device_jobs[i + 2]);
        for (const odct_output *output = first_output(chunk, chunk->device_jobs[i]).output; output;
             output = output->next)
            if (odct_kernels_encode(output))
                write_markers(output);
    }
    odct_profiler_stop(chunk->profiler, ODCT_ROW_COPY, start);
    return status;
}
