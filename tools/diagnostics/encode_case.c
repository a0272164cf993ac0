/* Seeded cases for the encoder. */
#include "encode_case.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "paint.h"

enum { BATCH_CASES = 200, GAP_BYTE = 0xa5 };

void encode_case_plain(encode_case *one, uint64_t seed, uint32_t width, uint32_t height)
{
    *one = (encode_case){.spec = photo_spec(seed, width, height),
                         .options = ODCT_OPTIONS_INIT,
                         .encoding = ODCT_ENCODING_INIT};
}

static void draw_quantizers(encode_case *one, rng *random)
{
    odct_encoding *encoding = &one->encoding;
    if (!rng_one_in(random, 6)) {
        encoding->quality = rng_one_in(random, 8) ? 100 : rng_between(random, 0, 100);
        return;
    }
    encoding->quantizers = one->quantizers[0];
    encoding->quantizer_count = rng_between(random, 1, 4);
    for (uint32_t slot = 0; slot < encoding->quantizer_count; slot++)
        for (uint32_t k = 0, bits = rng_between(random, 1, 13); k < 64; k++)
            one->quantizers[slot][k] =
                (uint16_t)rng_between(random, 1, (1U << rng_between(random, 1, bits)) - 1);
}

static void draw_metadata(encode_case *one, rng *random)
{
    odct_encoding *encoding = &one->encoding;
    for (size_t i = 0; i < sizeof one->metadata; i++)
        one->metadata[i] = (uint8_t)rng_next(random);
    encoding->icc = one->metadata;
    encoding->exif = one->metadata + 25;
    encoding->xmp = one->metadata + 50;
    encoding->comment = one->metadata + 75;
    size_t *const sizes[] = {&encoding->icc_size, &encoding->exif_size, &encoding->xmp_size,
                             &encoding->comment_size};
    for (int i = 0; i < 4; i++)
        *sizes[i] = rng_one_in(random, 4) ? rng_between(random, 1, 125) : 0;
    if (rng_one_in(random, 4)) {
        encoding->density_unit = rng_between(random, 0, 2);
        encoding->x_density = rng_between(random, 1, 65535);
        encoding->y_density = rng_between(random, 1, 600);
    }
}

static uint32_t draw_side(rng *random, uint32_t max_side)
{
    return rng_between(random, 1, rng_one_in(random, 4) && max_side > 17 ? 17 : max_side);
}

void encode_case_draw(encode_case *one, uint64_t seed, uint32_t max_side)
{
    rng random = {seed};
    const uint32_t width = draw_side(&random, max_side);
    encode_case_plain(one, seed, width, draw_side(&random, max_side));
    one->from = rng_one_in(&random, 5) ? CASE_JPEG : (case_source)rng_between(&random, 0, 1);
    one->format = (odct_format)rng_between(&random, 0, ODCT_FORMAT_RGB_PLANAR);
    one->padding = rng_one_in(&random, 2) ? rng_between(&random, 1, 9) : 0;
    one->offset = rng_between(&random, 0, 7);
    one->to_caller = rng_one_in(&random, 4);
    if (one->from == CASE_JPEG) {
        one->spec.orientation = rng_between(&random, 0, 8);
        one->spec.colorspace =
            one->format == ODCT_FORMAT_CMYK ? ODCT_COLORSPACE_YCCK : ODCT_COLORSPACE_YCBCR;
        one->options = random_options(seed, &one->spec);
        one->options.format = one->format;
    } else if (rng_one_in(&random, 2)) {
        one->spec.content = (image_content)rng_between(&random, CONTENT_NOISE, CONTENT_SCREENSHOT);
    }

    odct_encoding *encoding = &one->encoding;
    encoding->subsampling = (odct_subsampling)rng_between(&random, 0, ODCT_SUBSAMPLING_411);
    encoding->progressive = rng_one_in(&random, 3);
    encoding->optimize = rng_one_in(&random, 2);
    if (rng_one_in(&random, 6))
        encoding->restart_rows = rng_between(&random, 1, 5);
    else if (rng_one_in(&random, 5))
        encoding->restart_interval = rng_between(&random, 1, 1U << rng_between(&random, 1, 9));
    draw_quantizers(one, &random);
    draw_metadata(one, &random);
}

/* The memory ends with the last pixel, so that a read beyond it shows. */
static bool paint_pixels(encode_case *one)
{
    static const uint8_t channel_counts[] = {3, 3, 4, 4, 1, 4, 1};
    const uint32_t channels = channel_counts[one->format];
    const uint32_t rows = one->spec.height * (one->format == ODCT_FORMAT_RGB_PLANAR ? 3 : 1);
    const size_t pitch = (size_t)one->spec.width * channels + one->padding;
    if (!one->source.data) {
        one->source.size = one->offset + rows * pitch - one->padding;
        one->source.data = malloc(one->source.size);
        if (!one->source.data)
            return false;
        memset(one->source.data, GAP_BYTE, one->source.size);
        for (uint32_t y = 0; y < rows; y++)
            paint_row(&one->spec, y, channels, one->source.data + one->offset + y * pitch);
    }
    one->pixels = (odct_pixels){.struct_size = sizeof one->pixels,
                                .format = one->format,
                                .width = one->spec.width,
                                .height = one->spec.height,
                                .pitch = one->padding ? pitch : 0,
                                .data = one->source.data + one->offset,
                                .size = one->source.size - one->offset};
    one->expected = reference_encode(&one->pixels, &one->encoding);
    one->request.source = ODCT_SOURCE_PIXELS;
    one->request.source_pixels = &one->pixels;
    return true;
}

static bool move_to_buffer(encode_case *one, cl_command_queue queue)
{
    cl_context context;
    if (clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) !=
        CL_SUCCESS)
        return false;
    one->pixels.data = NULL;
    one->pixels.offset = one->offset;
    one->pixels.buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                        one->source.size, one->source.data, NULL);
    return one->pixels.buffer != NULL;
}

static bool generate_file(encode_case *one)
{
    one->source = generate_jpeg(&one->spec);
    if (!one->source.data)
        return false;
    reference_image decoded = reference_decode(one->source.data, one->source.size, &one->options);
    if (decoded.pixels)
        one->expected = reference_encode_image(&decoded, &one->encoding);
    free(decoded.pixels);
    one->request.data = one->source.data;
    one->request.size = one->source.size;
    one->request.options = &one->options;
    return true;
}

bool encode_case_prepare(encode_case *one, cl_command_queue queue)
{
    one->request = (odct_request){.struct_size = sizeof one->request, .encoding = &one->encoding};
    if (!(one->from == CASE_JPEG ? generate_file(one) : paint_pixels(one)) || !one->expected.data)
        return false;
    if (one->to_caller) {
        one->request.capacity = one->expected.size;
        one->request.pixels = malloc(one->expected.size);
        if (!one->request.pixels)
            return false;
    }
    return one->from != CASE_BUFFER_PIXELS || move_to_buffer(one, queue);
}

void encode_case_clear(encode_case *one)
{
    if (one->pixels.buffer)
        clReleaseMemObject(one->pixels.buffer);
    free(one->source.data);
    free(one->expected.data);
    free(one->request.pixels);
}

static difference blame(const encode_case *one, const char *problem, const char *detail)
{
    const odct_encoding *encoding = &one->encoding;
    difference found = {.found = 1};
    snprintf(found.text, sizeof found.text,
             "%.600s%s (seed %" PRIu64 ", %ux%u, source %d, format %d, content %d, quality %u, "
             "%u tables, subsampling %d, restarts %u/%u, optimize %d, progressive %d)",
             problem, detail, one->spec.seed, one->spec.width, one->spec.height, (int)one->from,
             (int)one->format, (int)one->spec.content, encoding->quality, encoding->quantizer_count,
             (int)encoding->subsampling, encoding->restart_rows, encoding->restart_interval,
             encoding->optimize, encoding->progressive);
    return found;
}

difference encode_case_check(const encode_case *one, const odct_result *result, odct_route route)
{
    const difference first = reference_compare_file(one->expected, result);
    if (first.found)
        return blame(one, first.text, "");
    if (one->to_caller && result->pixels != one->request.pixels)
        return blame(one, "the file is not in the caller's memory", "");
    if (route != ODCT_ROUTE_AUTO && result->route != route)
        return blame(one, "it took another route: ", result->reason);
    return first;
}

static difference run_prepared(odct_decoder *decoder, const encode_case *cases, size_t count,
                               odct_route route)
{
    odct_request *requests = calloc(count, sizeof *requests);
    if (!requests)
        return blame(cases, "out of memory", "");
    for (size_t i = 0; i < count; i++)
        requests[i] = cases[i].request;
    odct_batch *batch;
    odct_error error;
    difference first = {0};
    if (odct_submit(decoder, requests, count, &batch, &error) != ODCT_OK)
        first = blame(cases, error.message, "");
    for (size_t i = 0; i < count && !first.found; i++) {
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        first = encode_case_check(&cases[i], &result, route);
    }
    odct_batch_release(batch);
    free(requests);
    return first;
}

difference encode_cases_run(odct_decoder *decoder, encode_case *cases, size_t count,
                            odct_route route)
{
    cl_command_queue queue = NULL;
    difference first = {0};
    for (size_t i = 0; i < count && !first.found; i++) {
        odct_error error;
        if (cases[i].from == CASE_BUFFER_PIXELS && odct_decoder_queue(decoder, &queue, &error) < 0)
            first = blame(&cases[i], error.message, "");
        else if (!encode_case_prepare(&cases[i], queue))
            first = blame(&cases[i], "the case could not be made", "");
    }
    if (!first.found && count > 0)
        first = run_prepared(decoder, cases, count, route);
    for (size_t i = 0; i < count; i++)
        encode_case_clear(&cases[i]);
    return first;
}

difference encode_cases_run_drawn(odct_decoder *decoder, uint64_t seed, size_t count,
                                  uint32_t max_side, odct_route route)
{
    encode_case *cases = calloc(BATCH_CASES, sizeof *cases);
    if (!cases)
        return (difference){1, "out of memory"};
    difference first = {0};
    for (size_t done = 0; done < count && !first.found; done += BATCH_CASES) {
        const size_t size = count - done < BATCH_CASES ? count - done : BATCH_CASES;
        for (size_t i = 0; i < size; i++)
            encode_case_draw(&cases[i], seed + done + i, max_side);
        first = encode_cases_run(decoder, cases, size, route);
    }
    free(cases);
    return first;
}
