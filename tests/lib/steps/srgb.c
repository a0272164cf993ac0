/* The conversion to sRGB, against Little CMS. With OCTODCT_TEST_ALL_COLORS set, the first test
 * takes all 2^24 colours of each RGB profile, and a million for the others. */
#include "kernels/srgb.h"
#include "icc/cache.h"
#include "icc/locks.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/profiled.h"
#include "tests/support/results.h"
#include "tools/diagnostics/selftest_srgb.h"

static const odct_options to_srgb = {.struct_size = sizeof to_srgb, .srgb = 1};

static image_file profiled_photo(profile_kind kind)
{
    image_file file = photo_for(kind);
    const image_file profile = generate_profile(kind);
    insert_profile(&file, profile);
    free(profile.data);
    return file;
}

static void expect_on_route(way how, image_file file, const odct_options *options,
                            const uint8_t *expected, odct_route route, const char *reason)
{
    const odct_request request = request_for(file, options);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_msg(odct_decode(shared_decoder(how), &request, &result) == ODCT_OK, "%s",
                  result.message);
    ck_assert_str_eq(result.reason, reason);
    ck_assert_int_eq(result.route, route);
    expect_bytes(result.pixels, expected, result.shape.size, "the converted pixels");
    free(result.pixels);
}

static void expect_every_way(image_file file, const odct_options *options, const uint8_t *expected)
{
    for (way how = 0; how < WAY_COUNT; how++)
        expect_on_route(how, file, options, expected, route_of(how), "");
}

START_TEST(colors_equal_little_cms)
{
    const profile_kind kind = (profile_kind)_i;
    const uint32_t whole = profile_format(kind) == ODCT_FORMAT_RGB ? 4096 : 1000;
    const uint32_t side = getenv("OCTODCT_TEST_ALL_COLORS") ? whole : 201;
    char *problem =
        check_profile(shared_decoder(WAY_FUSED), kind, side,
                      kind == PROFILE_BLACK_PAPER ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE);
    if (!problem)
        problem = check_profile(shared_decoder(WAY_HOST), kind, side, ODCT_ROUTE_HOST);
    ck_assert_msg(!problem, "%s", problem);
}
END_TEST

START_TEST(each_kind_of_profile_gets_its_method)
{
    static const uint32_t methods[] = {
        [PROFILE_DISPLAY_P3] = ODCT_SRGB_BY_MATRIX,     [PROFILE_ADOBE_RGB] = ODCT_SRGB_BY_MATRIX,
        [PROFILE_ROMM_RGB] = ODCT_SRGB_BY_MATRIX,       [PROFILE_SRGB] = ODCT_SRGB_BY_MATRIX,
        [PROFILE_SRGB_PRIMARIES] = ODCT_SRGB_BY_MATRIX, [PROFILE_GRAY] = ODCT_SRGB_BY_CURVES,
        [PROFILE_RAISED_BLACK] = ODCT_SRGB_BY_RGB_GRID, [PROFILE_RGB_TABLE] = ODCT_SRGB_BY_RGB_GRID,
        [PROFILE_UNEVEN_TABLE] = ODCT_SRGB_BY_RGB_GRID, [PROFILE_CMYK] = ODCT_SRGB_BY_CMYK_GRID};
    const image_file profile = generate_profile((profile_kind)_i);
    odct_icc *icc = odct_icc_find(profile.data, profile.size);
    ck_assert_int_eq(icc->state, ODCT_ICC_HAS_TABLES);
    ck_assert_uint_eq(icc->tables.method, methods[_i]);
    ck_assert_int_eq(icc->tables.changes_nothing, _i == PROFILE_SRGB);
    odct_icc_release(icc);
    free(profile.data);
}
END_TEST

/* A stored profile has its primaries rounded too coarsely for that, so this one stays in memory. */
START_TEST(a_matrix_that_little_cms_drops_leaves_curves)
{
    const image_file stored = generate_profile(PROFILE_SRGB_PRIMARIES);
    cmsHPROFILE from = cmsCreate_sRGBProfile(), to = cmsCreate_sRGBProfile();
    cmsToneCurve *curve = cmsBuildGamma(NULL, 1.8);
    ck_assert(cmsWriteTag(from, cmsSigRedTRCTag, curve));
    cmsHTRANSFORM transform =
        cmsCreateTransform(from, TYPE_RGBA_8, to, TYPE_RGBA_8, INTENT_PERCEPTUAL, 0);
    odct_srgb_tables tables;
    const odct_status status =
        odct_build_tables(odct_lcms_enter(), stored.data, stored.size, transform, &tables);
    odct_lcms_leave();
    ck_assert(status == ODCT_OK && tables.method == ODCT_SRGB_BY_CURVES && !tables.changes_nothing);
    uint8_t color[4] = {100, 150, 200};
    cmsDoTransform(transform, color, color, 1);
    ck_assert_uint_eq(odct_by_curves(tables.bytes, 200 << 16 | 150 << 8 | 100),
                      color[2] << 16 | color[1] << 8 | color[0]);
    free(tables.bytes);
    cmsDeleteTransform(transform);
    cmsFreeToneCurve(curve);
    cmsCloseProfile(to);
    cmsCloseProfile(from);
    free(stored.data);
}
END_TEST

static const profile_kind usual_kinds[] = {PROFILE_DISPLAY_P3, PROFILE_GRAY, PROFILE_CMYK};

/* The letters are the channels in memory. Y is libjpeg-turbo's grey. */
static const struct {
    odct_format format;
    const char *channels;
} formats[] = {{ODCT_FORMAT_RGB, "RGB"},   {ODCT_FORMAT_BGR, "BGR"},
               {ODCT_FORMAT_RGBA, "RGBA"}, {ODCT_FORMAT_BGRA, "BGRA"},
               {ODCT_FORMAT_ARGB, "ARGB"}, {ODCT_FORMAT_ABGR, "ABGR"},
               {ODCT_FORMAT_GRAY, "Y"},    {ODCT_FORMAT_RGB_PLANAR, "RGB"}};

START_TEST(files_are_converted_to_every_format)
{
    enum { COUNT = 67 * 45 };
    const image_file file = profiled_photo(usual_kinds[_i]);
    uint8_t *rgb = expected_srgb(file, to_srgb, usual_kinds[_i]), expected[4 * COUNT];
    for (size_t f = 0; f < ODCT_COUNT(formats); f++) {
        odct_options options = to_srgb;
        options.format = formats[f].format;
        const size_t channels = strlen(formats[f].channels);
        for (size_t i = 0; i < COUNT; i++) {
            const uint8_t *from = rgb + 3 * i;
            const uint8_t all[] = {
                from[0], from[1], from[2], 255,
                (uint8_t)((19595 * from[0] + 38470 * from[1] + 7471 * from[2] + 32768) >> 16)};
            for (size_t c = 0; c < channels; c++)
                expected[options.format == ODCT_FORMAT_RGB_PLANAR ? c * COUNT + i
                                                                  : i * channels + c] =
                    all[strcspn("RGBAY", (char[]){formats[f].channels[c], 0})];
        }
        expect_every_way(file, &options, expected);
    }
    free(rgb);
    free(file.data);
}
END_TEST

START_TEST(a_thumbnail_is_converted_after_its_resize)
{
    const image_file file = profiled_photo(usual_kinds[_i]);
    odct_options options = to_srgb;
    options.resize = ODCT_RESIZE_THUMBNAIL;
    options.width = options.height = 13;
    options.mirror = 1;
    uint8_t *expected = expected_srgb(file, options, usual_kinds[_i]);
    expect_every_way(file, &options, expected);
    free(expected);
    free(file.data);
}
END_TEST

START_TEST(the_step_runs_at_its_place_in_a_list)
{
    const image_file file = profiled_photo(usual_kinds[_i]);
    const odct_step steps[] = {
        {ODCT_STEP_RESIZE, .as.resize = {.mode = ODCT_RESIZE_EXACT, .width = 50, .height = 31}},
        {ODCT_STEP_TURN, .as.turn = ODCT_TURN_90},
        {ODCT_STEP_CROP, .as.crop = {.x = 3, .y = 5, .width = 22, .height = 40}},
        {.kind = ODCT_STEP_SRGB},
        {.kind = ODCT_STEP_SRGB},
        {.kind = ODCT_STEP_INVERT}};
    odct_options options = {.struct_size = sizeof options, .steps = steps, .step_count = 3};
    uint8_t *expected = expected_srgb(file, options, usual_kinds[_i]);
    for (size_t i = 0; i < (size_t)3 * 22 * 40; i++)
        expected[i] ^= 255;
    options.step_count = ODCT_COUNT(steps);
    expect_every_way(file, &options, expected);
    free(expected);
    free(file.data);
}
END_TEST

START_TEST(other_steps_see_the_format_that_was_asked_for)
{
    const image_file file = profiled_photo(PROFILE_CMYK);
    uint8_t *expected = expected_srgb(file, to_srgb, PROFILE_CMYK);
    for (size_t i = 0; i < (size_t)3 * 67 * 45; i++)
        expected[i] ^= 255;
    const odct_step steps[] = {{.kind = ODCT_STEP_INVERT}, {.kind = ODCT_STEP_SRGB}};
    const odct_options options = {.struct_size = sizeof options, .steps = steps, .step_count = 2};
    expect_every_way(file, &options, expected);
    free(expected);
    free(file.data);
}
END_TEST

START_TEST(cmyk_becomes_rgb_with_or_without_a_profile)
{
    const image_file with = profiled_photo(PROFILE_CMYK), without = photo_for(PROFILE_CMYK);
    odct_options options = to_srgb;
    options.format = ODCT_FORMAT_CMYK;
    uint8_t *expected = expected_srgb(with, to_srgb, PROFILE_CMYK);
    expect_every_way(with, &options, expected);
    const odct_result plain = run_on_host(without, NULL, NULL, ODCT_OK);
    expect_every_way(without, &options, plain.pixels);
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    EXPECT_OK(odct_probe(with.data, with.size, &options, &info, &error));
    ck_assert_int_eq(info.shape.format, ODCT_FORMAT_RGB);
    ck_assert_uint_eq(info.geometry.changes, ODCT_CHANGE_SRGB);
    free(plain.pixels);
    free(expected);
    free(with.data);
    free(without.data);
}
END_TEST

START_TEST(an_unmatched_profile_goes_to_the_host)
{
    const image_file file = profiled_photo(PROFILE_BLACK_PAPER);
    uint8_t *expected = expected_srgb(file, to_srgb, PROFILE_BLACK_PAPER);
    expect_on_route(WAY_FUSED, file, &to_srgb, expected, ODCT_ROUTE_HOST,
                    "a colour profile that the kernels cannot match");
    free(expected);
    free(file.data);
}
END_TEST

START_TEST(a_bad_profile_gives_a_warning_and_the_plain_picture)
{
    static const char *const words[] = {"is broken", "is incomplete", "another kind", "is broken"};
    const profile_kind kind = _i == 3 ? PROFILE_CMYK : PROFILE_DISPLAY_P3;
    image_file file = photo_for(kind), profile = generate_profile(_i == 2 ? PROFILE_GRAY : kind);
    const odct_result plain = run_on_host(file, NULL, NULL, ODCT_OK);
    if (_i == 1)
        profile.size--;
    else if (_i != 2)
        memset(profile.data + 132, 7, profile.size - 132);
    insert_profile(&file, profile);
    odct_options options = to_srgb;
    const odct_request request = request_for(file, &options);
    for (way how = 0; how < WAY_COUNT; how++) {
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_decode(shared_decoder(how), &request, &result), ODCT_WARNING);
        EXPECT_TEXT(result.message, words[_i]);
        ck_assert_int_eq(result.route, route_of(how));
        expect_bytes(result.pixels, plain.pixels, plain.size, "the unconverted pixels");
        free(result.pixels);
    }
    odct_info info = ODCT_INFO_INIT;
    ck_assert_int_eq(odct_probe(file.data, file.size, &options, &info, NULL), ODCT_WARNING);
    expect_every_way(file, NULL, plain.pixels);
    options.strict = 1;
    expect_bad_header(file, &options, ODCT_ERR_CORRUPT, words[_i]);
    free(plain.pixels);
    free(profile.data);
    free(file.data);
}
END_TEST

/* The bytes of the header's ID, which Little CMS does not check, make a profile another one. */
static void set_id(image_file profile, uint32_t id)
{
    memcpy(profile.data + 84, &id, sizeof id);
}

START_TEST(the_cache_shares_profiles_and_forgets_the_oldest)
{
    const image_file profile = generate_profile(PROFILE_GRAY);
    odct_icc *first = odct_icc_find(profile.data, profile.size);
    ck_assert_ptr_eq(odct_icc_find(profile.data, profile.size), first);
    odct_icc_release(first);
    for (uint32_t id = 1; id <= ODCT_ICC_CACHE_COUNT; id++) {
        ck_assert_uint_eq(first->users, 2);
        set_id(profile, id);
        odct_icc_release(odct_icc_find(profile.data, profile.size));
    }
    ck_assert_uint_eq(first->users, 1);
    odct_icc_release(first);
    free(profile.data);
}
END_TEST

START_TEST(beyond_the_limit_of_tables_the_host_converts)
{
    image_file file = photo_for(PROFILE_ADOBE_RGB), profile = generate_profile(PROFILE_ADOBE_RGB);
    set_id(profile, UINT32_MAX);
    insert_profile(&file, profile);
    uint8_t *expected = expected_srgb(file, to_srgb, PROFILE_ADOBE_RGB);
    const size_t usual = odct_icc_tables_limit;
    odct_icc_tables_limit = 0;
    expect_on_route(WAY_FUSED, file, &to_srgb, expected, ODCT_ROUTE_HOST,
                    "too many distinct colour profiles at once");
    odct_icc_tables_limit = usual;
    expect_every_way(file, &to_srgb, expected);
    free(expected);
    free(profile.data);
    free(file.data);
}
END_TEST

START_TEST(a_batch_mixes_profiles_and_uploads_each_once)
{
    enum { KINDS = PROFILE_BLACK_PAPER, COUNT = 8 * KINDS };
    image_file files[KINDS];
    uint8_t *expected[KINDS];
    odct_request requests[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        if (i < KINDS) {
            files[i] = profiled_photo((profile_kind)i);
            expected[i] = expected_srgb(files[i], to_srgb, (profile_kind)i);
        }
        requests[i] = request_for(files[i % KINDS], &to_srgb);
    }
    const odct_decoder_params params = params_for(WAY_FUSED);
    odct_decoder *decoder = new_decoder(&params);
    odct_decoder_set_profiling(decoder, true);
    odct_batch *batch = submit_all(decoder, requests, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_result(batch, i, &result), ODCT_OK);
        ck_assert_int_eq(result.route, ODCT_ROUTE_DEVICE);
        expect_bytes(result.pixels, expected[i % KINDS], result.size, "the converted pixels");
    }
    odct_batch_release(batch);
    /* The tables of all the kinds together have 1.2 MB. */
    const odct_profile counts = odct_decoder_take_profile(decoder);
    ck_assert_uint_gt(counts.uploaded, 1200000);
    ck_assert_uint_lt(counts.uploaded, 1000000 + 1300000 * counts.chunks);
    odct_decoder_destroy(decoder);
    for (size_t i = 0; i < KINDS; i++) {
        free(expected[i]);
        free(files[i].data);
    }
}
END_TEST

START_TEST(deep_samples_and_planes_are_refused)
{
    static const uint16_t table[3 * 256];
    const image_file file = profiled_photo(PROFILE_DISPLAY_P3);
    const odct_step steps[] = {{ODCT_STEP_LOOKUP, .as.lookup = {table, 16, 0}},
                               {.kind = ODCT_STEP_SRGB}};
    odct_options options = {.struct_size = sizeof options, .steps = steps, .step_count = 2};
    expect_bad_header(file, &options, ODCT_ERR_UNSUPPORTED, "sRGB takes samples of 8 bits");
    options = to_srgb;
    options.format = ODCT_FORMAT_I420;
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, "YCbCr planes take");
    free(file.data);
}
END_TEST

void add_srgb_tests(TCase *tests)
{
    tcase_add_loop_test(tests, colors_equal_little_cms, 0, PROFILE_KINDS);
    tcase_add_loop_test(tests, each_kind_of_profile_gets_its_method, 0, PROFILE_BLACK_PAPER);
    tcase_add_test(tests, a_matrix_that_little_cms_drops_leaves_curves);
    ADD_TEST_FOR_EACH(tests, files_are_converted_to_every_format, usual_kinds);
    ADD_TEST_FOR_EACH(tests, a_thumbnail_is_converted_after_its_resize, usual_kinds);
    ADD_TEST_FOR_EACH(tests, the_step_runs_at_its_place_in_a_list, usual_kinds);
    tcase_add_test(tests, other_steps_see_the_format_that_was_asked_for);
    tcase_add_test(tests, cmyk_becomes_rgb_with_or_without_a_profile);
    tcase_add_test(tests, an_unmatched_profile_goes_to_the_host);
    tcase_add_loop_test(tests, a_bad_profile_gives_a_warning_and_the_plain_picture, 0, 4);
    tcase_add_test(tests, the_cache_shares_profiles_and_forgets_the_oldest);
    tcase_add_test(tests, beyond_the_limit_of_tables_the_host_converts);
    tcase_add_test(tests, a_batch_mixes_profiles_and_uploads_each_once);
    tcase_add_test(tests, deep_samples_and_planes_are_refused);
}
