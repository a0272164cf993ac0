/* A job: one request from its submission to its result. */
#include "job.h"

#include "cl/check.h"
#include "engine/timeline.h"
#include "jpeg/markers.h"
#include "jpeg/metadata.h"
#include "stages/finish.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Larger pitches would overflow the offsets of a surface. */
#define MAX_PITCH ((uint64_t)1 << 36)

void odct_job_report(odct_job *job, odct_status status, const odct_error *error)
{
    free(job->message);
    job->status = status;
    job->message = status == ODCT_OK ? NULL : strdup(error->message);
}

void odct_job_accept(odct_job *job, odct_party *party, const odct_request *request)
{
    odct_request ours;
    odct_error error;
    odct_status status = odct_sized_read(&ours, sizeof ours, request, "odct_request", &error);
    if (status == ODCT_OK)
        status = odct_sized_read(&job->options, sizeof job->options, ours.options, "odct_options",
                                 &error);
    if (status == ODCT_OK && ours.size && !ours.data)
        status = ODCT_FAIL(&error, ODCT_ERR_ARGUMENT, "the request has a size but no data");
    if (status == ODCT_OK && ours.pixels && ours.buffer)
        status = ODCT_FAIL(&error, ODCT_ERR_ARGUMENT, "the request has both pixels and a buffer");

    job->party = party;
    job->route = ODCT_ROUTE_HOST;
    job->reason = "";
    job->capacity = ours.capacity;
    job->work.image.file = (odct_bytes){ours.data, ours.size};
    job->work.output = (odct_output){
        .pixels = ours.pixels, .buffer = ours.buffer, .offset = ours.offset, .pitch = ours.pitch};
    odct_job_report(job, status, &error);
}

static odct_status check_limits(const odct_image *image, const odct_decoder_params *limits,
                                odct_error *error)
{
    const uint64_t stored = (uint64_t)image->frame.width * image->frame.height;
    const uint64_t pixels = ODCT_MAX(stored, odct_recipe_peak_pixels(&image->recipe));
    if (pixels > limits->max_pixels)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "%" PRIu64 " pixels are more than the limit of %" PRIu64
                         " (max_pixels, --max-pixels)",
                         pixels, limits->max_pixels);
    if (image->frame.multi_scan &&
        odct_count_scans(image->file, limits->max_scans) > limits->max_scans)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "the file has more scans than the limit of %u (max_scans, --max-scans)",
                         limits->max_scans);
    return ODCT_OK;
}

static odct_status check_output(const odct_job *job, odct_error *error)
{
    const odct_output *output = &job->work.output;
    const odct_shape *shape = &job->work.image.recipe.shape;
    size_t row_size = 0;
    for (uint32_t plane = 0; plane < shape->planes; plane++)
        row_size = ODCT_MAX(row_size, odct_shape_row_size(shape, plane));
    if (output->pitch && (output->pitch < row_size || output->pitch > MAX_PITCH))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "pitch %zu must be from the %zu bytes of a row to 2^36", output->pitch,
                         row_size);
    if (!output->pixels && !output->buffer)
        return output->pitch ? ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                                         "a pitch needs `pixels` or a `buffer` to go with it")
                             : ODCT_OK;
    const uint64_t extent = odct_shape_extent(shape, output->pitch);
    if (extent > job->capacity)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the output has room for %zu bytes, but the image needs %" PRIu64,
                         job->capacity, extent);
    return ODCT_OK;
}

static odct_status plan(odct_job *job, odct_error *error)
{
    const odct_decoder_params *limits = &job->party->decoder->params;
    odct_image *image = &job->work.image;
    if (image->file.size > limits->max_file_size)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "%zu bytes are more than the limit of %" PRIu64
                         " (max_file_size, --max-file-size)",
                         image->file.size, limits->max_file_size);
    const odct_status header =
        odct_read_frame(image->file, job->options.strict, &image->frame, error);
    if (header < ODCT_OK)
        return header;
    const uint32_t orientation = job->options.orient ? odct_find_exif(image->file).orientation : 1;
    odct_status status =
        odct_recipe_make(&image->frame, &job->options, orientation, &image->recipe, error);
    if (status == ODCT_OK)
        status = check_limits(image, limits, error);
    if (status == ODCT_OK)
        status = check_output(job, error);
    return status == ODCT_OK ? header : status;
}

void odct_job_plan(odct_job *job)
{
    odct_error error;
    if (job->status == ODCT_OK)
        odct_job_report(job, plan(job, &error), &error);
}

bool odct_job_needs_memory(const odct_job *job)
{
    return job->status >= ODCT_OK && !job->work.output.pixels && !job->work.output.buffer;
}

/* Fitted to libjpeg-turbo on a server core: about 150 MP/s at 1.5 bits a pixel, 70 at 4. */
double odct_job_host_seconds(const odct_job *job)
{
    const odct_image *image = &job->work.image;
    const double per_byte = image->frame.multi_scan || image->frame.arithmetic ? 90e-9 : 23e-9;
    const double per_pixel = image->recipe.passes ? 15e-9 : 2.3e-9;
    return per_byte * (double)image->file.size +
           per_pixel * (double)odct_recipe_peak_pixels(&image->recipe);
}

static odct_status write_to_buffer(const odct_job *job, const uint8_t *pixels, odct_error *error)
{
    const odct_output *output = &job->work.output;
    const odct_shape *shape = &job->work.image.recipe.shape;
    cl_command_queue queue = odct_engine_context(job->party->decoder->engine)->transfer;
    odct_timeline timeline = {.queue = queue};
    odct_status status = ODCT_OK;
    for (uint32_t plane = 0; plane < shape->planes && status == ODCT_OK; plane++) {
        const odct_surface to = odct_shape_surface(shape, plane, output->offset, output->pitch);
        const size_t pitch = (size_t)to.y_step, start = (size_t)to.origin;
        const size_t corner[3] = {start % pitch, start / pitch, 0}, zero[3] = {0};
        const size_t region[3] = {odct_shape_row_size(shape, plane), shape->plane_height[plane], 1};
        status = ODCT_CL(error, clEnqueueWriteBufferRect, queue, output->buffer, CL_FALSE, corner,
                         zero, region, pitch, 0, 0, 0, pixels, 0, NULL,
                         odct_timeline_next(&timeline, ODCT_ROW_UPLOAD));
        pixels += region[0] * region[1];
    }
    return odct_timeline_finish(&timeline, status, error);
}

static odct_status decode_to_buffer(const odct_job *job, odct_error *error)
{
    const odct_image *image = &job->work.image;
    uint8_t *pixels = malloc(image->recipe.shape.size);
    if (!pixels)
        return ODCT_NO_MEMORY(error);
    const odct_status decoded =
        odct_decode_on_host(image->file, &image->recipe, job->options.strict, pixels, 0, error);
    const odct_status written = decoded < ODCT_OK ? decoded : write_to_buffer(job, pixels, error);
    free(pixels);
    return written == ODCT_OK ? decoded : written;
}

void odct_job_run_on_host(odct_job *job)
{
    const odct_image *image = &job->work.image;
    const odct_output *output = &job->work.output;
    odct_error error;
    const odct_status status =
        output->buffer ? decode_to_buffer(job, &error)
                       : odct_decode_on_host(image->file, &image->recipe, job->options.strict,
                                             output->pixels, output->pitch, &error);
    job->route = ODCT_ROUTE_HOST;
    odct_job_report(job, status, &error);
}

void odct_job_result(const odct_job *job, odct_result *result)
{
    *result = (odct_result){.status = job->status, .route = job->route, .reason = job->reason};
    if (job->status >= ODCT_OK) {
        result->pixels = job->work.output.pixels;
        result->shape = job->work.image.recipe.shape;
    }
    if (job->status != ODCT_OK)
        snprintf(result->message, sizeof result->message, "%s",
                 job->message ? job->message : "(the message was lost: out of host memory)");
}

void odct_job_clear(odct_job *job)
{
    odct_script_clear(&job->work.image.script);
    free(job->message);
    if (job->owns_pixels)
        free(job->work.output.pixels);
}
