/* No two routes write the same PNG file, so these are read back. */
#include "selftest_png.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <png.h>
#include <zlib.h>

#include "support.h"
#include "tools/text.h"
#include "util/numbers.h"

enum { SIGNATURE_SIZE = 8, CHUNK_OVERHEAD = 12 };

typedef struct reading {
    const odct_result *file, *pixels;
    uint32_t precision;
    size_t position;
    uint8_t *row;
    char *problem;
} reading;

static size_t row_size_of(const odct_shape *shape)
{
    return shape->size / shape->height;
}

/* libpng would pass over bytes that follow the stream. */
static char *check_stream(const odct_result *file)
{
    const size_t wanted = (row_size_of(&file->shape) + 1) * file->shape.height;
    uint8_t *stream = cli_need(malloc(file->size + wanted));
    size_t size = 0, at = SIGNATURE_SIZE;
    while (at + CHUNK_OVERHEAD <= file->size) {
        const uint8_t *chunk = file->pixels + at;
        const size_t length = png_get_uint_32(chunk);
        at += CHUNK_OVERHEAD + length;
        if (at <= file->size && memcmp(chunk + 4, "IDAT", 4) == 0) {
            memcpy(stream + size, chunk + 8, length);
            size += length;
        }
    }
    z_stream z = {.next_in = stream,
                  .avail_in = (uInt)size,
                  .next_out = stream + file->size,
                  .avail_out = (uInt)wanted};
    const int code = inflateInit(&z) == Z_OK ? inflate(&z, Z_FINISH) : Z_MEM_ERROR;
    inflateEnd(&z);
    free(stream);
    if (code != Z_STREAM_END)
        return cli_format("zlib refuses the stream: %s", zError(code));
    return at == file->size && z.avail_in == 0 && z.avail_out == 0
               ? NULL
               : cli_format("the file or its stream has the wrong length");
}

static void object(png_structp png, png_const_charp message)
{
    ((reading *)png_get_error_ptr(png))->problem = cli_format("reading it back: %s", message);
    png_longjmp(png, 1);
}

static void take_bytes(png_structp png, png_bytep bytes, size_t size)
{
    reading *state = png_get_io_ptr(png);
    if (size > state->file->size - state->position)
        png_error(png, "it ends early");
    memcpy(bytes, state->file->pixels + state->position, size);
    state->position += size;
}

/* Sample `i` of a row, in PNG's order and range. */
static uint32_t expected_sample(const reading *state, size_t y, size_t i)
{
    const odct_shape *shape = &state->pixels->shape;
    const size_t channels = (size_t)shape->channels * shape->planes;
    const size_t pixel = y * shape->width + i / channels;
    const bool is_bgr = shape->format == ODCT_FORMAT_BGR || shape->format == ODCT_FORMAT_BGRA;
    const size_t c = is_bgr && i % channels < 3 ? 2 - i % channels : i % channels;
    const size_t index =
        shape->planes > 1 ? c * shape->width * shape->height + pixel : pixel * channels + c;
    uint16_t sample = state->pixels->pixels[index];
    if (shape->bits > 8)
        memcpy(&sample, state->pixels->pixels + 2 * index, sizeof sample);
    const uint32_t used = ODCT_MIN(sample, (1u << state->precision) - 1);
    uint32_t full = 0;
    for (uint32_t bit = 0; bit < shape->bits; bit++)
        full = 2 * full + (used >> (state->precision - 1 - bit % state->precision) & 1);
    return full;
}

static void compare_rows(png_structp png, png_infop info, const reading *state)
{
    if (setjmp(png_jmpbuf(png)))
        return;
    const odct_shape *shape = &state->pixels->shape;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    png_color_8p stated = &(png_color_8){.gray = (png_byte)shape->bits};
    png_get_sBIT(png, info, &stated);
    if (png_get_image_width(png, info) != shape->width ||
        png_get_image_height(png, info) != shape->height ||
        png_get_bit_depth(png, info) != shape->bits ||
        png_get_rowbytes(png, info) != row_size_of(shape) ||
        ODCT_MAX(stated->gray, stated->red) != state->precision)
        png_error(png, "it has another shape or precision");
    for (size_t y = 0; y < shape->height; y++) {
        png_read_row(png, state->row, NULL);
        for (size_t i = 0; i < row_size_of(shape) * 8 / shape->bits; i++)
            if ((shape->bits > 8 ? png_get_uint_16(state->row + 2 * i) : state->row[i]) !=
                expected_sample(state, y, i))
                png_error(png, "it has other pixels");
    }
    png_read_end(png, NULL);
}

static char *read_back(const odct_result *file, const odct_result *pixels, uint32_t precision)
{
    reading state = {file, pixels, precision, .row = cli_need(malloc(row_size_of(&pixels->shape)))};
    png_structp png =
        cli_need(png_create_read_struct(PNG_LIBPNG_VER_STRING, &state, object, object));
    png_infop info = cli_need(png_create_info_struct(png));
    png_set_read_fn(png, &state, take_bytes);
    compare_rows(png, info, &state);
    png_destroy_read_struct(&png, &info, NULL);
    free(state.row);
    return state.problem ? state.problem : check_stream(file);
}

char *check_png_request(odct_decoder *decoder, const odct_request *request, odct_route route,
                        uint32_t precision, odct_result *kept)
{
    odct_request plain = *request;
    plain.encoding = NULL;
    odct_result file = ODCT_RESULT_INIT, pixels = ODCT_RESULT_INIT;
    odct_decode(decoder, request, &file);
    odct_decode(decoder, &plain, &pixels);
    char *problem;
    if (file.status != ODCT_OK || pixels.status != ODCT_OK)
        problem = cli_format("%s", file.status != ODCT_OK ? file.message : pixels.message);
    else if (file.route != route)
        problem = cli_format("it left its route: %s", file.reason);
    else
        problem = read_back(&file, &pixels, precision);
    free(pixels.pixels);
    if (kept)
        *kept = file;
    else
        free(file.pixels);
    return problem;
}

/* Only the device route is sure to take deep files. */
static image_spec draw_spec(uint32_t index, uint32_t side, odct_route route)
{
    rng random = {index};
    image_spec spec = photo_spec(index, index ? rng_between(&random, 1, side) : side,
                                 index ? rng_between(&random, 1, side / 2) : side * 2 / 3);
    spec.content = (image_content)(index % 4);
    if (index % 5 == 2 && route == ODCT_ROUTE_DEVICE)
        spec.precision = 12;
    if (index % 5 == 4 && route == ODCT_ROUTE_DEVICE) {
        spec.precision = index % 2 ? 16 : rng_between(&random, 2, 15);
        spec.predictor = spec.h_sampling[0] = spec.v_sampling[0] = 1;
        spec.colorspace =
            index % 7 == ODCT_FORMAT_GRAY ? ODCT_COLORSPACE_GRAY : ODCT_COLORSPACE_RGB;
    }
    return spec;
}

char *check_png(odct_decoder *decoder, odct_route route, uint32_t count, uint32_t side)
{
    static const odct_format formats[] = {ODCT_FORMAT_RGB,       ODCT_FORMAT_BGR,  ODCT_FORMAT_RGBA,
                                          ODCT_FORMAT_BGRA,      ODCT_FORMAT_GRAY, ODCT_FORMAT_RGB,
                                          ODCT_FORMAT_RGB_PLANAR};
    char *located = NULL;
    for (uint32_t i = 0; i < count && !located; i++) {
        const image_spec spec = draw_spec(i, side, route);
        const image_file file = need_jpeg(&spec);
        const odct_options options = {sizeof options, formats[i % ODCT_COUNT(formats)], .deep = 1,
                                      .mirror = i % 3 == 1};
        const odct_encoding encoding = {sizeof encoding, .type = ODCT_FILE_PNG};
        const odct_request request = {sizeof request, file.data, file.size, &options,
                                      .encoding = &encoding};
        char *problem = check_png_request(decoder, &request, route, spec_precision(&spec), NULL);
        located = problem ? cli_format("%s: %s", describe_spec(&spec).text, problem) : NULL;
        free(problem);
        free(file.data);
    }
    return located;
}
