/* Running a job on the host route. The host executor knows only host memory, so outputs that are
 * bound for a buffer make a stop there, as do pixels that come from one. */
#include "sched/on_host.h"

#include "host/execute.h"
#include "sched/ending.h"
#include "sched/read.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

/* Up to this much is each thread's own, so that ordinary photos never wait behind a giant. */
#define UNCLAIMED_BYTES (16 * ODCT_MIB)

static void write_to_buffer(odct_commands *commands, const odct_output *output,
                            const uint8_t *pixels)
{
    const odct_place *place = &output->place;
    const odct_shape *shape = &output->plan.shape;
    for (uint32_t plane = 0; plane < shape->planes; plane++) {
        const odct_surface to = odct_shape_surface(shape, plane, place->offset, place->pitch);
        const size_t row_size = odct_shape_row_size(shape, plane);
        odct_commands_write_rows(commands, (odct_at){place->buffer, (uint64_t)to.origin},
                                 (size_t)to.y_step, pixels, row_size, shape->plane_height[plane]);
        pixels += row_size * shape->plane_height[plane];
    }
}

/* Fills `stops` with copies of the outputs that all lie in host memory. */
static bool make_stops(const odct_output *output, odct_output *stop)
{
    for (; output; output = output->next, stop++) {
        *stop = *output;
        stop->next = output->next ? stop + 1 : NULL;
        if (output->place.buffer)
            stop->place = (odct_place){.bytes = malloc(output->plan.shape.size)};
        if (output->place.buffer && !stop->place.bytes)
            return false;
    }
    return true;
}

static odct_status run_with_stops(const odct_job *job, odct_host_job *work, odct_error *error)
{
    odct_output *stops = calloc(job->entry_count, sizeof *stops);
    if (!stops)
        return ODCT_NO_MEMORY(error);
    const odct_status decoded = make_stops(job->outputs, stops)
                                    ? odct_host_execute(work, stops, error)
                                    : ODCT_NO_MEMORY(error);
    odct_commands commands;
    odct_commands_begin(&commands, odct_engine_context(job->decoder->engine)->transfer);
    const odct_output *output = job->outputs, *stop = stops;
    for (; decoded >= ODCT_OK && output; output = output->next, stop++)
        if (output->place.buffer)
            write_to_buffer(&commands, output, stop->place.bytes);
    const odct_status written = odct_commands_finish(&commands, error);

    for (output = job->outputs, stop = stops; output; output = output->next, stop++)
        if (output->place.buffer)
            free(stop->place.bytes);
    free(stops);
    return written == ODCT_OK ? decoded : written;
}

static odct_status execute(const odct_job *job, odct_host_job *work, odct_error *error)
{
    return odct_job_buffer(job) ? run_with_stops(job, work, error)
                                : odct_host_execute(work, job->outputs, error);
}

static odct_status run_on_picture(const odct_job *job, odct_error *error)
{
    odct_picture picture = *job->picture;
    odct_host_job work = {.header = &job->header, .picture = &picture};
    if (!picture.buffer)
        return execute(job, &work, error);
    const odct_shape *shape = &picture.shape;
    uint8_t *stop = malloc(shape->size);
    if (!stop)
        return ODCT_NO_MEMORY(error);
    const size_t row_size = odct_shape_row_size(shape, 0);
    odct_commands commands;
    odct_commands_begin(&commands, odct_engine_context(job->decoder->engine)->transfer);
    odct_commands_read_rows(&commands, stop, (odct_at){picture.buffer, picture.offset},
                            picture.pitch, row_size, shape->size / row_size);
    odct_status status = odct_commands_finish(&commands, error);
    picture.bytes = stop;
    picture.pitch = row_size;
    if (status == ODCT_OK)
        status = execute(job, &work, error);
    free(stop);
    return status;
}

static const char *why_on_host(const odct_job *job)
{
    switch (job->reason) {
    case ODCT_REASON_NONE:
        return "the decoder's route asks for it";
    case ODCT_REASON_IRREGULAR:
        return odct_has_end(job->file) ? "damaged or irregular scan" : "the file ends early";
    case ODCT_REASON_TOO_LARGE:
        return "too large for device_memory or pinned_memory: --device-memory, --pinned-memory";
    default:
        return odct_reason_text(job->reason);
    }
}

/* For a file that libjpeg-turbo does not know. */
static odct_status refuse_file(const odct_job *job, odct_error *error)
{
    const odct_status status = odct_header_check_tables(&job->header, error);
    return status == ODCT_OK ? odct_libjpeg_is_too_old(&job->header.frame, why_on_host(job), error)
                             : status;
}

static odct_status decode_file(odct_job *job, odct_error *error)
{
    const odct_decoder *decoder = job->decoder;
    if (!odct_libjpeg_knows(&job->header.frame))
        return refuse_file(job, error);
    odct_host_job work = {
        .header = &job->header,
        .strict = job->is_strict,
        .pool = decoder->pool,
        .slabs = odct_slabs_for(&job->load, &job->header, job->outputs, decoder->params.threads),
    };
    const odct_status status = execute(job, &work, error);
    job->consumed = work.consumed;
    return status;
}

/* For a job of one entry that has not got by with the start of its file. */
static odct_status decode_whole_file(odct_job *job, odct_error *error)
{
    odct_reading reading = {.path = job->source->path,
                            .position = job->source->position,
                            .file = job->file,
                            .unread = job->unread};
    odct_file_clear(&job->entries->file);
    const odct_status status = odct_read_unread(&reading, error);
    job->error_number = reading.error_number;
    job->header.file = reading.file;
    return status == ODCT_OK ? decode_file(job, error) : status;
}

uint64_t odct_job_host_memory(const odct_job *job)
{
    bool holds_source = job->header.frame.multi_scan;
    uint64_t bytes = 0;
    for (const odct_output *output = job->outputs; output; output = output->next) {
        const odct_plan *plan = &output->plan;
        holds_source |= plan->start == ODCT_START_BLOCKS;
        bytes += plan->png ? plan->shape.size / 2 : 0;
        if (!plan->settings || plan->png)
            continue;
        const odct_frame written = odct_plan_frame(plan);
        if (plan->blocks || odct_settings_optimize(plan->settings))
            bytes += odct_frame_block_bytes(&written);
        bytes += odct_plan_searches(plan) ? plan->shape.size : 0;
    }
    bytes += holds_source ? odct_frame_block_bytes(&job->header.frame) : 0;
    return bytes > UNCLAIMED_BYTES ? bytes : 0;
}

void odct_job_run_on_host(odct_job *job)
{
    odct_error error;
    odct_status status =
        odct_has_picture(job) ? run_on_picture(job, &error) : decode_file(job, &error);
    if (status != ODCT_OK && job->unread)
        status = decode_whole_file(job, &error);
    odct_job_judge(job, status, &error);
}
