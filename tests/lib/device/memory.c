/* The working set: batches stream through it, and images that do not fit step down a route. */
#include "tests/suites.h"
#include "tests/support/trial.h"

static odct_decoder *small_decoder(uint64_t device_memory, uint64_t pinned_memory, uint32_t threads)
{
    odct_decoder_params params = params_for(WAY_FUSED);
    params.device_memory = device_memory;
    params.pinned_memory = pinned_memory;
    params.threads = threads;
    return new_decoder(&params);
}

/* Some images are too large for a lane's share, so that lanes take memory from each other. */
START_TEST(a_long_batch_streams_through_within_the_limits)
{
    const uint64_t device_memory = 3 * ODCT_MIB, pinned_memory = 2 * ODCT_MIB;
    odct_decoder *decoder = small_decoder(device_memory, pinned_memory, 4);
    trial trials[150];
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        const bool is_large = i % 15 == 7;
        const image_spec spec = is_large ? photo_spec(i, 600, 500) : random_spec(9000 + i, 90);
        const odct_options options = random_options(spec.seed, &spec);
        trials[i] = make_trial(&spec, is_large ? NULL : &options);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 1);
    run_trials(decoder, WAY_FUSED, trials, ODCT_COUNT(trials));

    const odct_profile profile = odct_decoder_take_profile(decoder);
    ck_assert_uint_ge(profile.chunks, 10);
    ck_assert(profile.device_bytes > 0 && profile.pinned_bytes > 0);
    ck_assert_uint_le(profile.device_bytes, device_memory);
    ck_assert_uint_le(profile.pinned_bytes, pinned_memory);
    free_trials(trials, ODCT_COUNT(trials));
    odct_decoder_destroy(decoder);
}
END_TEST

/* Returns the bytes that were uploaded for copies of `kinds` files, which take turns. Each file has
 * its own Huffman tables. */
static uint64_t upload_in_turns(odct_decoder *decoder, size_t kinds)
{
    trial trials[24];
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = photo_spec(i % kinds, 24, 16);
        spec.quality = 98 - 2 * (uint32_t)(i % kinds);
        spec.tables = i % kinds ? TABLES_OPTIMISED : TABLES_STANDARD;
        trials[i] = make_trial(&spec, NULL);
    }
    run_trials(decoder, WAY_FUSED, trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
    return odct_decoder_take_profile(decoder).uploaded;
}

/* The four codes of an image take over 1,500 bytes. */
START_TEST(images_with_equal_codes_share_them)
{
    odct_decoder *decoder = small_decoder(0, 0, 2);
    const uint64_t apart = upload_in_turns(decoder, 24);
    ck_assert_uint_lt(upload_in_turns(decoder, 1), apart - 22 * UINT64_C(1500));
    ck_assert_uint_lt(upload_in_turns(decoder, 8), apart - 15 * UINT64_C(1500));
    upload_in_turns(decoder, 9); /* One more than a chunk remembers. */
    odct_decoder_destroy(decoder);
}
END_TEST

/* Device memory, then pinned memory, that a 1 MP image does not fit in. */
static const uint64_t budgets[][2] = {{ODCT_MIB, 64 * ODCT_MIB}, {64 * ODCT_MIB, 128 * ODCT_KIB}};

START_TEST(an_oversize_image_goes_to_the_host_alone)
{
    odct_decoder *decoder = small_decoder(budgets[_i][0], budgets[_i][1], 4);
    trial trials[2 * DESTINATION_COUNT];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        const uint32_t side = i % 2 ? 1000 : 40;
        const image_spec spec = photo_spec(i, side, side);
        trials[i] = make_trial(&spec, NULL);
        trials[i].to = (destination)(i / 2);
        trials[i].reason = i % 2 ? "too large for the working set" : NULL;
        trials[i].route = ODCT_ROUTE_HOST;
    }
    run_trials(decoder, WAY_FUSED, trials, ODCT_COUNT(trials));
    free_trials(trials, ODCT_COUNT(trials));
    odct_decoder_destroy(decoder);
}
END_TEST

/* With one thread there is one lane, so the first batch warms all that there is. */
START_TEST(a_steady_load_allocates_nothing)
{
    odct_decoder *decoder = small_decoder(4 * ODCT_MIB, 4 * ODCT_MIB, 1);
    trial trials[60];
    for (uint32_t i = 0; i < ODCT_COUNT(trials); i++) {
        image_spec spec = photo_spec(i, 150 + i, 160);
        spec.coding = i % 5 ? CODING_BASELINE : CODING_PROGRESSIVE;
        trials[i] = make_trial(&spec, NULL);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 2);
    for (int round = 0; round < 4; round++) {
        run_trials(decoder, WAY_FUSED, trials, ODCT_COUNT(trials));
        const odct_profile profile = odct_decoder_take_profile(decoder);
        ck_assert_uint_gt(profile.chunks, 1);
        ck_assert_int_eq(profile.allocations > 0, round == 0);
    }
    free_trials(trials, ODCT_COUNT(trials));
    odct_decoder_destroy(decoder);
}
END_TEST

/* The image and its planes are too much for a buffer of 128 MiB. */
START_TEST(an_image_beyond_the_largest_buffer_still_decodes)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const odct_device_info device = device_of(decoder);
    image_spec spec = photo_spec(1, 2800, 2600);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    spec.content = CONTENT_FLAT;
    spec.restart_interval = 350;
    const image_file file = make_jpeg(&spec);
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_RGBA;
    options.scale_num = 2;
    options.scale_denom = 1;
    if (device.max_buffer <= 128 * ODCT_MIB)
        expect_decode(decoder, file, &options, ODCT_ROUTE_HOST, "too large for the working set");
    else
        expect_decode(decoder, file, &options, ODCT_ROUTE_DEVICE, "");
    free(file.data);
}
END_TEST

void add_memory_tests(TCase *tests)
{
    tcase_add_test(tests, a_long_batch_streams_through_within_the_limits);
    ADD_TEST_FOR_EACH(tests, an_oversize_image_goes_to_the_host_alone, budgets);
    tcase_add_test(tests, images_with_equal_codes_share_them);
    tcase_add_test(tests, a_steady_load_allocates_nothing);
    tcase_add_test(tests, an_image_beyond_the_largest_buffer_still_decodes);
}
