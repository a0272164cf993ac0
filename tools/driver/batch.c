/* Turns jobs into requests, and results into outcomes. The command sees a JPEG file only in
 * prepare(). */
#include "batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "bitmap.h"
#include "tools/text.h"

/* A share is sized by an average, and should seldom take a second round trip to a device. */
enum { PORTION_BYTES = 2 * SHARE_BYTES };

/* Returns false with a message. */
static bool suits_format(const file_format *format, const odct_info *info, odct_error *error)
{
    const odct_shape *shape = &info->shape;
    if (info->components == 2 && !(format->colors & 1U << ODCT_FORMAT_TWO_CHANNEL))
        return cli_refuse(error, "%s cannot hold the file's 2 components; give --format npy or raw",
                          format->name);
    if (shape->width > format->max_side || shape->height > format->max_side)
        return cli_refuse(error,
                          "%" PRIu32 "x%" PRIu32 " is too large for %s, which holds %" PRIu32
                          " pixels a side",
                          shape->width, shape->height, format->name, format->max_side);
    return true;
}

/* Whether a lossless transform has nothing to offer but a smaller file. */
static bool only_optimizes(const odct_encoding *encoding, const odct_options *options,
                           const odct_info *info)
{
    return !info->geometry.changes && !encoding->restart_rows && encoding->keep == ODCT_KEEP_ALL &&
           (options->format == ODCT_FORMAT_COEFFICIENTS || info->components == 1) &&
           (!encoding->progressive || info->process == ODCT_PROCESS_PROGRESSIVE);
}

/* The library prepares the requests of one file in turn, on one thread. */
static odct_status prepare(odct_request *request, odct_options *options, const odct_info *info,
                           odct_error *error)
{
    product *made = request->context;
    job *next = made->owner;
    const task *asked = next->asked;
    next->stored_pixels = (uint64_t)info->width * info->height;
    if (!next->is_bitmap)
        next->precision = info->precision;
    next->size = request->size;
    if (asked->is_lossless) {
        next->bytes = request->size;
        next->must_shrink = next->replacing && only_optimizes(&asked->encoding, options, info);
        return ODCT_OK;
    }
    /* This is how the library reckons them, for its portions. */
    const size_t shrinking = !request->encoding                         ? 1
                             : request->encoding->type == ODCT_FILE_PNG ? 2
                                                                        : 4;
    next->bytes += info->shape.size / shrinking + info->icc_size + info->exif_size;
    if (!asked->format && info->process == ODCT_PROCESS_LOSSLESS) {
        /* It is only being checked, and has but one scale and its own colours. */
        options->scale_denom = options->scale_num;
        options->format =
            info->colorspace == ODCT_COLORSPACE_CMYK ? ODCT_FORMAT_CMYK : ODCT_FORMAT_AUTO;
    }
    if (!asked->format || info->shape.size == 0) /* Without a size, the library says why. */
        return ODCT_OK;
    if (!suits_format(asked->format, info, error))
        return ODCT_ERR_UNSUPPORTED;
    /* Pillow lets the IDCT scale only as far as both sides of the box allow. So a free side is
     * brought down to where it just does not bind. */
    if (options->resize == ODCT_RESIZE_THUMBNAIL && options->width == FREE_SIDE)
        options->width = info->shape.width + 1;
    if (options->resize == ODCT_RESIZE_THUMBNAIL && options->height == FREE_SIDE)
        options->height = info->shape.height + 1;
    options->srgb |= made->needs_srgb;
    return ODCT_OK;
}

/* Standard input is taken from where it stands, and is left at its end as by reading. */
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
    } else if (next->file.data) {
        request.data = next->file.data;
        request.size = next->file.size;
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

/* Appends a request for each product that is not skipped, and returns the new count. */
static size_t add_requests(job *next, odct_request *requests, size_t first)
{
    const task *asked = next->asked;
    size_t count = first;
    for (product *made = next->products; made < next->products + next->product_count; made++) {
        if (made->is_skipped)
            continue;
        odct_request request = {.struct_size = sizeof request, .source = ODCT_SOURCE_PREVIOUS};
        if (count == first)
            request = source_of(next);
        if (asked->format && asked->format->is_encoded)
            request.encoding = made->carried.struct_size ? &made->carried : &asked->encoding;
        request.options = &made->wanted->options;
        request.prepare = prepare;
        request.context = made;
        made->request = count;
        requests[count++] = request;
    }
    return count;
}

/* Fails the job if its input has a problem, or `code` is an errno value. */
static void check_read(job *next, int code)
{
    odct_error error;
    if (!cli_check_read(&next->input, code, next->asked->settings.params.max_file_size, &error))
        job_fail(next, cli_format("%s", error.message));
}

void batch_submit(batch *own)
{
    const size_t first = own->started;
    const bool has_bitmaps = own->jobs[first]->is_bitmap;
    odct_request *requests =
        cli_need(calloc(own->count * own->jobs[first]->product_count, sizeof *requests));
    odct_batch_release(own->submitted);
    own->submitted = NULL;
    size_t pending = 0;
    for (uint64_t loaded = 0; own->started < own->count && loaded < SHARE_BYTES; own->started++) {
        job *next = own->jobs[own->started];
        if (next->outcome == JOB_PENDING)
            check_read(next, next->input.error);
        if (next->outcome == JOB_PENDING && has_bitmaps)
            bitmap_load(next, own->decoder);
        if (next->outcome == JOB_PENDING)
            pending = add_requests(next, requests, pending);
        loaded += next->bytes;
    }

    const uint64_t taken = own->jobs[own->started - 1]->number + 1;
    const odct_batch_params params = {
        .struct_size = sizeof params,
        .to_come = own->known_jobs > taken ? (uint32_t)(own->known_jobs - taken) : 0,
        .portion_size = has_bitmaps ? 0 : PORTION_BYTES};
    odct_error error;
    const bool is_refused =
        pending > 0 && odct_submit_with(own->decoder, requests, pending, &params, &own->submitted,
                                        &error) != ODCT_OK;
    free(requests);
    own->ready = has_bitmaps ? odct_batch_next_portion(own->submitted) : 0;
    for (size_t i = first; (is_refused || has_bitmaps) && i < own->started; i++) {
        bitmap_unload(own->jobs[i]);
        if (is_refused && own->jobs[i]->outcome == JOB_PENDING)
            job_fail(own->jobs[i], cli_format("%s", error.message));
    }
}

bool batch_result(batch *own, product *made, odct_result *result)
{
    job *done = made->owner;
    while (made->request >= own->ready)
        own->ready = odct_batch_next_portion(own->submitted);
    odct_batch_result(own->submitted, made->request, result);
    if (result->error_number == 0) {
        done->route = result->route;
        done->reason = result->reason;
    }
    made->shape = result->shape;
    made->quality = result->quality;
    done->is_not_jpeg = result->status == ODCT_ERR_NOT_JPEG;
    made->size = result->size;
    if (result->error_number != 0 && result->status != ODCT_ERR_FILE)
        check_read(done, result->error_number);
    else if (result->status < ODCT_OK)
        job_fail(done, cli_format("%s", result->message));
    else if (result->status == ODCT_WARNING)
        job_warn(done, result->message);
    return result->status >= ODCT_OK;
}
