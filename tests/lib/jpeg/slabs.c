/* One image on several threads gives libjpeg-turbo's bytes, or is left to a plain decoding. */
#include "host/slabs.h"

#include "sched/cost.h"
#include "tests/suites.h"
#include "tests/support/results.h"

/* Returns whether the slabs have served. */
static bool try_slabs(image_file file, const odct_options *options, odct_pool *pool)
{
    odct_header header;
    odct_error error;
    EXPECT_OK(odct_header_read((odct_bytes){file.data, file.size}, NULL, true, &header, &error));
    const reference_image expected = reference_decode(file.data, file.size, options);
    ck_assert_int_ge(expected.status, ODCT_OK);
    odct_pixel_request request = {.format = options->format,
                                  .scale = options->scale_num,
                                  .smooth = !options->no_smooth,
                                  .pixels = filled_memory(expected.shape.size),
                                  .pitch = expected.shape.size / expected.shape.height};
    const bool served = odct_decode_in_slabs(&header, &request, pool, 5);
    if (served) {
        ck_assert_msg(expected.status == ODCT_OK, "unnoticed: %s", expected.message);
        expect_bytes(request.pixels, expected.pixels, expected.shape.size, "the slabs");
        ck_assert_uint_eq(request.consumed, file.size);
    }
    free(request.pixels);
    free(expected.pixels);
    return served;
}

static odct_options scaled_options(uint32_t eighths)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.scale_num = eighths;
    options.scale_denom = 8;
    return options;
}

START_TEST(slabs_join_without_a_seam)
{
    odct_pool *pool = odct_pool_create(3);
    ck_assert_ptr_nonnull(pool);
    rng random = {1};
    for (uint32_t i = 0; i < 120; i++) {
        image_spec spec = random_spec(i, 50);
        spec.coding = CODING_BASELINE;
        spec.height = rng_between(&random, 600, 700);
        spec.restart_interval = rng_between(&random, 1, 6);
        odct_options options = scaled_options(i % 2 ? 8 : rng_between(&random, 1, 16));
        options.no_smooth = i % 5 == 0;
        if (spec.colorspace >= ODCT_COLORSPACE_CMYK)
            options.format = ODCT_FORMAT_CMYK;
        if (spec.colorspace == ODCT_COLORSPACE_GRAY)
            spec.h_sampling[0] = spec.v_sampling[0] = 1;
        const image_file file = make_jpeg(&spec);
        ck_assert_msg(try_slabs(file, &options, pool), "%s", describe_spec(&spec).text);
        free(file.data);
    }
    odct_pool_destroy(pool);
}
END_TEST

/* Even rounds change a byte, and odd ones put a spare one before a marker. */
START_TEST(damage_is_never_missed)
{
    odct_pool *pool = odct_pool_create(3);
    ck_assert_ptr_nonnull(pool);
    image_spec spec = photo_spec(2, 32, 500);
    spec.restart_interval = 2;
    const image_file good = make_jpeg(&spec);
    const odct_options options = scaled_options(8);
    uint8_t *bytes = filled_memory(good.size + 1);
    rng random = {2};
    unsigned served = 0;
    for (unsigned round = 0; round < 300; round++) {
        size_t at = rng_between(&random, 700, (uint32_t)good.size - 3);
        while (round % 2 && (good.data[at] != 0xFF || !good.data[at + 1]))
            at++;
        memcpy(bytes, good.data, at);
        memcpy(bytes + at + round % 2, good.data + at, good.size - at);
        bytes[at] =
            good.data[at - 1] == 0xFF ? good.data[at] : (uint8_t)rng_between(&random, 0, 254);
        served += try_slabs((image_file){bytes, good.size + round % 2}, &options, pool);
    }
    ck_assert(served > 0 && served < 200);
    free(bytes);
    free(good.data);
    odct_pool_destroy(pool);
}
END_TEST

START_TEST(only_an_image_that_leaves_threads_idle_is_cut)
{
    image_spec spec = photo_spec(3, 1000, 800);
    spec.restart_interval = 63;
    trial photo = make_trial(&spec, NULL);
    odct_header header;
    odct_output output = {0};
    odct_error error;
    EXPECT_OK(odct_header_read((odct_bytes){photo.file.data, photo.file.size}, NULL, true, &header,
                               &error));
    EXPECT_OK(odct_plan_make(odct_file_subject(&header), &photo.options, &output.plan, &error));
    const odct_load load = odct_load_of(&header, &output);
    const odct_load full = odct_load_scaled(load, 5);
    ck_assert_uint_gt(odct_slabs_for(&load, &header, &output, 4), 1);
    ck_assert_uint_eq(odct_slabs_for(&load, &header, &output, 1), 1);
    ck_assert_uint_eq(odct_slabs_for(&full, &header, &output, 4), 1);

    odct_decoder_params params = params_for(WAY_HOST);
    params.threads = 4;
    odct_decoder *decoder = new_decoder(&params);
    ck_assert_uint_eq(expect_decode(decoder, photo.file, NULL, ODCT_ROUTE_HOST, "").consumed,
                      photo.file.size);
    expect_decode(decoder, (image_file){photo.file.data, photo.file.size - 50}, NULL,
                  ODCT_ROUTE_HOST, "");
    odct_decoder_destroy(decoder);
    free_trials(&photo, 1);
}
END_TEST

void add_slab_tests(TCase *tests)
{
    tcase_add_test(tests, slabs_join_without_a_seam);
    tcase_add_test(tests, damage_is_never_missed);
    tcase_add_test(tests, only_an_image_that_leaves_threads_idle_is_cut);
}
