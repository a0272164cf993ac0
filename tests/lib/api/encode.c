/* Whole files against libjpeg-turbo's encoder, with pictures that reach each of its rules. */
#include "jpeg/header.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tools/diagnostics/encode_case.h"

enum { PLAIN, OPTIMIZED, PROGRESSIVE, CODINGS };

static void expect_none(difference first)
{
    ck_assert_msg(!first.found, "%s", first.text);
}

static void expect_on_device(encode_case *cases, size_t count)
{
    expect_none(encode_cases_run(shared_decoder(WAY_FUSED), cases, count, ODCT_ROUTE_DEVICE));
}

static encode_case *new_cases(size_t count)
{
    return filled_memory(count * sizeof(encode_case));
}

static void start_case(encode_case *one, int coding, image_content content, uint32_t width,
                       uint32_t height)
{
    encode_case_plain(one, width + 100 * height, width, height);
    one->spec.content = content;
    one->encoding.optimize = coding == OPTIMIZED;
    one->encoding.progressive = coding == PROGRESSIVE;
}

START_TEST(random_cases_on_the_device)
{
    expect_none(
        encode_cases_run_drawn(shared_decoder(WAY_FUSED), 1 << 20, 150, 150, ODCT_ROUTE_DEVICE));
}
END_TEST

START_TEST(random_cases_on_the_host)
{
    expect_none(
        encode_cases_run_drawn(shared_decoder(WAY_HOST), 2 << 20, 400, 90, ODCT_ROUTE_HOST));
}
END_TEST

START_TEST(only_files_take_the_hybrid_route)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        encode_case one;
        encode_case_draw(&one, seed, 60);
        const odct_route route = one.from == CASE_JPEG ? ODCT_ROUTE_HYBRID : ODCT_ROUTE_HOST;
        expect_none(encode_cases_run(shared_decoder(WAY_HYBRID), &one, 1, route));
    }
}
END_TEST

/* Every way in which an image can end within its last MCU. */
START_TEST(every_tiny_size)
{
    const uint32_t wide = _i == ODCT_SUBSAMPLING_411 ? 33 : 17, count = wide * 17;
    encode_case *cases = new_cases(count);
    for (uint32_t i = 0; i < count; i++) {
        start_case(&cases[i], i % 7 ? PLAIN : PROGRESSIVE, CONTENT_NOISE, 1 + i % wide,
                   1 + i / wide);
        cases[i].encoding.subsampling = (odct_subsampling)_i;
    }
    expect_on_device(cases, count);
    free(cases);
}
END_TEST

START_TEST(noise_at_quality_100_gets_more_room)
{
    encode_case one;
    start_case(&one, _i, CONTENT_NOISE, 320, 200);
    one.encoding.quality = 100;
    one.encoding.subsampling = ODCT_SUBSAMPLING_444;
    odct_decoder_take_profile(shared_decoder(WAY_FUSED));
    expect_on_device(&one, 1);
    ck_assert_uint_eq(odct_decoder_take_profile(shared_decoder(WAY_FUSED)).chunks, 2);
}
END_TEST

/* Each block is black and white in the signs of one basis function, or of its negative. */
START_TEST(the_largest_terms)
{
    enum { WIDTH = 128, HEIGHT = 64 };
    encode_case one;
    start_case(&one, _i, CONTENT_FLAT, WIDTH, HEIGHT);
    one.format = ODCT_FORMAT_GRAY;
    one.encoding.quality = 100;
    one.source = (image_file){filled_memory((size_t)WIDTH * HEIGHT), (size_t)WIDTH * HEIGHT};
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
        const uint32_t x = i % WIDTH, y = i / WIDTH;
        const uint32_t across = ((2 * (x % 8) + 1) * (x / 16) + 8) / 16;
        const uint32_t down = ((2 * (y % 8) + 1) * (y / 8) + 8) / 16;
        one.source.data[i] = (across + down + x / 8) % 2 ? 255 : 0;
    }
    expect_on_device(&one, 1);
}
END_TEST

START_TEST(runs_end_after_32767_blocks)
{
    encode_case one;
    start_case(&one, PROGRESSIVE, CONTENT_FLAT, 2048, 1100);
    one.format = ODCT_FORMAT_GRAY;
    expect_on_device(&one, 1);
}
END_TEST

/* With a few large terms in each block and no others, refinements hold only correction bits. */
START_TEST(runs_end_after_937_corrections)
{
    encode_case cases[4];
    for (uint32_t i = 0; i < ODCT_COUNT(cases); i++) {
        encode_case *one = &cases[i];
        start_case(one, PROGRESSIVE, CONTENT_NOISE, 400, 300 + i);
        one->format = ODCT_FORMAT_GRAY;
        for (uint32_t k = 0; k < 64; k++)
            one->quantizers[0][k] = k % (30 - 9 * i) == 0 ? 1 : 8191;
        one->encoding.quantizers = one->quantizers[0];
        one->encoding.quantizer_count = 1;
        one->encoding.restart_interval = i % 2 * 700;
        /* All blocks are the same one, except for a few. */
        one->source.size = (size_t)one->spec.width * one->spec.height;
        one->source.data = filled_memory(one->source.size);
        for (size_t at = 0; at < one->source.size; at++) {
            rng random = {at % 40000 < 8 ? at : at % 8 + at / 400 % 8 * 8 + 64 * (uint64_t)i};
            one->source.data[at] = (uint8_t)rng_next(&random);
        }
    }
    expect_on_device(cases, ODCT_COUNT(cases));
}
END_TEST

START_TEST(codes_are_cut_to_16_bits)
{
    encode_case one;
    start_case(&one, OPTIMIZED, CONTENT_PHOTO, 1000, 700);
    one.encoding.quality = 98;
    ck_assert(encode_case_prepare(&one, NULL));
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(WAY_FUSED), &one.request, &result);
    expect_none(encode_case_check(&one, &result, ODCT_ROUTE_DEVICE));
    odct_header header;
    odct_error error;
    EXPECT_OK(
        odct_header_read((odct_bytes){result.pixels, result.size}, NULL, true, &header, &error));
    ck_assert_uint_gt(header.tables.huffman[1][0][15], 1);
    free(result.pixels);
    encode_case_clear(&one);
}
END_TEST

/* Nine rows of the wide one are more MCUs than an interval can have. */
START_TEST(the_longest_sides)
{
    encode_case cases[2];
    start_case(&cases[0], _i, CONTENT_SCREENSHOT, 65500, 9);
    start_case(&cases[1], _i, CONTENT_SCREENSHOT, 1, 65500);
    cases[0].encoding.restart_rows = cases[1].encoding.restart_rows = 9;
    expect_on_device(cases, ODCT_COUNT(cases));
}
END_TEST

START_TEST(the_largest_metadata)
{
    enum { ICC_SIZE = 2 * 65519 + 1 };
    static const char label[6] = "Exif";
    uint8_t *bytes = memcpy(filled_memory(ICC_SIZE), label, sizeof label);
    for (size_t i = sizeof label; i < ICC_SIZE; i++)
        bytes[i] = (uint8_t)(i % 251);
    encode_case one;
    start_case(&one, PLAIN, CONTENT_PHOTO, 9, 9);
    one.encoding.icc = one.encoding.exif = one.encoding.xmp = one.encoding.comment = bytes;
    one.encoding.icc_size = ICC_SIZE;
    one.encoding.exif_size = one.encoding.comment_size = 65533;
    one.encoding.xmp_size = 65504;
    expect_none(encode_cases_run(shared_decoder(_i ? WAY_HOST : WAY_FUSED), &one, 1,
                                 _i ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE));
    free(bytes);
}
END_TEST

/* The noise fits with the usual room, but not with the most. */
START_TEST(what_does_not_fit_goes_to_the_host)
{
    odct_decoder_params params = params_for(WAY_FUSED);
    params.device_memory = ODCT_MIB;
    odct_decoder *decoder;
    odct_error error;
    EXPECT_OK(
        odct_decoder_create_cl(&params, queue_of(shared_decoder(WAY_FUSED)), &decoder, &error));
    static const struct {
        image_content content;
        uint32_t side, chunks;
        odct_route route;
    } trials[] = {{CONTENT_PHOTO, 256, 1, ODCT_ROUTE_DEVICE},
                  {CONTENT_NOISE, 256, 1, ODCT_ROUTE_HOST},
                  {CONTENT_PHOTO, 512, 0, ODCT_ROUTE_HOST}};
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        encode_case one;
        start_case(&one, PLAIN, trials[i].content, trials[i].side, trials[i].side);
        one.from = CASE_BUFFER_PIXELS;
        one.encoding.quality = 100;
        expect_none(encode_cases_run(decoder, &one, 1, trials[i].route));
        ck_assert_uint_eq(odct_decoder_take_profile(decoder).chunks, trials[i].chunks);
    }
    odct_decoder_destroy(decoder);
}
END_TEST

void add_encode_tests(TCase *tests)
{
    tcase_add_test(tests, random_cases_on_the_device);
    tcase_add_test(tests, random_cases_on_the_host);
    tcase_add_test(tests, only_files_take_the_hybrid_route);
    tcase_add_loop_test(tests, every_tiny_size, ODCT_SUBSAMPLING_444, ODCT_SUBSAMPLING_411 + 1);
    tcase_add_loop_test(tests, noise_at_quality_100_gets_more_room, 0, CODINGS);
    tcase_add_loop_test(tests, the_largest_terms, 0, CODINGS);
    tcase_add_test(tests, runs_end_after_32767_blocks);
    tcase_add_test(tests, runs_end_after_937_corrections);
    tcase_add_test(tests, codes_are_cut_to_16_bits);
    tcase_add_loop_test(tests, the_longest_sides, 0, CODINGS);
    tcase_add_loop_test(tests, the_largest_metadata, 0, 2);
    tcase_add_test(tests, what_does_not_fit_goes_to_the_host);
}
