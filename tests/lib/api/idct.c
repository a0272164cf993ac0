/* The public IDCT: against libjpeg-turbo at every size, and by the accuracy test of IEEE 1180. */
#include "sched/decoder.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

#include <math.h>

enum { STRIP_BLOCKS = 601, BLOCK_BYTES = 64 * sizeof(int16_t), GUARD_BYTES = 16 };

static const way ways[] = {WAY_FUSED, WAY_HOST};

/* A grey image that is one block wide decodes to its transformed blocks, one after another. */
typedef struct strip {
    component_blocks blocks;
    reference_image expected;
    odct_idct_params params;
} strip;

static void open_strip(strip *test, uint32_t size)
{
    image_spec spec = photo_spec(size, 8, 8 * STRIP_BLOCKS);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    spec.content = CONTENT_NOISE;
    spec.quality = 70;
    const image_file file = make_jpeg(&spec);
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_GRAY;
    options.scale_num = size;
    options.scale_denom = 8;
    *test = (strip){read_blocks(file, 0), reference_decode(file.data, file.size, &options),
                    ODCT_IDCT_PARAMS_INIT};
    ck_assert_uint_eq(test->expected.shape.size, (size_t)STRIP_BLOCKS * size * size);
    test->params.size = size;
    test->params.quantizer = test->blocks.quantizer;
    free(file.data);
}

static void close_strip(strip *test)
{
    free(test->blocks.terms);
    free(test->expected.pixels);
}

/* Transforms the strip `repeats` times over in one call, in host memory or in buffers. */
static void check_strip(const strip *test, way how, size_t repeats, bool in_buffers)
{
    odct_decoder *decoder = shared_decoder(how);
    const size_t count = repeats * STRIP_BLOCKS, strip_size = test->expected.shape.size;
    const size_t size = repeats * strip_size;
    int16_t *blocks = filled_memory(count * BLOCK_BYTES);
    for (size_t i = 0; i < count; i++)
        memcpy(blocks + 64 * i, test->blocks.terms + 64 * (i % STRIP_BLOCKS), BLOCK_BYTES);
    uint8_t *values;
    odct_error error;
    odct_decoder_take_profile(decoder);
    if (in_buffers) {
        cl_mem in = filled_buffer(decoder, count * BLOCK_BYTES);
        cl_mem out = filled_buffer(decoder, size + GUARD_BYTES);
        cl_command_queue queue = queue_of(decoder);
        /* Not waited for: the IDCT promises to run after it. */
        EXPECT_CL(clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, count * BLOCK_BYTES, blocks, 0, NULL,
                                       NULL));
        EXPECT_OK(odct_idct_cl(decoder, &test->params, in, count, out, &error));
        values = read_buffer(decoder, out);
        EXPECT_CL(clReleaseMemObject(in));
        EXPECT_CL(clReleaseMemObject(out));
    } else {
        values = filled_memory(size + GUARD_BYTES);
        EXPECT_OK(odct_idct(decoder, &test->params, blocks, count, values, &error));
    }
    ck_assert_int_eq(odct_decoder_take_profile(decoder).chunks > 0, how != WAY_HOST);
    for (size_t i = 0; i < repeats; i++)
        expect_bytes(values + i * strip_size, test->expected.pixels, strip_size, "samples");
    expect_filled(values + size, GUARD_BYTES, "after the samples");
    free(values);
    free(blocks);
}

START_TEST(every_size_equals_libjpeg_turbo)
{
    strip test;
    open_strip(&test, (uint32_t)_i);
    const size_t repeats = _i == 3 ? 120 : 1; /* More than one image holds. */
    check_strip(&test, WAY_FUSED, repeats, false);
    check_strip(&test, WAY_FUSED, repeats, true);
    check_strip(&test, WAY_HOST, repeats, false);
    close_strip(&test);
}
END_TEST

START_TEST(residuals_have_no_level_shift_and_nine_bits)
{
    static const int16_t dc[] = {0, 8, -8, 2040, 2048, 4000, -2048, -4000};
    static const int16_t expected[] = {0, 1, -1, 255, 255, 255, -256, -256};
    int16_t blocks[ODCT_COUNT(dc)][64] = {{0}}, values[ODCT_COUNT(dc)][64];
    for (size_t i = 0; i < ODCT_COUNT(dc); i++)
        blocks[i][0] = dc[i];
    odct_idct_params params = ODCT_IDCT_PARAMS_INIT;
    params.residuals = 1;
    odct_error error;
    EXPECT_OK(odct_idct(shared_decoder(ways[_i]), &params, (const int16_t *)blocks, ODCT_COUNT(dc),
                        values, &error));
    for (size_t i = 0; i < 64 * ODCT_COUNT(dc); i++)
        ck_assert_int_eq(values[i / 64][i % 64], expected[i / 64]);
}
END_TEST

START_TEST(a_block_out_of_range_warns_and_spoils_no_other)
{
    enum { WILD = 5 };
    strip test;
    open_strip(&test, 8);
    test.blocks.terms[64 * WILD + 9] = INT16_MAX;
    uint8_t *values = filled_memory(test.expected.shape.size);
    odct_error error;
    ck_assert_int_eq(odct_idct(shared_decoder(ways[_i]), &test.params, test.blocks.terms,
                               STRIP_BLOCKS, values, &error),
                     ODCT_WARNING);
    EXPECT_TEXT(error.message, "exact range");
    memcpy(values + 64 * WILD, test.expected.pixels + 64 * WILD, 64);
    expect_bytes(values, test.expected.pixels, test.expected.shape.size, "the other blocks");
    free(values);

    odct_decoder *decoder = shared_decoder(ways[_i]);
    const size_t size = (size_t)STRIP_BLOCKS * BLOCK_BYTES;
    cl_mem in = filled_buffer(decoder, size), out = filled_buffer(decoder, size);
    EXPECT_CL(clEnqueueWriteBuffer(queue_of(decoder), in, CL_TRUE, 0, size, test.blocks.terms, 0,
                                   NULL, NULL));
    ck_assert_int_eq(odct_idct_cl(decoder, &test.params, in, STRIP_BLOCKS, out, &error),
                     ODCT_WARNING);
    values = read_buffer(decoder, out);
    memcpy(values + 64 * WILD, test.expected.pixels + 64 * WILD, 64);
    expect_bytes(values, test.expected.pixels, test.expected.shape.size, "those in a buffer");
    free(values);
    EXPECT_CL(clReleaseMemObject(in));
    EXPECT_CL(clReleaseMemObject(out));
    close_strip(&test);
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const int16_t block[64] = {0};
    uint8_t values[256];
    odct_error error;
    EXPECT_OK(odct_idct(decoder, NULL, NULL, 0, NULL, &error));
    ck_assert_int_eq(odct_idct(decoder, NULL, NULL, 1, values, &error), ODCT_ERR_ARGUMENT);
    odct_idct_params params = ODCT_IDCT_PARAMS_INIT;
    params.size = 17;
    ck_assert_int_eq(odct_idct(decoder, &params, block, 1, values, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "size 17");
    params.size = 4;
    params.residuals = 1;
    ck_assert_int_eq(odct_idct(decoder, &params, block, 1, values, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "residuals in size 8");

    cl_mem small = filled_buffer(decoder, 63), large = filled_buffer(decoder, BLOCK_BYTES);
    ck_assert_int_eq(odct_idct_cl(decoder, NULL, small, 1, large, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "63 bytes, but its blocks need 128");
    ck_assert_int_eq(odct_idct_cl(decoder, NULL, large, 1, small, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "63 bytes, but the image needs 64");
    EXPECT_CL(clReleaseMemObject(small));
    EXPECT_CL(clReleaseMemObject(large));
}
END_TEST

/* ---- IEEE 1180-1990 -------------------------------------------------------------------------- */

enum { IEEE_BLOCKS = 10000 };

/* The standard's generator, for -low to high. */
static int ieee_random(uint32_t *state, int low, int high)
{
    *state = *state * 1103515245 + 12345;
    return (int)((*state & 0x7FFFFFFE) / (double)0x7FFFFFFF * (low + high + 1)) - low;
}

/* Multiplies by `matrix` along both axes, then rounds and limits to -range..range-1. */
static void exact_transform(const double matrix[64], const int16_t *in, int16_t *out, int range)
{
    double halfway[8][8] = {{0}};
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            for (int k = 0; k < 8; k++)
                halfway[y][x] += matrix[8 * x + k] * in[8 * y + k];
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            double sum = 0;
            for (int k = 0; k < 8; k++)
                sum += matrix[8 * y + k] * halfway[k][x];
            out[8 * y + x] = (int16_t)fmax(-range, fmin(floor(sum + 0.5), range - 1));
        }
    }
}

static void check_errors(const int16_t *actual, const int16_t *exact)
{
    double total = 0, total_square = 0;
    for (size_t place = 0; place < 64; place++) {
        int sum = 0, square = 0, peak = 0;
        for (size_t i = place; i < 64 * (size_t)IEEE_BLOCKS; i += 64) {
            const int error = actual[i] - exact[i];
            sum += error;
            square += error * error;
            peak = ODCT_MAX(peak, abs(error));
        }
        ck_assert_int_le(peak, 1);
        ck_assert_double_le((double)square / IEEE_BLOCKS, 0.06);
        ck_assert_double_le((double)abs(sum) / IEEE_BLOCKS, 0.015);
        total += sum;
        total_square += square;
    }
    ck_assert_double_le(total_square / (64 * IEEE_BLOCKS), 0.02);
    ck_assert_double_le(fabs(total) / (64 * IEEE_BLOCKS), 0.0015);
}

static const struct {
    int low, high, sign;
} ieee_runs[] = {{256, 255, 1},  {5, 5, 1},  {300, 300, 1},
                 {256, 255, -1}, {5, 5, -1}, {300, 300, -1}};

/* Its last demand, zeros for zeros, is in the test of residuals. */
START_TEST(ieee_1180_on_the_device)
{
    double forward[64], inverse[64];
    for (int u = 0; u < 8; u++) {
        for (int x = 0; x < 8; x++) {
            forward[8 * u + x] = sqrt(u ? 0.25 : 0.125) * cos((2 * x + 1) * u * M_PI / 16);
            inverse[8 * x + u] = forward[8 * u + x];
        }
    }
    const size_t size = (size_t)IEEE_BLOCKS * BLOCK_BYTES;
    int16_t *blocks = filled_memory(size), *exact = filled_memory(size);
    int16_t *actual = filled_memory(size);
    uint32_t state = 1;
    for (size_t b = 0; b < IEEE_BLOCKS; b++) {
        int16_t samples[64];
        for (int i = 0; i < 64; i++)
            samples[i] = (int16_t)(ieee_runs[_i].sign *
                                   ieee_random(&state, ieee_runs[_i].low, ieee_runs[_i].high));
        exact_transform(forward, samples, blocks + 64 * b, 2048);
        exact_transform(inverse, blocks + 64 * b, exact + 64 * b, 256);
    }
    odct_idct_params params = ODCT_IDCT_PARAMS_INIT;
    params.residuals = 1;
    odct_error error;
    EXPECT_OK(odct_idct(shared_decoder(WAY_FUSED), &params, blocks, IEEE_BLOCKS, actual, &error));
    check_errors(actual, exact);
    free(actual);
    free(exact);
    free(blocks);
}
END_TEST

/* A decoder with several unreleased batches stops polling, and so answers later. */
START_TEST(a_call_leaves_no_batch_unreleased)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const size_t before = decoder->unreleased;
    const int16_t block[64] = {0};
    uint8_t samples[64];
    odct_error error;
    EXPECT_OK(odct_idct(decoder, NULL, block, 1, samples, &error));
    ck_assert_uint_eq(decoder->unreleased, before);
}
END_TEST

void add_idct_api_tests(TCase *tests)
{
    tcase_add_test(tests, a_call_leaves_no_batch_unreleased);
    tcase_add_loop_test(tests, every_size_equals_libjpeg_turbo, 1, 17);
    ADD_TEST_FOR_EACH(tests, residuals_have_no_level_shift_and_nine_bits, ways);
    ADD_TEST_FOR_EACH(tests, a_block_out_of_range_warns_and_spoils_no_other, ways);
    tcase_add_test(tests, bad_arguments_are_named);
    ADD_TEST_FOR_EACH(tests, ieee_1180_on_the_device, ieee_runs);
}
