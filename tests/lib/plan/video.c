/* The formats of video and graphics interfaces: I420, NV12, single planes, ARGB and bottom-up. */
#include "tests/suites.h"
#include "tests/support/results.h"

static odct_options options_for(odct_format format, uint32_t eighths)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = format;
    options.scale_num = eighths;
    options.scale_denom = 8;
    return options;
}

/* Kinds 0 to 3 are 4:4:4, 4:2:2, 4:4:0 and 4:2:0, and 4 is grey. */
static image_spec spec_of_kind(uint32_t kind, uint64_t seed, uint32_t width, uint32_t height)
{
    image_spec spec = photo_spec(seed, width, height);
    spec.h_sampling[0] = (uint8_t)(1 + kind % 2);
    spec.v_sampling[0] = (uint8_t)(1 + kind / 2 % 2);
    spec.colorspace = kind == 4 ? ODCT_COLORSPACE_GRAY : ODCT_COLORSPACE_YCBCR;
    return spec;
}

START_TEST(every_sampling_and_scale_gives_video_planes)
{
    static const odct_format formats[] = {ODCT_FORMAT_I420, ODCT_FORMAT_NV12,
                                          ODCT_FORMAT_YCBCR_SUBSAMPLED};
    static const uint32_t scales[] = {8, 4, 1, 3, 2, 11};
    trial trials[5 * 3 * 6];
    rng random = {1};
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = spec_of_kind(i % 5, i, rng_between(&random, 1, i < 15 ? 300 : 70),
                                       rng_between(&random, 1, 70));
        spec.coding = i % 7 ? CODING_BASELINE : CODING_PROGRESSIVE;
        odct_options options = options_for(formats[i / 5 % 3], scales[i / 15]);
        trials[i] = make_trial(&spec, &options);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 2);
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

START_TEST(alpha_comes_first_and_rows_go_up)
{
    trial trials[40];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = random_spec(i, 60);
        odct_options options = random_options(i, &spec);
        if (i % 3 || options.format == ODCT_FORMAT_YCBCR_PLANES)
            options.format = i % 2 ? ODCT_FORMAT_ARGB : ODCT_FORMAT_ABGR;
        options.bottom_up = i % 4 < 2 ? 0 : 7;
        trials[i] = make_trial(&spec, &options);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 3);
    run_trials_every_way(trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
}
END_TEST

/* The last request wants the planes at libjpeg-turbo's own sizes, which the others must not share.
 */
START_TEST(each_plane_has_a_place_and_pitch_of_its_own)
{
    const way how = (way)(_i % WAY_COUNT);
    const odct_options whole =
        options_for(_i / WAY_COUNT % 2 ? ODCT_FORMAT_NV12 : ODCT_FORMAT_I420, 4);
    const odct_options larger = options_for(ODCT_FORMAT_YCBCR_PLANES, 4);
    const image_spec spec = spec_of_kind(2 + (uint32_t)_i / (2 * WAY_COUNT), 4, 75, 41);
    trial trials[] = {make_trial(&spec, &whole), make_trial(&spec, &larger)};
    const odct_shape *shape = &trials[0].expected.shape;
    odct_options options[3];
    odct_request requests[4];
    for (uint32_t i = 0; i < shape->planes; i++) {
        options[i] = whole;
        options[i].plane = i + 1;
        requests[i] = request_for(trials[0].file, &options[i]);
        requests[i].source = i ? ODCT_SOURCE_PREVIOUS : ODCT_SOURCE_MEMORY;
        requests[i].pitch = shape->plane_width[i] + 3 * i + 1;
        requests[i].capacity = requests[i].pitch * shape->plane_height[i];
        requests[i].pixels = filled_memory(requests[i].capacity);
    }
    requests[shape->planes] = request_for(trials[0].file, &larger);
    requests[shape->planes].source = ODCT_SOURCE_PREVIOUS;
    odct_batch *batch = submit_all(shared_decoder(how), requests, shape->planes + 1);
    ck_assert_int_eq(odct_batch_wait(batch), ODCT_OK);
    expect_image(batch, shape->planes, &trials[1].expected, NULL, route_of(how));
    const uint8_t *expected = trials[0].expected.pixels;
    for (uint32_t i = 0; i < shape->planes; i++) {
        const size_t width = shape->plane_width[i];
        for (size_t y = 0; y < shape->plane_height[i]; y++, expected += width) {
            const uint8_t *row = (uint8_t *)requests[i].pixels + y * requests[i].pitch;
            expect_bytes(row, expected, width, "a row");
            expect_filled(row + width, requests[i].pitch - width, "after a row");
        }
        free(requests[i].pixels);
    }
    odct_batch_release(batch);
    free_trials(trials, 2);
}
END_TEST

START_TEST(planes_that_do_not_exist_are_refused)
{
    image_spec spec = photo_spec(5, 40, 24);
    const image_file usual = make_jpeg(&spec);
    spec.h_sampling[0] = 4;
    spec.v_sampling[0] = 1;
    const image_file quartered = make_jpeg(&spec);
    odct_options options = options_for(ODCT_FORMAT_NV12, 8);
    expect_bad_header(quartered, &options, ODCT_ERR_UNSUPPORTED, "need a 4:2:0");
    options.plane = 3;
    expect_bad_header(usual, &options, ODCT_ERR_ARGUMENT, "no plane 3: the last is 2");
    options.format = ODCT_FORMAT_RGB;
    expect_bad_header(usual, &options, ODCT_ERR_ARGUMENT, "is for YCbCr planes");
    options.format = ODCT_FORMAT_I420;
    options.bottom_up = 1;
    expect_bad_header(usual, &options, ODCT_ERR_ARGUMENT, "bottom-up");
    free(usual.data);
    free(quartered.data);
}
END_TEST

void add_video_tests(TCase *tests)
{
    tcase_add_test(tests, every_sampling_and_scale_gives_video_planes);
    tcase_add_test(tests, alpha_comes_first_and_rows_go_up);
    tcase_add_loop_test(tests, each_plane_has_a_place_and_pitch_of_its_own, 0, 6 * WAY_COUNT);
    tcase_add_test(tests, planes_that_do_not_exist_are_refused);
}
