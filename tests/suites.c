/* Lists the suites and runs them in one process: OpenCL does not survive fork(), and starting it
 * for each test would take longer than the tests do. */
#include "tests/suites.h"

#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

static const struct {
    const char *name;
    void (*add_tests)(TCase *tests);
    bool device_bound;
} suites[] = {
    /* clang-format off */
    {"pool", add_pool_tests, false},
    {"frame", add_frame_tests, false},
    {"metadata", add_metadata_tests, false},
    {"probe", add_probe_tests, false},
    {"tuning", add_tuning_tests, false},
    {"sized", add_sized_tests, false},
    {"launch", add_launch_tests, true},
    {"program", add_program_tests, false},
    {"huffman", add_huffman_tests, true},
    {"idct", add_idct_tests, true},
    {"pixels", add_pixel_tests, true},
    {"idct_api", add_idct_api_tests, true},
    {"coefficients", add_coefficient_tests, true},
    {"transform", add_transform_tests, true},
    {"quality", add_quality_tests, true},
    {"images", add_image_tests, true},
    {"encode", add_encode_tests, true},
    {"png", add_png_tests, true},
    {"files", add_file_tests, false},
    {"windows", add_window_tests, true},
    {"steps", add_step_tests, true},
    {"loops", add_loop_tests, false},
    {"srgb", add_srgb_tests, true},
    {"color-files", add_color_file_tests, false},
    {"hold", add_hold_tests, false},
    {"portions", add_portions_tests, false},
    {"video", add_video_tests, true},
    {"container", add_container_tests, false},
    {"slabs", add_slab_tests, false},
    {"control", add_control_tests, false},
    {"route", add_route_tests, false},
    {"batch", add_batch_tests, false},
    {"read", add_read_tests, false},
    {"backlog", add_backlog_tests, false},
    {"planning", add_planning_tests, false},
    {"borrow", add_borrow_tests, false},
    {"decoder", add_decoder_tests, false},
    {"queue", add_queue_tests, false},
    {"knobs", add_knob_tests, false},
    {"memory", add_memory_tests, true},
    {"overlap", add_overlap_tests, false},
    {"unstuff", add_unstuff_tests, true},
    {"plan", add_plan_tests, false},
    {"resize", add_resize_tests, false},
    {"bands", add_band_tests, false},
    {"lender", add_lender_tests, false},
    {"limits", add_limit_tests, false},
    {"host-memory", add_host_memory_tests, false},
    {"processors", add_processor_tests, false},
    {"upload", add_upload_tests, false},
    {"codes", add_code_tests, true},
    {"deep", add_deep_tests, true},
    {"precision", add_precision_tests, false},
    /* clang-format on */
};

int run_suites(bool only_device_bound)
{
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; i < ODCT_COUNT(suites); i++) {
        if (only_device_bound && !suites[i].device_bound)
            continue;
        Suite *suite = suite_create(suites[i].name);
        TCase *tests = tcase_create(suites[i].name);
        tcase_add_checked_fixture(tests, scratch_open, scratch_close);
        suites[i].add_tests(tests);
        suite_add_tcase(suite, tests);
        srunner_add_suite(runner, suite);
    }
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    scratch_close();
    release_shared_decoders();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
