/* Whole images against libjpeg-turbo, in every way of decoding. Each batch mixes its files, their
 * options and their destinations. */
#include "tests/suites.h"
#include "tests/support/trial.h"

/* Luma's factors, horizontal and vertical. */
static const uint8_t samplings[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {4, 2}};

static image_spec sampled_photo(int sampling, uint64_t seed, uint32_t width, uint32_t height)
{
    image_spec spec = photo_spec(seed, width, height);
    spec.h_sampling[0] = samplings[sampling][0];
    spec.v_sampling[0] = samplings[sampling][1];
    spec.content = CONTENT_NOISE;
    return spec;
}

static void check_batch(trial *trials, size_t count, int seed)
{
    scatter_trials(trials, count, (uint64_t)seed);
    run_trials_every_way(trials, count);
    free_trials(trials, count);
}

START_TEST(random_files_and_options)
{
    trial trials[100];
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = random_spec(1000 * (uint64_t)_i + i, i % 20 ? 70 : 300);
        const odct_options options = random_options(spec.seed, &spec);
        trials[i] = make_trial(&spec, &options);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

START_TEST(random_scan_scripts)
{
    trial trials[50];
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = random_spec(500000 + 1000 * (uint64_t)_i + i, i % 10 ? 70 : 250);
        spec.coding = CODING_PROGRESSIVE_RANDOM;
        const odct_options options = random_options(spec.seed, &spec);
        trials[i] = make_trial(&spec, i % 2 ? &options : NULL);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

/* Upsampling changes its method below five pixels, and blocks and MCUs end at 8 and 16. */
START_TEST(every_tiny_size)
{
    enum { SIDE = 18 };
    trial trials[SIDE * SIDE];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = sampled_photo(_i, i, 1 + i % SIDE, 1 + i / SIDE);
        trials[i] = make_trial(&spec, NULL);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

START_TEST(every_scale)
{
    trial trials[2 * 16];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = sampled_photo(_i, i, 67, 37);
        odct_options options = ODCT_OPTIONS_INIT;
        options.scale_num = 1 + i / 2;
        options.scale_denom = 8;
        options.no_smooth = i % 2 == 1;
        trials[i] = make_trial(&spec, &options);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

/* A crop skips blocks, but its edges must still blend with the chroma beyond them. */
START_TEST(crops_at_every_offset)
{
    enum { OFFSETS = 34 };
    trial trials[2 * OFFSETS];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = sampled_photo(_i, i, 53, 51);
        odct_options options = ODCT_OPTIONS_INIT;
        options.crop_x = i % OFFSETS;
        options.crop_y = OFFSETS - 1 - i % OFFSETS;
        options.crop_width = options.crop_height = i < OFFSETS ? 1 : 16;
        trials[i] = make_trial(&spec, &options);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

/* Each orientation, with each choice among crop, resize and mirror. */
START_TEST(every_orientation)
{
    trial trials[8 * 8];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = photo_spec(i, 75, 46);
        spec.orientation = 1 + i / 8;
        odct_options options = ODCT_OPTIONS_INIT;
        options.format = (odct_format)_i;
        options.orient = 1;
        options.mirror = (i & 1) != 0;
        if (i & 2) {
            options.crop_x = 3;
            options.crop_y = 10;
            options.crop_width = 41;
            options.crop_height = 30;
        }
        if (i & 4) {
            options.resize = ODCT_RESIZE_CENTER;
            options.shorter_side = 30; /* Which the crop already has, so that it is only cut. */
            options.width = 23;
            options.height = 28;
        }
        if (options.format == ODCT_FORMAT_CMYK)
            spec.colorspace = ODCT_COLORSPACE_YCCK;
        trials[i] = make_trial(&spec, &options);
    }
    check_batch(trials, ODCT_COUNT(trials), _i);
}
END_TEST

START_TEST(longest_sides)
{
    trial trials[4];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = i % 2 ? photo_spec(i, 65500, 3) : photo_spec(i, 3, 65500);
        spec.coding = i < 2 ? CODING_BASELINE : CODING_PROGRESSIVE;
        trials[i] = make_trial(&spec, NULL);
    }
    check_batch(trials, ODCT_COUNT(trials), 0);
}
END_TEST

void add_image_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_files_and_options, 0, 20);
    tcase_add_loop_test(tests, random_scan_scripts, 0, 6);
    ADD_TEST_FOR_EACH(tests, every_tiny_size, samplings);
    ADD_TEST_FOR_EACH(tests, every_scale, samplings);
    ADD_TEST_FOR_EACH(tests, crops_at_every_offset, samplings);
    tcase_add_loop_test(tests, every_orientation, ODCT_FORMAT_RGB, ODCT_FORMAT_RGB_PLANAR + 1);
    tcase_add_test(tests, longest_sides);
}
