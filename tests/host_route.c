/* The exactness of the host route, which needs no OpenCL driver. What libjpeg-turbo cannot vouch
 * for is printed as hashes, so that .ci/arm can compare one kind of processor with another. */
#include "tests/support/random_steps.h"
#include "tools/diagnostics/encode_case.h"

enum { CASES = 400, MAX_SIDE = 120, STEPS = 6 };

static void print_hash(const char *what, uint64_t seed, const odct_result *result)
{
    printf("%s %" PRIu64 ": %016" PRIx64 "\n", what, seed,
           reference_hash(0, &result->shape, result->pixels, 0));
}

START_TEST(files_decode_as_in_libjpeg_turbo)
{
    for (uint64_t seed = 0; seed < CASES; seed++) {
        const image_spec spec = random_spec(seed, MAX_SIDE);
        const odct_options options = random_options(seed, &spec);
        const image_file file = make_jpeg(&spec);
        const odct_request request = request_for(file, &options);
        odct_result result = ODCT_RESULT_INIT;
        odct_decode(shared_decoder(WAY_HOST), &request, &result);
        const difference first = reference_check(&request, &result);
        ck_assert_msg(!first.found, "%s: %s", describe_spec(&spec).text, first.text);
        ck_assert_msg(result.pixels, "%s: %s", describe_spec(&spec).text, result.message);
        print_hash("options", seed, &result);
        free(result.pixels);
        free(file.data);
    }
}
END_TEST

START_TEST(files_encode_as_in_libjpeg_turbo)
{
    for (uint64_t seed = 0; seed < CASES; seed++) {
        encode_case one;
        encode_case_draw(&one, seed, MAX_SIDE);
        if (one.from == CASE_BUFFER_PIXELS) /* That would take a driver. */
            one.from = CASE_HOST_PIXELS;
        const difference first =
            encode_cases_run(shared_decoder(WAY_HOST), &one, 1, ODCT_ROUTE_HOST);
        ck_assert_msg(!first.found, "%s", first.text);
    }
}
END_TEST

START_TEST(lists_of_steps_give_pixels)
{
    for (uint64_t seed = 0; seed < CASES; seed++) {
        rng random = {seed};
        const uint32_t width = rng_between(&random, 1, MAX_SIDE);
        const image_file file = make_photo(width, rng_between(&random, 1, MAX_SIDE));
        odct_options options = ODCT_OPTIONS_INIT;
        odct_step steps[STEPS];
        draw_steps(&random, file, &options, steps, STEPS, false);
        const odct_request request = request_for(file, &options);
        odct_result result = ODCT_RESULT_INIT;
        odct_decode(shared_decoder(WAY_HOST), &request, &result);
        ck_assert_msg(result.status == ODCT_OK, "%s", result.message);
        print_hash("steps", seed, &result);
        free(result.pixels);
        free(file.data);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("host route");
    tcase_add_test(tests, files_decode_as_in_libjpeg_turbo);
    tcase_add_test(tests, files_encode_as_in_libjpeg_turbo);
    tcase_add_test(tests, lists_of_steps_give_pixels);
    Suite *suite = suite_create("host route");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    release_shared_decoders();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
