/* 12-bit and lossless files from end to end, with whichever libjpeg-turbo is there. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/model.h"
#include "tests/support/results.h"

static const odct_options deep = {
    .struct_size = sizeof deep, .format = ODCT_FORMAT_AUTO, .deep = 1};

static image_spec slice_spec(uint32_t precision, uint32_t predictor)
{
    return (image_spec){.seed = 1,
                        .width = 61,
                        .height = 45,
                        .quality = 90,
                        .tables = TABLES_OPTIMISED,
                        .precision = precision,
                        .predictor = predictor};
}

static trial crafted_trial(const image_spec *spec, image_file file, const odct_options *options)
{
    return (trial){.spec = *spec,
                   .file = file,
                   .options = *options,
                   .expected = model_decode(file, 1, options)};
}

/* 8-bit DCT files go in the same chunks. */
START_TEST(random_files_and_options)
{
    static image_spec (*const draws[])(uint64_t, uint32_t) = {
        random_lossless_spec, random_12_bit_spec, random_lossless_spec, random_12_bit_spec,
        random_spec};
    trial trials[150];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = draws[i % ODCT_COUNT(draws)](9000 + i, i % 16 ? 50 : 200);
        const odct_options options = random_options(spec.seed, &spec);
        trials[i] = make_trial(&spec, &options);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 1);
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

/* Their samples pass the precision, and restarts fall inside groups of rows. */
START_TEST(differences_that_no_picture_gives)
{
    trial trials[56];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = slice_spec(2 + i % 15, 1 + i % 7);
        spec.seed = i;
        spec.v_sampling[0] = (uint8_t)(1 + i % 4);
        spec.restart_interval = i % 5;
        spec.point_transform = i % 3 ? 0 : spec.precision / 2;
        trials[i] = crafted_trial(&spec, craft_lossless(&spec), &deep);
    }
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

static void draw_extremes(rng *random, int16_t block[64])
{
    for (int k = 0; k < 64; k += (int)rng_between(random, 1, 40))
        block[k] = (int16_t)((int)rng_between(random, 0, 2046) - 1023);
}

START_TEST(blocks_that_no_picture_gives)
{
    trial trials[16];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = photo_spec(i, 40, 24);
        spec.quality = 1;
        const image_file file = craft_jpeg(&spec, draw_extremes);
        file.data[find_marker(file, MARKER_SOF0, 0) + 4] = 12;
        spec.precision = 12;
        odct_options options = deep;
        options.scale_num = i + 1;
        options.scale_denom = 8;
        trials[i] = crafted_trial(&spec, file, &options);
    }
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

static const image_spec kinds[] = {
    {.seed = 1, .width = 61, .height = 45, .quality = 90, .precision = 12},
    {.seed = 2, .width = 61, .height = 45, .quality = 90, .precision = 16, .predictor = 1},
    {.seed = 3, .width = 61, .height = 45, .quality = 90, .precision = 5, .predictor = 6},
};

/* Expects the host to give libjpeg-turbo's outcome if that can, and else to say what is missing. */
static void expect_host(odct_decoder *decoder, image_file file, const char *reason)
{
    const odct_request request = request_for(file, &deep);
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(decoder, &request, &result);
    ck_assert_int_eq(result.route, ODCT_ROUTE_HOST);
    if (reference_can_read(file.data, file.size)) {
        const difference first = reference_check(&request, &result);
        ck_assert_msg(!first.found, "%s", first.text);
    } else {
        ck_assert_int_eq(result.status, ODCT_ERR_UNSUPPORTED);
        EXPECT_TEXT(result.message, "libjpeg-turbo 3");
        EXPECT_TEXT(result.message, reason);
    }
    free(result.pixels);
}

START_TEST(the_host_takes_libjpeg_turbo_3)
{
    const image_file file = make_jpeg(&kinds[_i]);
    expect_host(shared_decoder(WAY_HOST), file, "route");
    free(file.data);
}
END_TEST

START_TEST(damage_is_left_to_the_host)
{
    static const char ones[] = "\xFF\0\xFF\0\xFF\0\xFF\0\xFF\0", spare[32] = {0};
    for (int damage = 0; damage < 4; damage++) {
        image_file file = make_jpeg(&kinds[_i]);
        if (damage == 0)
            file.size -= 40;
        if (damage == 1)
            memcpy(file.data + (file.size -= 40) - 2, "\xFF\xD9", 2);
        if (damage == 2)
            insert_bytes(&file, file.size - 2, spare, sizeof spare);
        if (damage == 3)
            memcpy(file.data + file.size - 60, BYTES(ones));
        expect_host(shared_decoder(WAY_FUSED), file, damage == 0 ? "ends early" : "irregular scan");
        free(file.data);
    }
}
END_TEST

static const image_coding end_codings[] = {CODING_BASELINE, CODING_MULTI_SCAN, CODING_PROGRESSIVE};

/* In its place there may be nothing, half of it, or the zero with which DICOM pads. */
START_TEST(a_missing_end_is_only_a_warning)
{
    image_spec spec = slice_spec(_i % 2 ? 16 : 12, (uint32_t)_i % 2);
    spec.colorspace = ODCT_COLORSPACE_RGB;
    spec.coding = end_codings[_i / 2];
    trial one = make_trial(&spec, &deep);
    one.expected.status = ODCT_WARNING;
    for (int ending = 0; ending < 3; ending++) {
        const image_file cut = {one.file.data, one.file.size - (ending ? 1 : 2)};
        cut.data[one.file.size - 2] = ending == 1 ? 0xFF : 0;
        odct_options options = deep;
        const odct_request request = request_for(cut, &options);
        odct_result result = ODCT_RESULT_INIT;
        odct_decode(shared_decoder(WAY_FUSED), &request, &result);
        const difference first = reference_compare(&one.expected, &result, result.pixels, 0);
        ck_assert_msg(!first.found, "%s", first.text);
        ck_assert_str_eq(result.message, "Premature end of JPEG file");
        ck_assert_uint_eq(result.consumed, cut.size);
        free(result.pixels);
        options.strict = 1;
        expect_refusal(shared_decoder(WAY_FUSED), &request, ODCT_ERR_TRUNCATED, "Premature end");
    }
    free_trials(&one, 1);
}
END_TEST

START_TEST(auto_starts_any_device_if_the_host_cannot)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "auto";
    odct_decoder *decoder = new_decoder(&params);
    trial one = make_trial(&kinds[1], &deep);
    const odct_request request = request_for(one.file, &deep);
    odct_batch *batch = submit_all(decoder, &request, 1);
    const bool has_host = reference_can_read(one.file.data, one.file.size);
    expect_image(batch, 0, &one.expected, NULL, has_host ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE);
    odct_batch_release(batch);
    odct_decoder_destroy(decoder);
    free_trials(&one, 1);
}
END_TEST

/* Its codes are all alike, so a walk that is out of step stays so. */
START_TEST(a_long_flat_scan_needs_no_host)
{
    image_spec spec = slice_spec(16, 1);
    spec.width = spec.height = 1000;
    spec.content = CONTENT_FLAT;
    trial one = crafted_trial(&spec, craft_lossless(&spec), &deep);
    if (reference_can_read(one.file.data, one.file.size)) {
        one.route = ODCT_ROUTE_HOST;
        one.reason = "the scan does not synchronise";
    }
    run_trials(shared_decoder(WAY_FUSED), WAY_FUSED, &one, 1);
    free_trials(&one, 1);
}
END_TEST

START_TEST(a_wrong_band_is_only_a_warning)
{
    trial one = make_trial(&kinds[0], &deep);
    one.file.data[find_marker(one.file, MARKER_SOS, 0) + 8] = 0;
    one.expected.status = ODCT_WARNING;
    const odct_request request = request_for(one.file, &one.options);
    odct_batch *batch = submit_all(shared_decoder(WAY_FUSED), &request, 1);
    expect_image(batch, 0, &one.expected, NULL, ODCT_ROUTE_DEVICE);
    odct_batch_release(batch);
    one.options.strict = 1;
    expect_refusal(shared_decoder(WAY_FUSED), &request, ODCT_ERR_CORRUPT, "Invalid SOS parameters");
    free_trials(&one, 1);
}
END_TEST

static const uint8_t some_table[256];

static const struct {
    uint32_t precision, predictor;
    odct_options options;
    odct_status status;
    const char *words;
} refusals[] = {
    {12, 0, {.deep = 0}, ODCT_ERR_UNSUPPORTED, "option `deep`"},
    {7, 1, {.deep = 0}, ODCT_ERR_UNSUPPORTED, "option `deep`"},
    {12,
     0,
     {.deep = 1, .resize = ODCT_RESIZE_EXACT, .width = 9, .height = 9},
     ODCT_ERR_UNSUPPORTED,
     "resized"},
    {12, 0, {.deep = 1, .format = ODCT_FORMAT_I420}, ODCT_ERR_UNSUPPORTED, "planes"},
    {8, 1, {.format = ODCT_FORMAT_YCBCR_PLANES}, ODCT_ERR_UNSUPPORTED, "own colours"},
    {8, 1, {.scale_num = 1, .scale_denom = 2}, ODCT_ERR_UNSUPPORTED, "scaled"},
    {12, 0, {.deep = 1, .lookup = some_table, .lookup_bits = 8}, ODCT_ERR_ARGUMENT, "needs 4096"},
    {12,
     1,
     {.deep = 1, .lookup = some_table, .lookup_bits = 8, .lookup_length = 4096},
     ODCT_ERR_ARGUMENT,
     "needs 65536"},
    {16, 1, {.deep = 1, .fill = {65536}}, ODCT_ERR_ARGUMENT, "fill"},
};

START_TEST(what_is_refused_still_probes)
{
    const image_spec spec = slice_spec(refusals[_i].precision, refusals[_i].predictor);
    const image_file file = make_jpeg(&spec);
    odct_options options = refusals[_i].options;
    options.struct_size = sizeof options;
    expect_bad_header(file, &options, refusals[_i].status, refusals[_i].words);
    odct_info info = ODCT_INFO_INIT;
    odct_probe(file.data, file.size, &options, &info, NULL);
    ck_assert_uint_eq(info.precision, spec.precision);
    ck_assert_uint_eq(info.predictor, spec.predictor);
    ck_assert_uint_eq(info.shape.size, 0);
    free(file.data);
}
END_TEST

START_TEST(only_8_bits_can_be_encoded)
{
    const image_spec spec = slice_spec(_i ? 8 : 12, 4);
    const image_file file = make_jpeg(&spec);
    odct_encoding encoding = ODCT_ENCODING_INIT;
    odct_request request = request_for(file, _i ? NULL : &deep);
    request.encoding = &encoding;
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_FUSED), &request, &result),
                     _i ? ODCT_OK : ODCT_ERR_UNSUPPORTED);
    free(result.pixels);
    free(file.data);
}
END_TEST

void add_precision_tests(TCase *tests)
{
    tcase_add_test(tests, random_files_and_options);
    tcase_add_test(tests, differences_that_no_picture_gives);
    tcase_add_test(tests, blocks_that_no_picture_gives);
    ADD_TEST_FOR_EACH(tests, the_host_takes_libjpeg_turbo_3, kinds);
    ADD_TEST_FOR_EACH(tests, damage_is_left_to_the_host, kinds);
    tcase_add_loop_test(tests, a_missing_end_is_only_a_warning, 0, 2 * ODCT_COUNT(end_codings));
    tcase_add_test(tests, auto_starts_any_device_if_the_host_cannot);
    tcase_add_test(tests, a_long_flat_scan_needs_no_host);
    tcase_add_test(tests, a_wrong_band_is_only_a_warning);
    ADD_TEST_FOR_EACH(tests, what_is_refused_still_probes, refusals);
    tcase_add_loop_test(tests, only_8_bits_can_be_encoded, 0, 2);
}
