/* The search for the highest quality at which a file fits, on the host and on the device. */
#include "kernels/quality.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tools/diagnostics/encode_case.h"

START_TEST(the_trials_end_every_search)
{
    for (uint32_t highest = 1; highest <= 100; highest++) {
        for (uint32_t best = 0; best <= highest; best++) {
            odct_bisection search = {0, highest, highest};
            for (int trial = 0; trial < ODCT_MAX_TRIALS; trial++)
                search = odct_bisect(search, search.quality <= best);
            ck_assert(search.fitting == best && search.highest == best &&
                      search.quality == ODCT_MAX(best, 1));
        }
    }
}
END_TEST

/* Gives the case the reference's file at this quality, and returns its size. */
static size_t prepare_at(encode_case *one, uint64_t seed, uint32_t quality, way how)
{
    encode_case_draw(one, seed, seed % 8 ? 90 : 300);
    one->to_caller = false;
    one->encoding.quantizers = NULL;
    one->encoding.quantizer_count = 0;
    one->encoding.quality = quality;
    ck_assert(encode_case_prepare(one, queue_of(shared_decoder(how))));
    return one->expected.size;
}

static size_t size_at(uint64_t seed, uint32_t quality)
{
    encode_case one;
    const size_t size = prepare_at(&one, seed, quality, WAY_FUSED);
    encode_case_clear(&one);
    return size;
}

static odct_result search(uint64_t seed, uint32_t highest, size_t max_bytes, way how)
{
    encode_case one;
    prepare_at(&one, seed, 50, how);
    one.encoding.quality = highest;
    one.encoding.max_bytes = max_bytes;
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(how), &one.request, &result);
    encode_case_clear(&one);
    return result;
}

START_TEST(the_file_fits_and_that_of_the_next_quality_does_not)
{
    for (uint64_t seed = 0; seed < 48; seed++) {
        rng random = {seed};
        const uint32_t highest = rng_one_in(&random, 2) ? 0 : rng_between(&random, 1, 100);
        const size_t near = size_at(seed, rng_between(&random, 1, 100)) - seed % 2;
        const size_t max_bytes = seed % 16 ? ODCT_MAX(near, size_at(seed, 1)) : SIZE_MAX;
        const odct_result on_host = search(seed, highest, max_bytes, WAY_HOST);
        const odct_result on_device = search(seed, highest, max_bytes, WAY_FUSED);
        ck_assert_msg(on_host.status == ODCT_OK, "seed %d: %s", (int)seed, on_host.message);
        const uint32_t quality = on_host.quality;
        ck_assert_uint_eq(on_device.quality, quality);
        ck_assert_uint_le(on_host.size, max_bytes);
        ck_assert_uint_le(quality, highest ? highest : 100);
        if (quality < (highest ? highest : 100))
            ck_assert_uint_gt(size_at(seed, quality + 1), max_bytes);

        encode_case one;
        prepare_at(&one, seed, quality, WAY_FUSED);
        difference first = encode_case_check(&one, &on_host, ODCT_ROUTE_HOST);
        if (!first.found)
            first = encode_case_check(&one, &on_device, ODCT_ROUTE_DEVICE);
        ck_assert_msg(!first.found, "%s", first.text);
        encode_case_clear(&one);
        free(on_host.pixels);
        free(on_device.pixels);
    }
}
END_TEST

/* Trials of noise at high qualities outgrow their room on the device. */
START_TEST(a_size_that_cannot_be_met_fails_only_its_own_output)
{
    const way how = _i ? WAY_HOST : WAY_FUSED;
    image_spec spec = photo_spec(1, 200, 120);
    spec.content = CONTENT_NOISE;
    const image_file file = make_jpeg(&spec);
    odct_encoding encodings[] = {
        {.max_bytes = 700}, {.quality = 70, .optimize = 1}, {.max_bytes = 20000, .optimize = 1}};
    odct_request requests[3];
    for (int i = 0; i < 3; i++) {
        encodings[i].struct_size = sizeof *encodings;
        requests[i] = request_for(file, NULL);
        requests[i].source = i ? ODCT_SOURCE_PREVIOUS : ODCT_SOURCE_MEMORY;
        requests[i].encoding = &encodings[i];
    }
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(shared_decoder(how), requests, 3, &batch, &error));
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, 0, &result), ODCT_ERR_LIMIT);
    EXPECT_TEXT(result.message, "even at quality 1");
    EXPECT_TEXT(result.message, "limit of 700 (max_bytes");
    for (size_t i = 1; i < 3; i++) {
        ck_assert_int_eq(odct_batch_result(batch, i, &result), ODCT_OK);
        ck_assert_int_eq(result.route, _i ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE);
        ck_assert_int_eq(result.quality > 0, i == 2);
        encodings[1].quality = i == 2 ? result.quality : 70;
        odct_request plain = request_for(file, NULL);
        plain.encoding = &encodings[1];
        odct_result expected = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_decode(shared_decoder(WAY_HOST), &plain, &expected), ODCT_OK);
        ck_assert_uint_eq(result.size, expected.size);
        expect_bytes(result.pixels, expected.pixels, result.size, "a neighbour's file");
        free(expected.pixels);
    }
    odct_batch_release(batch);

    uint16_t factors[64] = {0};
    encodings[0].quantizers = factors;
    encodings[0].quantizer_count = 1;
    expect_refusal(shared_decoder(how), requests, ODCT_ERR_ARGUMENT, "cannot go with quantizers");
    free(file.data);
}
END_TEST

void add_quality_tests(TCase *tests)
{
    tcase_add_test(tests, the_trials_end_every_search);
    tcase_add_test(tests, the_file_fits_and_that_of_the_next_quality_does_not);
    tcase_add_loop_test(tests, a_size_that_cannot_be_met_fails_only_its_own_output, 0, 2);
}
