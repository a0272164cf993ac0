/* Planning a job. */
#include "sched/planning.h"

#include "jpeg/carry.h"
#include "sched/limits.h"
#include "sched/preserving.h"
#include "sched/read.h"
#include "util/error.h"
#include "util/numbers.h"

#include <inttypes.h>
#include <string.h>

static odct_status get_file(odct_job *job, odct_loan_group *memory, odct_error *error)
{
    odct_decoder *decoder = job->decoder;
    if (job->source->kind == ODCT_SOURCE_MEMORY)
        return odct_check_file_size(job->file.size, decoder->params.max_file_size, error);
    const odct_options *options = job->entries->options;
    const bool may_stop = options->stop_early && !job->control->params.hold && job->source->path &&
                          job->entry_count == 1 && !memory->engine &&
                          decoder->params.route != ODCT_ROUTE_HYBRID;
    odct_reading reading = {.path = job->source->path,
                            .descriptor = job->source->descriptor,
                            .position = job->source->position,
                            .size = job->file.size,
                            .limit = decoder->params.max_file_size,
                            .max_pixels = decoder->params.max_pixels,
                            .only_for = may_stop ? options : NULL,
                            .memory = memory};
    const odct_status status = odct_read(&reading, error);
    job->file = reading.file;
    job->unread = reading.unread;
    job->loan = reading.block;
    job->pinned = odct_block_if_pinned(reading.block);
    job->error_number = reading.error_number;
    return status;
}

/* Whether the entry is a lossless transform of a file. */
static bool transforms_blocks(const odct_entry *entry)
{
    return entry->settings && entry->settings->encoding.type == ODCT_FILE_JPEG &&
           odct_format_is_coefficients(entry->options->format) && !odct_has_picture(entry->job);
}

static odct_status make_plan(odct_entry *entry, odct_error *error)
{
    const odct_job *job = entry->job;
    const odct_frame *frame = &job->header.frame;
    odct_subject subject = job->source->kind == ODCT_SOURCE_PIXELS
                               ? odct_picture_subject(job->picture)
                               : odct_file_subject(&job->header);
    /* What a lossless transform keeps has no bearing on its image. */
    subject.encoding =
        entry->settings && !transforms_blocks(entry) ? &entry->settings->encoding : NULL;
    subject.gives_residuals = job->picture->gives_residuals;
    odct_plan *plan = &entry->output.plan;
    odct_plan_clear(plan);
    const odct_status status = odct_plan_make(subject, entry->options, plan, error);
    if (status != ODCT_OK)
        return status;
    const uint64_t stored = (uint64_t)frame->width * frame->height;
    return odct_check_pixels(ODCT_MAX(stored, plan->peak_pixels), &job->decoder->params, error);
}

static odct_status check_place(const odct_entry *entry, odct_error *error)
{
    const odct_place *place = &entry->output.place;
    const odct_shape *shape = &entry->output.plan.shape;
    size_t row_size = 0;
    for (uint32_t plane = 0; plane < shape->planes; plane++)
        row_size = ODCT_MAX(row_size, odct_shape_row_size(shape, plane));
    if (place->bytes && place->buffer)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the request has both pixels and a buffer");
    if (place->pitch && (place->pitch < row_size || place->pitch > ODCT_MAX_PITCH))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "pitch %zu must be from the %zu bytes of a row to 2^36", place->pitch,
                         row_size);
    if (place->buffer && (place->offset | place->pitch) % ODCT_DIV_UP(shape->bits, 8))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "offset %zu and pitch %zu must be whole samples of %u bits", place->offset,
                         place->pitch, shape->bits);
    if (!place->bytes && !place->buffer)
        return place->pitch ? ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                                        "a pitch needs `pixels` or a `buffer` to go with it")
                            : ODCT_OK;
    const size_t room =
        entry->capacity - (place->buffer ? ODCT_MIN(entry->capacity, place->offset) : 0);
    const uint64_t extent = odct_shape_extent(shape, place->pitch);
    if (extent > room)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the output has room for %zu bytes, but the image needs %" PRIu64, room,
                         extent);
    return ODCT_OK;
}

/* Gives the entry settings of its own, if it has any metadata to take over. */
static odct_status carry_metadata(odct_entry *entry, odct_error *error)
{
    const odct_header *header = &entry->job->header;
    const odct_plan *plan = &entry->output.plan;
    const odct_change change = odct_change_of(&header->frame, &plan->shape, &plan->geometry);
    odct_settings *own;
    if (!odct_carry_settings(header, entry->job->picture->icc, &change, entry->settings, &own))
        return ODCT_NO_MEMORY(error);
    if (own)
        entry->settings = entry->carrying_settings = own;
    return ODCT_OK;
}

static odct_status plan_file(odct_entry *entry, odct_error *error)
{
    const odct_place *place = &entry->output.place;
    if (place->buffer || place->pitch)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "an encoded file cannot go to a `buffer` or have a pitch");
    entry->output.file = &entry->file;
    const odct_status status =
        transforms_blocks(entry) ? odct_entry_preserve(entry, error) : carry_metadata(entry, error);
    return status == ODCT_OK ? odct_plan_encode(&entry->output.plan, entry->settings, error)
                             : status;
}

/* Sets `is_planned` if the plan that the caller has been told about still holds. */
static odct_status ask_caller(odct_entry *entry, bool *is_planned, odct_error *error)
{
    const odct_job *job = entry->job;
    odct_place *place = &entry->output.place;
    odct_options *options = odct_entry_copy_options(entry);
    odct_info info = odct_job_info(job);
    const bool has_plan = make_plan(entry, NULL) == ODCT_OK;
    if (has_plan) {
        info.shape = entry->output.plan.shape;
        info.geometry = entry->output.plan.geometry;
    }
    odct_request request = {
        .struct_size = sizeof request,
        .data = job->file.data,
        .size = job->file.size,
        .options = options,
        .pixels = place->bytes,
        .capacity = entry->capacity,
        .buffer = place->buffer,
        .offset = place->offset,
        .pitch = place->pitch,
        .prepare = entry->asked->prepare,
        .context = entry->asked->context,
        .encoding = entry->settings ? &entry->settings->encoding : NULL,
    };
    uint8_t before[sizeof *options];
    memcpy(before, options, sizeof before);
    odct_say(error, "the request's `prepare` has refused the image");
    const odct_status status = entry->asked->prepare(&request, options, &info, error);
    /* Steps are compared by their address, since the batch's own copy of them is read-only. */
    *is_planned = has_plan && memcmp(before, (const uint8_t *)options, sizeof before) == 0;
    *place = (odct_place){.bytes = request.pixels,
                          .buffer = place->buffer,
                          .offset = request.offset,
                          .pitch = request.pitch};
    if (!place->buffer)
        entry->capacity = request.capacity;
    return status < ODCT_OK ? status : ODCT_OK;
}

/* Completes a plan whose output is made of the source's blocks. */
static odct_status plan_blocks(odct_entry *entry, odct_error *error)
{
    const odct_job *job = entry->job;
    const odct_place *place = &entry->output.place;
    if (place->pitch || (!entry->settings && (uintptr_t)place->bytes % sizeof(int16_t)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "coefficients take no pitch, and their memory must be aligned");
    uint16_t stored[ODCT_MAX_COMPONENTS][64];
    const uint16_t *given = job->picture->quantizers;
    const odct_status status =
        given ? ODCT_OK : odct_header_quantizers(&job->header, stored, error);
    if (status == ODCT_OK)
        odct_block_plan_set_quantizers(entry->output.plan.blocks,
                                       given ? given : (uint16_t *)stored);
    return status;
}

/* `excess` says how the file's scans break a limit, or is NULL. */
static odct_status plan_entry(odct_entry *entry, const odct_error *excess, odct_error *error)
{
    bool is_planned = false;
    odct_status status =
        entry->asked->prepare && !excess ? ask_caller(entry, &is_planned, error) : ODCT_OK;
    if (status == ODCT_OK && !is_planned)
        status = make_plan(entry, error);
    if (status == ODCT_OK && excess)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "%s", excess->message);
    if (status == ODCT_OK && entry->output.plan.blocks)
        status = plan_blocks(entry, error);
    if (status != ODCT_OK)
        return status;
    if (entry->asked->coefficients && (!entry->output.plan.blocks || entry->settings))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "`coefficients` is for a format of coefficients without an encoding");
    return entry->settings ? plan_file(entry, error) : check_place(entry, error);
}

void odct_job_parse(odct_job *job, odct_loan_group *memory)
{
    odct_job_list_outputs(job);
    if (odct_job_heed_cancel(job) || job->state != ODCT_JOB_ACCEPTED)
        return;
    job->state = ODCT_JOB_PARSED;
    if (odct_has_picture(job))
        return;
    odct_profiler *profiler = &job->decoder->profiler;
    odct_error error;
    double start = odct_profiler_start(profiler);
    odct_status status = get_file(job, memory, &error);
    if (job->loan) {
        odct_profiler_stop(profiler, ODCT_ROW_READ, start);
        start = odct_profiler_start(profiler);
    }
    if (status == ODCT_OK)
        status = odct_header_read(job->file, job->source->container, job->is_strict, &job->header,
                                  &error);
    odct_job_judge(job, status, &error);
    odct_profiler_stop(profiler, ODCT_ROW_PLAN, start);
}

void odct_job_plan(odct_job *job, odct_loan_group *memory)
{
    odct_job_parse(job, memory);
    if (job->state != ODCT_JOB_PARSED)
        return;
    const double start = odct_profiler_start(&job->decoder->profiler);
    odct_error error, why;
    const bool is_within_limits =
        odct_has_picture(job) ||
        odct_check_scans(&job->header, job->unread, &job->decoder->params, &why) == ODCT_OK;
    const odct_error *excess = is_within_limits ? NULL : &why;
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++)
        if (entry->verdict.status == ODCT_OK)
            odct_verdict_set(&entry->verdict, plan_entry(entry, excess, &error), &error);
    job->state = ODCT_JOB_PLANNED;
    odct_job_list_outputs(job);
    odct_profiler_stop(&job->decoder->profiler, ODCT_ROW_PLAN, start);
}
