/* Ending a job. */
#include "sched/ending.h"

#include "sched/preserving.h"
#include "util/error.h"
#include "util/prefetch.h"
#include "util/sized.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void odct_file_clear(odct_file *file)
{
    if (file->loan)
        odct_block_release(file->loan);
    else
        free(file->bytes);
    *file = (odct_file){0};
}

/* A file's size is known last, so its executor has chosen its first place. This moves it to where
 * its request wants it, and leaves the place's `bytes` at it. */
static odct_status deliver(odct_entry *entry, odct_error *error)
{
    odct_place *place = &entry->output.place;
    odct_file *file = &entry->file;
    const uint64_t max_bytes = entry->settings->encoding.max_bytes;
    if (entry->preserved && !odct_entry_append_trailer(entry))
        return ODCT_NO_MEMORY(error);
    entry->file_size = file->size;
    entry->quality = file->quality;
    if (max_bytes && file->size > max_bytes)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "even at quality 1 the file has %zu bytes with its metadata, which is "
                         "more than the limit of %" PRIu64 " (max_bytes, --max-bytes)",
                         file->size, max_bytes);
    if (place->bytes && file->size > entry->capacity)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the output has room for %zu bytes, but the file needs %zu",
                         entry->capacity, file->size);
    if (!place->bytes && (!file->loan || !entry->job->control->allocates)) {
        place->bytes = file->bytes;
        entry->loan = file->loan;
        entry->allocated = file->loan ? NULL : file->bytes;
        *file = (odct_file){0};
        return ODCT_OK;
    }
    if (!place->bytes)
        place->bytes = entry->allocated = malloc(file->size);
    if (!place->bytes)
        return ODCT_NO_MEMORY(error);
    memcpy(place->bytes, file->bytes, file->size);
    return ODCT_OK;
}

static void describe_coefficients(const odct_entry *entry)
{
    const odct_output *output = &entry->output;
    odct_coefficients described = odct_block_plan_describe(output->plan.blocks);
    described.data = (const int16_t *)output->place.bytes;
    described.size = output->plan.shape.size;
    described.buffer = output->place.buffer;
    described.offset = output->place.buffer ? output->place.offset : 0;
    described.orientation = output->plan.geometry.orientation;
    odct_sized_write(entry->asked->coefficients, &described, sizeof described);
}

static void deliver_outputs(odct_job *job)
{
    odct_error error;
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++) {
        if (entry->file.bytes && odct_entry_status(entry) >= ODCT_OK)
            odct_verdict_set(&entry->verdict, deliver(entry, &error), &error);
        if (entry->asked->coefficients && odct_entry_status(entry) >= ODCT_OK)
            describe_coefficients(entry);
        odct_file_clear(&entry->file);
        if (entry->preserved)
            odct_preserved_clear(entry->preserved);
        free(entry->preserved);
        free(entry->carrying_settings);
        odct_plan_clear(&entry->output.plan);
    }
}

static void tell_caller(const odct_control *control, size_t first, size_t end)
{
    for (size_t i = first; control->params.finished && i < end; i++) {
        const odct_result result = odct_summary_result(&control->summaries[i]);
        control->params.finished(control->params.context, i, &result);
    }
}

/* The summaries take over the messages, and the memory of the outputs. */
static void summarize(const odct_job *job, odct_summary *summaries)
{
    atomic_bool *is_plain = job->control->is_plain;
    for (size_t i = 0; i < job->entry_count; i++) {
        const odct_entry *entry = &job->entries[i];
        summaries[i] = odct_entry_summary(entry);
        summaries[i].entry_message = entry->verdict.message;
        summaries[i].allocated = entry->allocated;
        summaries[i].loan = entry->loan;
        if (*is_plain && (summaries[i].status != ODCT_OK || entry->allocated || entry->loan))
            *is_plain = false;
    }
    summaries->job_message = job->verdict.message;
}

/* The jobs of a chunk end one after another, and mostly in the order in which they lie. */
static void prefetch_later_job(const odct_job *job)
{
    const size_t jobs = 3 * sizeof(odct_job), entries = 3 * sizeof(odct_entry);
    odct_prefetch_beyond(job, jobs, offsetof(odct_job, header));
    odct_prefetch_beyond(&job->script, jobs, offsetof(odct_script, only));
    odct_prefetch_beyond(&job->device_job, jobs, offsetof(odct_device_job, needs));
    odct_prefetch_beyond(job->entries, entries, offsetof(odct_entry, output.plan.planes));
    odct_prefetch_beyond(&job->entries->output.plan.blocks, entries,
                         offsetof(odct_plan, usual) - offsetof(odct_plan, blocks));
}

void odct_job_conclude(odct_job *job)
{
    const odct_control *control = job->control;
    const size_t first = job->source->first_request, end = first + job->entry_count;
    deliver_outputs(job);
    summarize(job, &control->summaries[first]);
    odct_script_clear(&job->script);
    odct_block_release(job->loan);
    free(job->completed);
    odct_block_release(job->array_loan);
    tell_caller(control, first, end);
}

void odct_job_end(odct_job *job)
{
    const odct_control *control = job->control;
    const uint64_t weight = odct_job_weight(job);
    prefetch_later_job(job);
    odct_job_conclude(job);
    odct_backlog_change(control->backlog, 0, weight);
    if (control->portion)
        odct_decoder_count_down_portion(control->decoder, &control->portion->remaining);
    odct_decoder_count_down(control->decoder, control->remaining);
}

void odct_end_without_job(const odct_control *control, size_t source)
{
    const size_t first = odct_first_request(control->accepted, source);
    const size_t end = odct_first_request(control->accepted, source + 1);
    for (size_t i = first; i < end; i++)
        control->summaries[i] = (odct_summary){.status = ODCT_ERR_MEMORY,
                                               .route = ODCT_ROUTE_HOST,
                                               .reason = "",
                                               .message = "out of host memory"};
    *control->is_plain = false;
    tell_caller(control, first, end);
    odct_decoder_count_down(control->decoder, control->remaining);
}
