/* Lossless transforms against the program jpegtran, on every route. */
#include "jpeg/markers.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* One run of jpegtran, in our terms. */
typedef struct transform {
    odct_turn turn;
    odct_crop_step crop; /* Without a width, there is none. */
    bool gray, trim;
    odct_encoding encoding;
} transform;

/* Gives no data if jpegtran refuses. It is told to do so where a partial MCU would be left. */
static image_file run_jpegtran(image_file file, const transform *how)
{
    static const char *const turns[] = {[ODCT_TURN_NONE] = "",
                                        [ODCT_TURN_MIRROR] = "-flip horizontal",
                                        [ODCT_TURN_180] = "-rotate 180",
                                        [ODCT_TURN_BOTTOM_UP] = "-flip vertical",
                                        [ODCT_TURN_TRANSPOSE] = "-transpose",
                                        [ODCT_TURN_90] = "-rotate 90",
                                        [ODCT_TURN_TRANSVERSE] = "-transverse",
                                        [ODCT_TURN_270] = "-rotate 270"};
    const odct_encoding *encoding = &how->encoding;
    char crop[64] = "", flags[256];
    if (how->crop.width)
        snprintf(crop, sizeof crop, "-crop %ux%u+%d+%d", how->crop.width, how->crop.height,
                 how->crop.x, how->crop.y);
    snprintf(
        flags, sizeof flags, "jpegtran -copy none %s %s %s %s %s %s -restart %u%s",
        turns[how->turn], crop, how->gray ? "-grayscale" : "", how->trim ? "-trim" : "-perfect",
        encoding->optimize ? "-optimize" : "", encoding->progressive ? "-progressive" : "",
        encoding->restart_rows + encoding->restart_interval, encoding->restart_rows ? "" : "B");
    char *arguments[24], *rest = NULL;
    for (size_t i = 0; (arguments[i] = strtok_r(i ? NULL : flags, " ", &rest));)
        i++;

    const path in = scratch_path("in.jpg"), out = scratch_path("out.jpg");
    write_file(in.text, file.data, file.size);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, in.text, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status;
    ck_assert_msg(!posix_spawnp(&child, "jpegtran", &actions, NULL, arguments, environ),
                  "this test needs jpegtran");
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    image_file made = {0};
    if (WEXITSTATUS(status) != 1) /* 2 stands for a warning. */
        made.data = (uint8_t *)read_file(out.text, &made.size);
    return made;
}

/* The file from its first segment that is not metadata. */
static odct_bytes after_metadata(const uint8_t *data, size_t size)
{
    odct_bytes rest = {data + 2, size - 2}, before = rest;
    for (odct_marker marker; odct_next_marker(&rest, &marker) && marker.code >= ODCT_APP0;)
        before = rest;
    return before;
}

static odct_result run_options(way route, image_file file, const odct_options *options,
                               const odct_encoding *encoding)
{
    odct_request request = request_for(file, options);
    request.encoding = encoding;
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(route), &request, &result);
    return result;
}

static odct_result run_ours(way route, image_file file, const transform *how)
{
    const odct_step steps[] = {{ODCT_STEP_TURN, .as.turn = how->turn},
                               {ODCT_STEP_CROP, .as.crop = how->crop}};
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = how->gray ? ODCT_FORMAT_GRAY_COEFFICIENTS : ODCT_FORMAT_COEFFICIENTS;
    options.steps = steps;
    options.step_count = how->crop.width ? 2 : 1;
    options.trim = how->trim;
    return run_options(route, file, &options, &how->encoding);
}

/* Frees the result's file. */
static void expect_file(odct_result result, image_file expected, odct_route route, const char *what)
{
    ck_assert_msg(result.status >= ODCT_OK, "%s: %s", what, result.message);
    ck_assert_msg(result.route == route, "%s: route %d (%s)", what, result.route, result.reason);
    const odct_bytes ours = after_metadata(result.pixels, result.size);
    const odct_bytes theirs = after_metadata(expected.data, expected.size);
    expect_bytes(ours.data, theirs.data, ODCT_MIN(ours.size, theirs.size), what);
    ck_assert_msg(ours.size == theirs.size, "%s: the sizes differ", what);

    odct_info our_info = ODCT_INFO_INIT, their_info = ODCT_INFO_INIT;
    odct_options any = ODCT_OPTIONS_INIT;
    any.format = ODCT_FORMAT_COEFFICIENTS;
    ck_assert_int_eq(odct_probe(result.pixels, result.size, &any, &our_info, NULL), ODCT_OK);
    ck_assert_int_eq(odct_probe(expected.data, expected.size, &any, &their_info, NULL), ODCT_OK);
    ck_assert_int_eq(our_info.colorspace, their_info.colorspace);
    ck_assert_uint_eq(result.shape.width, their_info.width);
    ck_assert_uint_eq(result.shape.height, their_info.height);
    free(result.pixels);
}

static const way routes[] = {WAY_FUSED, WAY_HYBRID, WAY_HOST};

/* Returns whether jpegtran made a file. `highest` is the route of the device's decoder. */
static bool expect_as_jpegtran(image_file file, const transform *how, odct_route highest,
                               const char *what)
{
    const image_file expected = run_jpegtran(file, how);
    for (odct_route i = 0; i < ODCT_COUNT(routes); i++) {
        const odct_result result = run_ours(routes[i], file, how);
        if (expected.data)
            expect_file(result, expected, ODCT_MAX(ODCT_ROUTE_DEVICE + i, highest), what);
        else
            ck_assert_msg(result.status < ODCT_OK, "%s: jpegtran refuses it", what);
    }
    free(expected.data);
    return expected.size > 0;
}

/* The largest MCU has 32 pixels a side. Trimming always leaves something of an image that is no
 * smaller, and of a crop that starts no nearer to its edge. */
enum { LARGEST_MCU = 32 };

static transform draw_transform(rng *random, const image_spec *spec)
{
    transform how = {.turn = (odct_turn)rng_between(random, ODCT_TURN_NONE, ODCT_TURN_270),
                     .gray = rng_one_in(random, 6),
                     .encoding = ODCT_ENCODING_INIT};
    const bool is_large = ODCT_MIN(spec->width, spec->height) >= LARGEST_MCU;
    how.trim = is_large && !rng_one_in(random, 6);
    if (rng_one_in(random, 3)) {
        const bool transposes = how.turn >= ODCT_TURN_TRANSPOSE;
        const uint32_t width = transposes ? spec->height : spec->width;
        const uint32_t height = transposes ? spec->width : spec->height;
        const uint32_t margin = how.trim ? LARGEST_MCU : 1;
        const uint32_t x = rng_between(random, 0, width - margin);
        const uint32_t y = rng_between(random, 0, height - margin);
        how.crop =
            (odct_crop_step){(int32_t)x, (int32_t)y, .width = rng_between(random, 1, width - x)};
        how.crop.height = rng_one_in(random, 2) ? height - y : rng_between(random, 1, height - y);
    }
    how.encoding.optimize = rng_one_in(random, 2);
    how.encoding.progressive = rng_one_in(random, 3);
    if (rng_one_in(random, 3))
        *(rng_one_in(random, 2) ? &how.encoding.restart_rows : &how.encoding.restart_interval) =
            rng_between(random, 1, 9);
    return how;
}

static odct_route highest_route(const image_spec *spec)
{
    const bool has_several_scans =
        spec->coding == CODING_MULTI_SCAN && spec->colorspace != ODCT_COLORSPACE_GRAY;
    return has_several_scans || spec->coding >= CODING_ARITHMETIC ? ODCT_ROUTE_HYBRID
                                                                  : ODCT_ROUTE_DEVICE;
}

START_TEST(random_cases_equal_jpegtran)
{
    enum { CASES = 100 };
    int made = 0;
    for (uint64_t seed = (uint64_t)_i * CASES; seed < (uint64_t)(_i + 1) * CASES; seed++) {
        rng random = {seed};
        image_spec spec = random_spec(seed, seed % 25 ? 110 : 500);
        if (seed % 3) {
            spec.width += LARGEST_MCU;
            spec.height += LARGEST_MCU;
        }
        const transform how = draw_transform(&random, &spec);
        const image_file file = make_jpeg(&spec);
        made += expect_as_jpegtran(file, &how, highest_route(&spec), describe_spec(&spec).text);
        free(file.data);
    }
    ck_assert_int_gt(made, CASES / 2);
}
END_TEST

static transform plain(odct_turn turn)
{
    return (transform){.turn = turn, .trim = true, .encoding = ODCT_ENCODING_INIT};
}

/* Factors that do not divide each other cannot be decoded to pixels, but need no upsampling here.
 */
START_TEST(fractional_sampling)
{
    image_spec spec = photo_spec(1, 77, 59);
    spec.h_sampling[0] = 3;
    spec.h_sampling[1] = 2;
    const image_file model =
        make_jpeg(&(image_spec){1, 80, 64, ODCT_COLORSPACE_GRAY, .quality = 90});
    const component_blocks blocks = read_blocks(model, 0);
    int16_t *terms = filled_memory((size_t)3 * 80 * 128);
    for (size_t i = 0; i < (size_t)3 * 80 * 64; i++)
        terms[i] = blocks.terms[i % ((size_t)80 * 64)];
    odct_coefficients source = {sizeof source,
                                spec.width,
                                spec.height,
                                3,
                                spec.colorspace,
                                .data = terms,
                                .size = (size_t)3 * 80 * 128};
    for (int c = 0; c < 3; c++) {
        source.h_sampling[c] = spec.h_sampling[c];
        source.v_sampling[c] = spec.v_sampling[c];
        memcpy(source.quantizers[c], blocks.quantizer, sizeof blocks.quantizer);
    }
    const odct_options options = {sizeof options, .format = ODCT_FORMAT_COEFFICIENTS};
    const odct_encoding encoding = ODCT_ENCODING_INIT;
    const odct_request request = {sizeof request, .options = &options, .encoding = &encoding,
                                  .source = ODCT_SOURCE_COEFFICIENTS,
                                  .source_coefficients = &source};
    odct_result made = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_HOST), &request, &made), ODCT_OK);
    for (odct_turn turn = ODCT_TURN_NONE; turn <= ODCT_TURN_270; turn++) {
        transform how = plain(turn);
        how.encoding.progressive = turn % 2 == 0;
        ck_assert(expect_as_jpegtran((image_file){made.pixels, made.size}, &how, ODCT_ROUTE_DEVICE,
                                     "3x2, 2x1, 1x1"));
    }
    free(made.pixels);
    free(terms);
    free(blocks.terms);
    free(model.data);
}
END_TEST

static void draw_extremes(rng *random, int16_t block[64])
{
    block[0] = rng_one_in(random, 2) ? -1024 : 1023;
    for (int k = 1; k < 64; k++)
        block[k] = (int16_t)(rng_one_in(random, 2) ? -1023 : 1023);
}

static void draw_bright(rng *random, int16_t block[64])
{
    block[0] = (int16_t)rng_between(random, 1000, 1100);
}

START_TEST(the_largest_terms_stay_on_the_device_and_larger_ones_leave_it)
{
    const image_spec spec = photo_spec(1, 70, 50);
    const image_file extreme = craft_jpeg(&spec, draw_extremes);
    const image_file bright = craft_jpeg(&spec, draw_bright);
    transform how = plain(ODCT_TURN_90);
    how.encoding.optimize = _i == 1;
    how.encoding.progressive = _i == 2;
    ck_assert(expect_as_jpegtran(extreme, &how, ODCT_ROUTE_DEVICE, "extreme terms"));
    ck_assert(expect_as_jpegtran(bright, &how, ODCT_ROUTE_HOST, "DC terms above 1023"));
    free(extreme.data);
    free(bright.data);
}
END_TEST

START_TEST(a_damaged_file_warns_or_under_strict_fails)
{
    image_spec spec = photo_spec(2, 96, 80);
    spec.coding = _i ? CODING_PROGRESSIVE : CODING_BASELINE;
    image_file file = make_jpeg(&spec);
    file.size /= 2;
    const transform how = plain(ODCT_TURN_180);
    ck_assert(expect_as_jpegtran(file, &how, ODCT_ROUTE_HOST, "half a file"));
    odct_options options = {sizeof options, .format = ODCT_FORMAT_COEFFICIENTS};
    const odct_result result = run_options(WAY_FUSED, file, &options, &how.encoding);
    ck_assert_int_eq(result.status, ODCT_WARNING);
    free(result.pixels);
    options.strict = 1;
    ck_assert_int_eq(run_options(WAY_FUSED, file, &options, &how.encoding).status,
                     ODCT_ERR_TRUNCATED);
    free(file.data);
}
END_TEST

START_TEST(orienting_is_the_turn_that_exif_names)
{
    image_spec spec = photo_spec(3, 75, 53);
    spec.orientation = (uint32_t)_i;
    const image_file file = make_jpeg(&spec);
    transform how = plain((odct_turn)_i);
    how.encoding.keep = ODCT_KEEP_ALL;
    const image_file expected = run_jpegtran(file, &how);
    const odct_options options = {sizeof options, ODCT_FORMAT_COEFFICIENTS, .orient = 1, .trim = 1};
    const odct_result result = run_options(WAY_FUSED, file, &options, &how.encoding);
    odct_info info = ODCT_INFO_INIT;
    ck_assert_int_eq(odct_probe(result.pixels, result.size, NULL, &info, NULL), ODCT_OK);
    ck_assert_uint_eq(info.orientation, 1);
    ck_assert_uint_gt(info.exif_size, 0);
    expect_file(result, expected, ODCT_ROUTE_DEVICE, "upright");
    free(expected.data);
    free(file.data);
}
END_TEST

static bool holds(odct_result result, const char *text)
{
    return memmem(result.pixels, result.size, text, strlen(text));
}

START_TEST(given_metadata_replaces_only_its_own_kind)
{
    image_file file = make_photo(32, 16);
    insert_segment(&file, MARKER_COM, BYTES("old comment"));
    insert_segment(&file, MARKER_APP0 + 7, BYTES("unknown"));
    insert_bytes(&file, file.size, BYTES("trailer"));
    const odct_options options = {sizeof options, .format = ODCT_FORMAT_COEFFICIENTS};
    const odct_encoding encoding = {sizeof encoding, .comment = "new comment", .comment_size = 11};
    const odct_result result = run_options(WAY_FUSED, file, &options, &encoding);
    ck_assert_int_eq(result.status, ODCT_OK);
    ck_assert_uint_eq(result.size, file.size);
    ck_assert(holds(result, "new comment") && !holds(result, "old comment"));
    ck_assert(holds(result, "JFIF") && holds(result, "unknown") && holds(result, "trailer"));
    free(result.pixels);
    free(file.data);
}
END_TEST

static odct_status measure(const odct_step *steps, size_t count, int trim, odct_info *info,
                           odct_error *error)
{
    const odct_options options = {sizeof options, ODCT_FORMAT_COEFFICIENTS, .steps = steps,
                                  .step_count = count, .trim = trim};
    *info =
        (odct_info){sizeof *info, .width = 100, .height = 70, .h_sampling = {2}, .v_sampling = {2}};
    return odct_measure(&options, info, error);
}

static void expect_geometry(const odct_info *info, uint32_t width, uint32_t height,
                            const double matrix[6], uint32_t changes)
{
    ck_assert_uint_eq(info->shape.width, width);
    ck_assert_uint_eq(info->shape.height, height);
    for (int i = 0; i < 6; i++)
        ck_assert_int_eq((int)info->geometry.matrix[i], (int)matrix[i]);
    ck_assert_uint_eq(info->geometry.changes, changes);
}

START_TEST(steps_combine_and_the_geometry_follows)
{
    const odct_step right = {ODCT_STEP_TURN, .as.turn = ODCT_TURN_90};
    const odct_step left = {ODCT_STEP_TURN, .as.turn = ODCT_TURN_270};
    const odct_step crop = {ODCT_STEP_CROP, .as.crop = {20, 17, .width = 40, .height = 30}};
    const uint32_t both = ODCT_CHANGE_CROP | ODCT_CHANGE_TURN;
    odct_info info;
    odct_error error;
    EXPECT_OK(measure((odct_step[]){right, left}, 2, 0, &info, &error));
    expect_geometry(&info, 100, 70, (double[]){1, 0, 0, 0, 1, 0}, 0);
    EXPECT_OK(measure(&right, 1, 1, &info, &error));
    expect_geometry(&info, 64, 100, (double[]){0, -1, 64, 1, 0, 0}, both);
    EXPECT_OK(measure(&crop, 1, 0, &info, &error));
    expect_geometry(&info, 44, 31, (double[]){1, 0, -16, 0, 1, -16}, ODCT_CHANGE_CROP);
    EXPECT_OK(measure((odct_step[]){crop, left}, 2, 1, &info, &error));
    expect_geometry(&info, 31, 32, (double[]){0, 1, -16, -1, 0, 48}, both);

    ck_assert_int_eq(measure(&right, 1, 0, &info, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "height 70 is no multiple of an MCU of 16");
    EXPECT_TEXT(error.message, "last 6 to be cut off (trim, --trim)");
    const odct_step sliver = {ODCT_STEP_CROP, .as.crop = {.width = 100, .height = 9}};
    ck_assert_int_eq(measure((odct_step[]){sliver, right}, 2, 1, &info, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "would leave nothing");
    const odct_step edge = {ODCT_STEP_CROP, .as.crop = {65, 0, .width = 5, .height = 5}};
    ck_assert_int_eq(measure((odct_step[]){right, edge}, 2, 1, &info, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "outside the 64x100 pixels that trim leaves");
}
END_TEST

START_TEST(a_list_equals_jpegtran_run_for_each_step)
{
    const image_file file = make_photo(150, 101);
    const odct_step steps[] = {{ODCT_STEP_TURN, .as.turn = ODCT_TURN_90},
                               {ODCT_STEP_CROP, .as.crop = {19, 35, .width = 70, .height = 100}},
                               {ODCT_STEP_TURN, .as.turn = ODCT_TURN_TRANSVERSE}};
    transform first = plain(steps[0].as.turn), second = plain(steps[2].as.turn);
    first.crop = steps[1].as.crop;
    const image_file halfway = run_jpegtran(file, &first),
                     expected = run_jpegtran(halfway, &second);
    const odct_options options = {sizeof options, ODCT_FORMAT_COEFFICIENTS, .steps = steps,
                                  .step_count = 3, .trim = 1};
    for (odct_route i = 0; i < ODCT_COUNT(routes); i++)
        expect_file(run_options(routes[i], file, &options, &second.encoding), expected,
                    ODCT_ROUTE_DEVICE + i, "three steps");
    free(expected.data);
    free(halfway.data);
    free(file.data);
}
END_TEST

static const struct {
    odct_options options;
    odct_encoding encoding;
    const char *words;
} refusals[] = {
    {{.scale_num = 1, .scale_denom = 2}, {0}, "no scale"},
    {{.srgb = 1}, {0}, "conversion to sRGB"},
    {{.resize = ODCT_RESIZE_EXACT, .width = 8, .height = 8}, {0}, "no resize"},
    {{.window_width = 40, .window_height = 40, .pad = 1}, {0}, "padding"},
    {{.crop_width = 33, .crop_height = 8}, {0}, "must lie inside"},
    {{0}, {.quality = 80}, "no quality"},
    {{0}, {.subsampling = ODCT_SUBSAMPLING_444}, "subsampling"},
    {{0}, {.max_bytes = 1000}, "max_bytes"},
    {{.format = ODCT_FORMAT_GRAY, .trim = 1}, {0}, "`trim` is for"},
};

START_TEST(what_would_lose_something_is_refused)
{
    const image_file file = make_photo(32, 32);
    odct_options options = refusals[_i].options;
    odct_encoding encoding = refusals[_i].encoding;
    options.struct_size = sizeof options;
    options.format = options.format ? options.format : ODCT_FORMAT_COEFFICIENTS;
    encoding.struct_size = sizeof encoding;
    odct_request request = request_for(file, &options);
    request.encoding = &encoding;
    expect_refusal(shared_decoder(WAY_HOST), &request, ODCT_ERR_ARGUMENT, refusals[_i].words);
    free(file.data);
}
END_TEST

void add_transform_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_cases_equal_jpegtran, 0, 4);
    tcase_add_test(tests, fractional_sampling);
    tcase_add_loop_test(tests, the_largest_terms_stay_on_the_device_and_larger_ones_leave_it, 0, 3);
    tcase_add_loop_test(tests, a_damaged_file_warns_or_under_strict_fails, 0, 2);
    tcase_add_loop_test(tests, orienting_is_the_turn_that_exif_names, 1, 9);
    tcase_add_test(tests, steps_combine_and_the_geometry_follows);
    tcase_add_test(tests, a_list_equals_jpegtran_run_for_each_step);
    ADD_TEST_FOR_EACH(tests, what_would_lose_something_is_refused, refusals);
    tcase_add_test(tests, given_metadata_replaces_only_its_own_kind);
}
