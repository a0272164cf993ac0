/* Windows, padding and tables, against the same image without them. */
#include "tests/suites.h"
#include "tests/support/results.h"
#include "tools/diagnostics/reference_steps.h"

#include <stdlib.h>

static uint32_t table[4 * 65536];

static size_t index_of(const odct_shape *shape, uint32_t x, uint32_t y, uint32_t c)
{
    return shape->planes > 1 ? ((size_t)c * shape->height + y) * shape->width + x
                             : ((size_t)y * shape->width + x) * shape->channels + c;
}

/* Cuts the window out of the trial's expected image, which has been mirrored already. */
static void expect_window(trial *one)
{
    const odct_options *options = &one->options;
    const odct_shape whole = one->expected.shape;
    odct_shape *shape = &one->expected.shape;
    shape->width = options->window_width;
    shape->height = options->window_height;
    shape->bits = options->lookup ? options->lookup_bits : whole.bits;
    for (uint32_t i = 0; i < shape->planes; i++) {
        shape->plane_width[i] = shape->width;
        shape->plane_height[i] = shape->height;
    }
    const uint32_t channels = shape->channels * shape->planes, size = shape->bits / 8;
    shape->size = (size_t)shape->width * shape->height * channels * size;
    uint8_t *pixels = filled_memory(shape->size);
    const uint32_t left = options->mirror ? whole.width - shape->width - (uint32_t)options->window_x
                                          : (uint32_t)options->window_x;
    for (uint32_t i = 0; i < shape->size / size; i++) {
        const uint32_t c = i % channels, x = i / channels % shape->width;
        const uint32_t y = i / channels / shape->width, row = y + (uint32_t)options->window_y;
        const void *sample = &options->fill[c]; /* The tests run on little-endian machines. */
        if (left + x < whole.width && row < whole.height) {
            const size_t index = index_of(&whole, left + x, row, c);
            const size_t entry = ODCT_MAX(options->lookup_length, 256) * c +
                                 reference_sample(one->expected.pixels, whole.bits, index);
            sample = options->lookup ? (const uint8_t *)table + entry * size
                                     : one->expected.pixels + index * size;
        }
        memcpy(pixels + index_of(shape, x, y, c) * size, sample, size);
    }
    free(one->expected.pixels);
    one->expected.pixels = pixels;
}

static void draw_side(rng *random, uint32_t size, uint32_t reach, int32_t *start, uint32_t *length)
{
    const uint32_t first = rng_between(random, 0, size - 1 + reach);
    *start = (int32_t)first - (int32_t)reach;
    *length = rng_between(random, first < reach ? reach : first, size - 1 + 2 * reach) - first + 1;
}

static image_spec (*const kinds[])(uint64_t, uint32_t) = {random_spec, random_12_bit_spec,
                                                          random_lossless_spec};

START_TEST(random_windows_and_tables)
{
    rng random = {1};
    for (size_t i = 0; i < ODCT_COUNT(table); i++)
        table[i] = rng_between(&random, 0, UINT32_MAX - 1);
    trial trials[80];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = kinds[_i](7000 + i, 60);
        odct_options options = random_options(spec.seed, &spec);
        if (options.format == ODCT_FORMAT_YCBCR_PLANES || options.resize == ODCT_RESIZE_CENTER)
            options = (odct_options)ODCT_OPTIONS_INIT;
        trials[i] = make_trial(&spec, &options);
        const odct_shape *whole = &trials[i].expected.shape;
        options.pad = i % 3 > 0;
        const uint32_t reach = options.pad ? 9 : 0;
        draw_side(&random, whole->width, i % 10 ? reach : 90 * reach, &options.window_x,
                  &options.window_width);
        draw_side(&random, whole->height, reach, &options.window_y, &options.window_height);
        options.lookup = i % 4 ? table : NULL;
        options.lookup_bits = i % 4 ? 4u << i % 4 : 0;
        if (options.lookup)
            options.lookup_length = spec.predictor || i % 5 == 0 ? 65536
                                    : spec.precision             ? 4096
                                                                 : 0;
        for (uint32_t c = 0; options.pad && c < 4; c++)
            options.fill[c] =
                table[i + c] >> (32 - (options.lookup ? options.lookup_bits : whole->bits));
        trials[i].options = options;
        expect_window(&trials[i]);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 1);
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

START_TEST(a_padded_image_can_be_encoded)
{
    const image_spec spec = photo_spec(1, 40, 24);
    odct_options options = ODCT_OPTIONS_INIT;
    options.mirror = 1;
    trial one = make_trial(&spec, &options);
    one.options.pad = 1;
    one.options.window_x = one.options.window_y = -3;
    one.options.window_width = one.options.window_height = 48;
    expect_window(&one);
    odct_pixels pixels = ODCT_PIXELS_INIT;
    pixels.width = pixels.height = 48;
    pixels.data = one.expected.pixels;
    pixels.size = one.expected.shape.size;
    odct_encoding encoding = ODCT_ENCODING_INIT;
    odct_request requests[2] = {request_for(one.file, &one.options), ODCT_REQUEST_INIT};
    requests[1].source = ODCT_SOURCE_PIXELS;
    requests[1].source_pixels = &pixels;
    odct_result results[2] = {ODCT_RESULT_INIT, ODCT_RESULT_INIT};
    for (int i = 0; i < 2; i++) {
        requests[i].encoding = &encoding;
        ck_assert_int_eq(odct_decode(shared_decoder((way)_i), &requests[i], &results[i]), ODCT_OK);
    }
    ck_assert_int_eq(results[0].route, route_of((way)_i));
    ck_assert_uint_eq(results[0].size, results[1].size);
    ck_assert_mem_eq(results[0].pixels, results[1].pixels, results[0].size);
    free(results[0].pixels);
    free(results[1].pixels);
    free_trials(&one, 1);
}
END_TEST

void add_window_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, random_windows_and_tables, kinds);
    tcase_add_loop_test(tests, a_padded_image_can_be_encoded, 0, WAY_COUNT);
}
