/* Turns jobs into requests, and results into outcomes. The command sees a JPEG file only in
 * prepare(). */
#include "batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "carry_png.h"
#include "read_pixels.h"
#include "tools/text.h"
#include "turn.h"

static odct_status lack_memory(odct_error *error)
{
    snprintf(error->message, sizeof error->message, "out of host memory");
    return ODCT_ERR_MEMORY;
}

/* A thread of the library must not wait for room. A file is then read a second time, and a stream,
 * which cannot be, is kept. */
static odct_status put_off(job *next, const odct_request *file, odct_error *error)
{
    if (next->input.is_stream && !next->copy.data) {
        next->copy = (cli_file){malloc(file->size), file->size, file->size};
        if (!next->copy.data)
            return lack_memory(error);
        memcpy(next->copy.data, file->data, file->size);
    }
    next->is_put_off = true;
    return ODCT_ERR_LIMIT;
}

static bool fits_format(job *next, uint32_t width, uint32_t height)
{
    const file_format *format = next->shared->asked->format;
    if (!format || (width <= format->max_side && height <= format->max_side))
        return true;
    job_fail(next, cli_format("%" PRIu32 "x%" PRIu32 " is too large for %s, which holds %" PRIu32
                              " pixels a side",
                              width, height, format->name, format->max_side));
    return false;
}

/* The library prepares the requests of one file in turn, on one thread. */
static odct_status prepare(odct_request *request, odct_options *options, const odct_info *info,
                           odct_error *error)
{
    product *made = request->context;
    job *next = made->owner;
    const task *asked = next->shared->asked;
    if (!asked->format && info->process == ODCT_PROCESS_LOSSLESS) {
        /* It is only being checked, and has but one scale and its own colours. */
        options->scale_denom = options->scale_num;
        options->format =
            info->colorspace == ODCT_COLORSPACE_CMYK ? ODCT_FORMAT_CMYK : ODCT_FORMAT_AUTO;
    }
    if (info->shape.size == 0) /* The library goes on to say why. */
        return ODCT_OK;
    if (info->components == 2 && asked->format &&
        !(asked->format->colors & 1U << ODCT_FORMAT_TWO_CHANNEL)) {
        snprintf(error->message, sizeof error->message,
                 "%s cannot hold the file's 2 components; give --format npy or raw",
                 asked->format->name);
        return ODCT_ERR_UNSUPPORTED;
    }
    if (next->is_put_off || !fits_format(next, info->shape.width, info->shape.height))
        return ODCT_ERR_LIMIT;

    next->stored_pixels = (uint64_t)info->width * info->height;
    next->precision = info->precision;
    /* A JPEG file seldom has over a quarter of the size of its pixels. */
    made->need =
        (uint64_t)info->shape.size / (request->encoding ? 4 : 1) + info->icc_size + info->exif_size;
    const uint32_t orientation = orientation_after(options, info->orientation);
    if (!request->encoding && asked->encoding.keep == ODCT_KEEP_NONE && orientation != 1) {
        made->turn = orientation;
        made->need += info->shape.size;
    }
    next->need = 0;
    for (size_t i = 0; i < next->product_count; i++)
        next->need += next->products[i].need;
    if (!queue_adjust(next->shared->line, next))
        return put_off(next, request, error);
    if (asked->keeps_cmyk && info->components == 4)
        options->format = ODCT_FORMAT_CMYK;
    if (request->encoding || !asked->format || !asked->format->has_metadata)
        return ODCT_OK;
    made->carried = asked->encoding;
    /* What else is wrong with the file, the library goes on to say. */
    const odct_status status = odct_read_metadata(request->data, request->size, options,
                                                  &made->carried, &made->storage, error);
    return status == ODCT_ERR_MEMORY ? status : ODCT_OK;
}

/* Gives the job the encoding for its pixels, and turns them if that may not say how to show them.
 * Returns false with a message. */
static bool carry_metadata(job *next, const cli_file *file, odct_error *error)
{
    const odct_encoding *asked = &next->shared->asked->encoding;
    product *made = next->products;
    odct_pixels *pixels = &next->pixels;
    uint32_t orientation = 1;
    made->carried = *asked;
    if (reader_of(file) == read_png && !carry_png_metadata(file, pixels->format, &made->carried,
                                                           &made->storage, &orientation, error))
        return false;
    if (asked->keep != ODCT_KEEP_NONE || orientation == 1)
        return true;
    void *stored = (void *)pixels->data;
    pixels->data = turn_upright(stored, pixels->size, orientation, &pixels->width, &pixels->height);
    free(stored);
    lack_memory(error);
    return pixels->data;
}

/* Returns false with a message, or with none if the job has been failed or put off. */
static bool unpack_pixels(job *next, const cli_file *file, odct_error *error)
{
    pixels_reader *read = reader_of(file);
    odct_pixels *pixels = &next->pixels;
    *pixels = (odct_pixels)ODCT_PIXELS_INIT;
    snprintf(error->message, sizeof error->message, "not a PNG or PNM file");
    if (!read || !read(file, pixels, NULL, error) ||
        !fits_format(next, pixels->width, pixels->height))
        return false;
    const uint64_t limit = next->shared->asked->settings.params.max_pixels;
    next->stored_pixels = (uint64_t)pixels->width * pixels->height;
    if (next->stored_pixels > limit) {
        snprintf(error->message, sizeof error->message,
                 "%" PRIu64 " pixels are more than the limit of %" PRIu64 " (--max-pixels)",
                 next->stored_pixels, limit);
        return false;
    }
    next->need = pixels->size;
    next->is_put_off = !queue_adjust(next->shared->line, next);
    if (next->is_put_off)
        return false;
    uint8_t *data = malloc(pixels->size);
    pixels->data = data;
    lack_memory(error);
    return data && read(file, pixels, data, error) && carry_metadata(next, file, error);
}

static void load_pixels(job *next)
{
    const uint64_t limit = next->shared->asked->settings.params.max_file_size;
    odct_error error;
    const bool is_loaded =
        (next->copy.data || cli_read(&next->input, limit, &next->copy, &error)) &&
        unpack_pixels(next, &next->copy, &error);
    if (!is_loaded && !next->is_put_off && next->outcome == JOB_PENDING)
        job_fail(next, cli_format("%s", error.message));
    if (!next->input.is_stream) {
        free(next->copy.data);
        next->copy = (cli_file){0};
    }
}

/* Standard input is taken from where it stands, and is left at its end as reading would leave it.
 */
static uint64_t consume_standard_input(void)
{
    const off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    lseek(STDIN_FILENO, 0, SEEK_END);
    return position > 0 ? (uint64_t)position : 0;
}

static odct_request source_of(const job *next)
{
    const cli_input *input = &next->input;
    odct_request request = ODCT_REQUEST_INIT;
    if (next->pixels.data) {
        request.source = ODCT_SOURCE_PIXELS;
        request.source_pixels = &next->pixels;
    } else if (next->copy.data) {
        request.data = next->copy.data;
        request.size = next->copy.size;
    } else if (cli_is_dash(input->path)) {
        request.source = ODCT_SOURCE_DESCRIPTOR;
        request.descriptor = STDIN_FILENO;
        request.position = consume_standard_input();
        request.size = SIZE_MAX;
    } else {
        request.source = ODCT_SOURCE_PATH;
        request.path = cli_holder(input);
        request.position = input->offset;
        request.size = (size_t)input->size;
    }
    return request;
}

/* One for each product that is not skipped. Returns how many. */
static size_t make_requests(job *next, odct_request *requests)
{
    const task *asked = next->shared->asked;
    size_t count = 0;
    for (size_t i = 0; i < next->product_count; i++) {
        if (next->products[i].is_skipped)
            continue;
        odct_request request = {.struct_size = sizeof request, .source = ODCT_SOURCE_PREVIOUS};
        if (count == 0)
            request = source_of(next);
        if (asked->format && asked->format->is_encoded)
            request.encoding = asked->reads_pixels ? &next->products[i].carried : &asked->encoding;
        if (!asked->reads_pixels) {
            request.options = &asked->variants[i].options;
            request.prepare = prepare;
            request.context = &next->products[i];
        }
        requests[count++] = request;
    }
    return count;
}

static void fail_if_unread(job *next, int code)
{
    const uint64_t limit = next->shared->asked->settings.params.max_file_size;
    odct_error error;
    if (cli_read_failure(&next->input, code, limit, &error))
        job_fail(next, cli_format("%s", error.message));
}

void batch_submit(batch *started, const batch_setting *shared, job **jobs, size_t count)
{
    odct_request *requests =
        cli_need(calloc(count * shared->asked->variant_count, sizeof *requests));
    size_t pending = 0;
    *started = (batch){.jobs = jobs, .count = count};
    for (size_t i = 0; i < count; i++) {
        job *next = jobs[i];
        next->shared = shared;
        started->first_request[i] = pending;
        if (next->outcome == JOB_PENDING)
            fail_if_unread(next, next->input.error);
        if (next->outcome == JOB_PENDING && shared->asked->reads_pixels)
            load_pixels(next);
        if (next->is_put_off) /* The later ones are submitted again with it. */
            break;
        if (next->outcome == JOB_PENDING)
            pending += make_requests(next, requests + pending);
    }

    const uint64_t taken = jobs[count - 1]->number + 1;
    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.to_come = shared->known_jobs > taken ? (uint32_t)(shared->known_jobs - taken) : 0;
    odct_error error;
    const bool is_refused =
        pending > 0 && odct_submit_with(shared->decoder, requests, pending, &params,
                                        &started->submitted, &error) != ODCT_OK;
    free(requests);
    for (size_t i = 0; is_refused && i < count; i++) {
        if (jobs[i]->outcome == JOB_PENDING)
            job_fail(jobs[i], cli_format("%s", error.message));
    }
}

uint64_t batch_wait(batch *started)
{
    if (started->submitted)
        odct_batch_wait(started->submitted);
    uint64_t bytes = 0;
    for (size_t i = 0; i < started->count; i++)
        bytes += started->jobs[i]->reserved;
    return bytes;
}

static void turn_result(product *made, odct_result *result)
{
    odct_shape *shape = &result->shape;
    result->pixels = made->storage =
        turn_upright(result->pixels, shape->size, made->turn, &shape->width, &shape->height);
    shape->plane_width[0] = shape->width;
    shape->plane_height[0] = shape->height;
    if (!result->pixels) {
        result->status = ODCT_ERR_MEMORY;
        snprintf(result->message, sizeof result->message, "out of host memory");
    }
}

bool batch_result(batch *decoded, size_t index, product *made, odct_result *result)
{
    job *done = made->owner;
    odct_batch_result(decoded->submitted, decoded->first_request[index]++, result);
    if (result->status == ODCT_ERR_FILE) {
        job_fail(done, cli_format("%s", result->message));
        return false;
    }
    if (result->error_number != 0) {
        fail_if_unread(done, result->error_number);
        return false;
    }

    if (made->turn && result->status >= ODCT_OK)
        turn_result(made, result);
    done->route = result->route;
    done->reason = result->reason;
    made->shape = result->shape;
    if (result->status < ODCT_OK)
        job_fail(done, cli_format("%s", result->message));
    else if (result->status == ODCT_WARNING && !done->message)
        done->message = cli_format("%s", result->message);
    return result->status >= ODCT_OK;
}

void batch_release(batch *decoded, size_t done)
{
    odct_batch_release(decoded->submitted);
    for (size_t i = done; i < decoded->count; i++) {
        decoded->jobs[i]->is_put_off = false;
        decoded->jobs[i]->reserved = 0;
        job_unload(decoded->jobs[i]);
    }
}
