/* Seeded random lists of steps, against the same steps applied one by one, and against the list as
 * it was written. */
#include "host/execute.h"
#include "plan/rewrite.h"
#include "sched/decoder.h"
#include "tests/suites.h"
#include "tests/support/profiled.h"
#include "tests/support/random_steps.h"
#include "tests/support/results.h"

enum { IMAGES = 48, MOST_STEPS = 10, ROUNDS = 4 };

typedef struct subject {
    image_spec spec;
    image_file file;
    odct_options options;
    odct_step steps[MOST_STEPS];
    odct_result expected;
} subject;

/* Grey gets none, since its files are in colour. */
static image_file profile_for(odct_format format)
{
    static image_file rgb, cmyk;
    if (!rgb.size) {
        rgb = generate_profile(PROFILE_DISPLAY_P3);
        cmyk = generate_profile(PROFILE_CMYK);
    }
    return format == ODCT_FORMAT_GRAY ? (image_file){0} : format == ODCT_FORMAT_CMYK ? cmyk : rgb;
}

static void draw_subject(subject *own, uint64_t seed, bool may_widen)
{
    static const odct_format formats[] = {
        ODCT_FORMAT_RGB,  ODCT_FORMAT_RGB,        ODCT_FORMAT_BGR, ODCT_FORMAT_RGBA,
        ODCT_FORMAT_GRAY, ODCT_FORMAT_RGB_PLANAR, ODCT_FORMAT_CMYK};
    rng random = {seed};
    *own = (subject){.options = ODCT_OPTIONS_INIT};
    own->options.format = formats[seed % ODCT_COUNT(formats)];
    const uint32_t width = rng_between(&random, 1, 160);
    own->spec = photo_spec(seed, width, rng_between(&random, 1, 160));
    own->spec.orientation = rng_between(&random, 1, 8);
    if (own->options.format == ODCT_FORMAT_CMYK)
        own->spec.colorspace = ODCT_COLORSPACE_CMYK;
    own->file = make_jpeg(&own->spec);
    if (profile_for(own->options.format).size)
        insert_profile(&own->file, profile_for(own->options.format));
    draw_steps(&random, own->file, &own->options, own->steps, rng_between(&random, 1, MOST_STEPS),
               may_widen);
}

static odct_result decode_on_host(odct_request request)
{
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(WAY_HOST), &request, &result);
    ck_assert_msg(result.status == ODCT_OK, "%s", result.message);
    return result;
}

static odct_result decode_plainly(const subject *own)
{
    odct_options options = own->options;
    options.step_count = 0;
    return decode_on_host(request_for(own->file, &options));
}

static odct_pixels pixels_of(const odct_result *image, uint32_t orientation, bool is_srgb)
{
    const image_file profile = is_srgb ? (image_file){0} : profile_for(image->shape.format);
    return (odct_pixels){.struct_size = sizeof(odct_pixels),
                         .format = image->shape.format,
                         .width = image->shape.width,
                         .height = image->shape.height,
                         .data = image->pixels,
                         .size = image->size,
                         .orientation = orientation,
                         .icc = profile.data,
                         .icc_size = profile.size};
}

static odct_request request_for_pixels(const odct_pixels *pixels, const odct_options *options)
{
    return (odct_request){.struct_size = sizeof(odct_request),
                          .source = ODCT_SOURCE_PIXELS,
                          .source_pixels = pixels,
                          .options = options};
}

static odct_result apply_one_by_one(const subject *own)
{
    odct_result image = decode_plainly(own);
    for (size_t i = 0; i < own->options.step_count; i++) {
        odct_options done = own->options, next = own->options;
        odct_info info = ODCT_INFO_INIT;
        odct_error error;
        done.step_count = i;
        EXPECT_OK(odct_probe(own->file.data, own->file.size, &done, &info, &error));
        next.format = image.shape.format;
        next.steps += i;
        next.step_count = 1;
        const odct_pixels pixels =
            pixels_of(&image, info.geometry.orientation, info.geometry.changes & ODCT_CHANGE_SRGB);
        const odct_result made = decode_on_host(request_for_pixels(&pixels, &next));
        free(image.pixels);
        image = made;
    }
    return image;
}

static odct_result apply_as_written(const subject *own, unsigned skipped_rewrites)
{
    odct_header header;
    odct_output output = {0};
    odct_error error;
    EXPECT_OK(odct_header_read((odct_bytes){own->file.data, own->file.size}, NULL, true, &header,
                               &error));
    odct_subject image = odct_file_subject(&header);
    image.skipped_rewrites = skipped_rewrites;
    EXPECT_OK(odct_plan_make(image, &own->options, &output.plan, &error));
    output.place.bytes = filled_memory(output.plan.shape.size);
    EXPECT_OK(odct_host_execute(&(odct_host_job){.header = &header}, &output, &error));
    odct_plan_clear(&output.plan);
    return (odct_result){
        .pixels = output.place.bytes, .shape = output.plan.shape, .size = output.plan.shape.size};
}

static void expect_same(const odct_result *actual, const subject *own)
{
    char what[400];
    int length = snprintf(what, sizeof what, "%s; steps", describe_spec(&own->spec).text);
    for (size_t i = 0; i < own->options.step_count; i++)
        length += snprintf(what + length, sizeof what - (size_t)length, " %d", own->steps[i].kind);
    ck_assert_msg(actual->pixels, "%s: %s", what, actual->message);
    ck_assert_msg(actual->shape.width == own->expected.shape.width &&
                      actual->size == own->expected.size,
                  "%s: another shape", what);
    expect_bytes(actual->pixels, own->expected.pixels, actual->size, what);
}

/* Whether the device must leave it to the host. */
static bool lacks_doubles(way how, const subject *own)
{
    if (how == WAY_HOST || odct_engine_context(shared_decoder(how)->engine)->has_doubles)
        return false;
    for (const odct_step *step = own->steps; step < own->steps + own->options.step_count; step++)
        if (step->kind == ODCT_STEP_AFFINE && step->as.affine.filter != ODCT_FILTER_NEAREST)
            return true;
    return false;
}

static void expect_batch(way how, const odct_request *requests, const subject *subjects)
{
    odct_batch *batch = submit_all(shared_decoder(how), requests, IMAGES);
    for (size_t i = 0; i < IMAGES; i++) {
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        expect_same(&result, &subjects[i]);
        const bool is_left = lacks_doubles(how, &subjects[i]);
        ck_assert_int_eq(result.route, is_left ? ODCT_ROUTE_HOST : route_of(how));
        if (is_left)
            ck_assert_str_eq(result.reason,
                             "the device has no double precision for an affine step");
    }
    odct_batch_release(batch);
}

/* Every image of the one batch has a list of its own. */
static void expect_files_every_way(const subject *subjects)
{
    odct_request requests[IMAGES];
    for (size_t i = 0; i < IMAGES; i++)
        requests[i] = request_for(subjects[i].file, &subjects[i].options);
    for (way how = 0; how < WAY_COUNT; how++)
        expect_batch(how, requests, subjects);
}

static void free_subjects(subject *subjects)
{
    for (size_t i = 0; i < IMAGES; i++) {
        free(subjects[i].file.data);
        free(subjects[i].expected.pixels);
    }
}

START_TEST(a_list_gives_the_bytes_of_its_steps_one_by_one)
{
    static subject subjects[IMAGES];
    odct_result plain[IMAGES];
    odct_pixels pixels[IMAGES];
    odct_request requests[IMAGES];
    for (size_t i = 0; i < IMAGES; i++) {
        subject *own = &subjects[i];
        draw_subject(own, (size_t)_i * IMAGES + i, false);
        own->expected = apply_one_by_one(own);
        plain[i] = decode_plainly(own);
        pixels[i] = pixels_of(&plain[i], own->spec.orientation, false);
        requests[i] = request_for_pixels(&pixels[i], &own->options);
    }
    expect_files_every_way(subjects);
    expect_batch(WAY_FUSED, requests, subjects);
    expect_batch(WAY_HOST, requests, subjects);
    for (size_t i = 0; i < IMAGES; i++)
        free(plain[i].pixels);
    free_subjects(subjects);
}
END_TEST

START_TEST(no_rewrite_changes_a_byte)
{
    static const unsigned rewrites[] = {ODCT_REWRITE_REGIONS, ODCT_REWRITE_TURNS};
    static subject subjects[IMAGES];
    for (size_t i = 0; i < IMAGES; i++) {
        subject *own = &subjects[i];
        draw_subject(own, 1000 + (size_t)_i * IMAGES + i, true);
        own->expected = apply_as_written(own, ~0u);
        for (size_t k = 0; k < ODCT_COUNT(rewrites); k++) {
            const odct_result rewritten = apply_as_written(own, ~rewrites[k]);
            expect_same(&rewritten, own);
            free(rewritten.pixels);
        }
    }
    expect_files_every_way(subjects);
    free_subjects(subjects);
}
END_TEST

START_TEST(pixels_go_from_one_buffer_to_another)
{
    subject own;
    draw_subject(&own, 2000 + (uint64_t)_i, false);
    own.expected = apply_one_by_one(&own);
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const odct_result plain = decode_plainly(&own);
    odct_pixels pixels = pixels_of(&plain, own.spec.orientation, false);
    pixels.buffer = filled_buffer(decoder, plain.size);
    EXPECT_CL(clEnqueueWriteBuffer(queue_of(decoder), pixels.buffer, CL_FALSE, 0, plain.size,
                                   plain.pixels, 0, NULL, NULL));
    pixels.data = NULL;
    pixels.size = 0;
    odct_request request = request_for_pixels(&pixels, &own.options);
    request.buffer = filled_buffer(decoder, own.expected.size);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_msg(odct_decode(decoder, &request, &result) == ODCT_OK, "%s", result.message);
    result.pixels = read_buffer(decoder, request.buffer);
    expect_same(&result, &own);
    EXPECT_CL(clReleaseMemObject(request.buffer));
    EXPECT_CL(clReleaseMemObject(pixels.buffer));
    free(result.pixels);
    free(plain.pixels);
    free(own.expected.pixels);
    free(own.file.data);
}
END_TEST

/* The image is black but for one block, which must end up where the matrix says. */
START_TEST(the_geometry_follows_an_affine_map)
{
    enum { SIDE = 40, LEFT = 22, TOP = 10, BLOCK = 6 };
    uint8_t image[SIDE][SIDE] = {{0}};
    for (int y = TOP; y < TOP + BLOCK; y++)
        memset(&image[y][LEFT], 255, BLOCK);
    const odct_step steps[] = {
        {ODCT_STEP_TURN, .as.turn = ODCT_TURN_90},
        {ODCT_STEP_CROP, .as.crop = {-3, 2, SIDE, SIDE, .pad = 1, .pad_mode = ODCT_PAD_EDGE}},
        {ODCT_STEP_AFFINE,
         .as.affine = {{0.4, 0.3, 3, -0.2, 0.5, 14}, 90, 70, .filter = ODCT_FILTER_BILINEAR}},
        {ODCT_STEP_RESIZE, .as.resize = {ODCT_RESIZE_EXACT, 60, 50, .filter = ODCT_FILTER_AREA,
                                         .like = ODCT_RESIZE_LIKE_OPENCV}},
    };
    const odct_options options = {.struct_size = sizeof options,
                                  .format = ODCT_FORMAT_GRAY,
                                  .steps = steps,
                                  .step_count = ODCT_COUNT(steps)};
    const odct_pixels pixels = {sizeof pixels, ODCT_FORMAT_GRAY, SIDE,
                                SIDE,          .data = image,    .size = sizeof image};
    const odct_result result = decode_on_host(request_for_pixels(&pixels, &options));
    double sum = 0, centroid[2] = {0};
    for (uint32_t y = 0; y < result.shape.height; y++) {
        for (uint32_t x = 0; x < result.shape.width; x++) {
            const uint8_t level = result.pixels[y * result.shape.width + x];
            sum += level;
            centroid[0] += level * (x + 0.5);
            centroid[1] += level * (y + 0.5);
        }
    }
    const image_file file = make_photo(SIDE, SIDE);
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    EXPECT_OK(odct_probe(file.data, file.size, &options, &info, &error));
    for (size_t axis = 0; axis < 2; axis++) {
        const double *row = info.geometry.matrix + 3 * axis;
        ck_assert_double_eq_tol(row[0] * (LEFT + BLOCK / 2.0) + row[1] * (TOP + BLOCK / 2.0) +
                                    row[2],
                                centroid[axis] / sum, 0.05);
    }
    free(file.data);
    free(result.pixels);
}
END_TEST

START_TEST(a_bad_list_fails_with_its_cause)
{
    static const odct_step none[ODCT_MAX_STEPS + 1];
    const image_file file = make_photo(16, 16);
    odct_options options = {.struct_size = sizeof options, .steps = none, .step_count = 1};
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, "unknown kind of step 0");
    options.step_count = ODCT_COUNT(none);
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, "at most 64");
    options.step_count = 1;
    options.steps = NULL;
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, "step_count is 1");
    options.steps = &(odct_step){ODCT_STEP_TURN, .as.turn = (odct_turn)9};
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, "turn");
    free(file.data);
}
END_TEST

void add_step_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_list_gives_the_bytes_of_its_steps_one_by_one, 0, ROUNDS);
    tcase_add_loop_test(tests, no_rewrite_changes_a_byte, 0, ROUNDS);
    tcase_add_loop_test(tests, pixels_go_from_one_buffer_to_another, 0, 7);
    tcase_add_test(tests, the_geometry_follows_an_affine_map);
    tcase_add_test(tests, a_bad_list_fails_with_its_cause);
}
