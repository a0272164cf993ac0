/* Images that span many work-groups, with each tuning knob at each end of its range. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/trial.h"

static odct_tuning standard;

static void remember_tuning(void)
{
    standard = odct_decoder_tuning(shared_decoder(WAY_FUSED));
}

static void restore_tuning(void)
{
    odct_decoder_set_tuning(shared_decoder(WAY_FUSED), &standard);
}

enum { PHOTO, NOISE, SCREENSHOT, FLAT, RESTARTS, PROGRESSIVE, TURNED, IMAGE_COUNT };

static void make_large_images(trial *trials)
{
    for (uint32_t i = 0; i < IMAGE_COUNT; i++) {
        image_spec spec = photo_spec(i, 1203, 901);
        odct_options options = ODCT_OPTIONS_INIT;
        if (i == NOISE) {
            spec.content = CONTENT_NOISE;
            spec.quality = 80;
        } else if (i == SCREENSHOT || i == FLAT) {
            spec.content = i == FLAT ? CONTENT_FLAT : CONTENT_SCREENSHOT;
        } else if (i == RESTARTS) {
            spec.restart_interval = 301;
            spec.tables = TABLES_SHARED;
        } else if (i == PROGRESSIVE) {
            spec.coding = CODING_PROGRESSIVE;
        } else if (i == TURNED) {
            spec.coding = CODING_MULTI_SCAN;
            spec.orientation = 6;
            options.orient = 1;
            options.resize = ODCT_RESIZE_FIT;
            options.width = options.height = 300;
        }
        trials[i] = make_trial(&spec, &options);
    }
    scatter_trials(trials, IMAGE_COUNT, 1);
}

static void run_with(odct_tuning tuning, const trial *trials, size_t count)
{
    odct_decoder_set_tuning(shared_decoder(WAY_FUSED), &tuning);
    run_trials(shared_decoder(WAY_FUSED), WAY_FUSED, trials, count);
}

START_TEST(no_knob_changes_a_byte)
{
    trial trials[IMAGE_COUNT];
    make_large_images(trials);
    run_trials_every_way(trials, IMAGE_COUNT);
    odct_tuning least, most;
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++) {
        const uint32_t ends[] = {odct_knobs[knob].min, odct_knobs[knob].max};
        for (int end = 0; end < 2; end++) {
            odct_tuning tuning = standard;
            tuning.value[knob] = ends[end];
            if (ends[end] != standard.value[knob])
                run_with(tuning, trials, IMAGE_COUNT);
        }
        least.value[knob] = ends[0];
        most.value[knob] = ends[1];
    }
    run_with(least, trials, IMAGE_COUNT);
    run_with(most, trials, IMAGE_COUNT);
    free_trials(trials, IMAGE_COUNT);
}
END_TEST

/* Its blocks have no code for their end, so a decoder needs kilobytes to fall into step. */
START_TEST(the_densest_noise_synchronises)
{
    image_spec spec = photo_spec(1, 803, 601);
    spec.content = CONTENT_NOISE;
    spec.quality = 100;
    const image_file file = make_jpeg(&spec);
    for (uint32_t group = 32; group <= 256; group *= 2) {
        odct_tuning tuning = standard;
        tuning.value[ODCT_KNOB_WALK_GROUP] = group;
        odct_decoder_set_tuning(shared_decoder(WAY_FUSED), &tuning);
        expect_decode(shared_decoder(WAY_FUSED), file, NULL, ODCT_ROUTE_DEVICE, "");
    }
    free(file.data);
}
END_TEST

/* With optimised tables, such a block is 127 zero bits. They read as well from any other place, so
 * a decoder that starts out of step stays so. */
static void draw_monotony(rng *random, int16_t block[64])
{
    (void)random;
    for (int k = 1; k < 64; k++)
        block[k] = -1;
}

static void check_monotony(uint32_t side, odct_route route, const char *reason)
{
    image_spec spec = photo_spec(1, side, side);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    spec.quality = 100;
    spec.tables = TABLES_OPTIMISED;
    const image_file file = craft_jpeg(&spec, draw_monotony);
    expect_decode(shared_decoder(WAY_FUSED), file, NULL, route, reason);
    free(file.data);
}

START_TEST(a_scan_that_stays_out_of_step_is_walked_in_order_or_given_up)
{
    check_monotony(400, ODCT_ROUTE_DEVICE, "");
    check_monotony(2400, ODCT_ROUTE_HYBRID, "the scan does not synchronise");
}
END_TEST

void add_knob_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, remember_tuning, restore_tuning);
    tcase_add_test(tests, no_knob_changes_a_byte);
    tcase_add_test(tests, the_densest_noise_synchronises);
    tcase_add_test(tests, a_scan_that_stays_out_of_step_is_walked_in_order_or_given_up);
}
