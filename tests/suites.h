/* The Check suites of the library. Each file of kernels/ and lib/ here is one. */
#ifndef ODCT_TESTS_SUITES_H
#define ODCT_TESTS_SUITES_H

#include <check.h>
#include <stdbool.h>

void add_code_tests(TCase *tests);
void add_deep_tests(TCase *tests);
void add_precision_tests(TCase *tests);
void add_huffman_tests(TCase *tests);
void add_idct_tests(TCase *tests);
void add_pixel_tests(TCase *tests);
void add_unstuff_tests(TCase *tests);

void add_launch_tests(TCase *tests);
void add_overlap_tests(TCase *tests);
void add_program_tests(TCase *tests);
void add_tuning_tests(TCase *tests);
void add_pool_tests(TCase *tests);
void add_processor_tests(TCase *tests);
void add_sized_tests(TCase *tests);
void add_frame_tests(TCase *tests);
void add_metadata_tests(TCase *tests);
void add_container_tests(TCase *tests);
void add_slab_tests(TCase *tests);
void add_video_tests(TCase *tests);
void add_control_tests(TCase *tests);
void add_plan_tests(TCase *tests);
void add_resize_tests(TCase *tests);
void add_band_tests(TCase *tests);
void add_upload_tests(TCase *tests);
void add_knob_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_batch_tests(TCase *tests);
void add_read_tests(TCase *tests);
void add_backlog_tests(TCase *tests);
void add_host_memory_tests(TCase *tests);
void add_lender_tests(TCase *tests);
void add_limit_tests(TCase *tests);
void add_planning_tests(TCase *tests);
void add_borrow_tests(TCase *tests);
void add_decoder_tests(TCase *tests);
void add_encode_tests(TCase *tests);
void add_file_tests(TCase *tests);
void add_image_tests(TCase *tests);
void add_probe_tests(TCase *tests);
void add_queue_tests(TCase *tests);
void add_route_tests(TCase *tests);
void add_hold_tests(TCase *tests);
void add_portions_tests(TCase *tests);
void add_step_tests(TCase *tests);
void add_idct_api_tests(TCase *tests);
void add_loop_tests(TCase *tests);
void add_srgb_tests(TCase *tests);
void add_color_file_tests(TCase *tests);
void add_coefficient_tests(TCase *tests);
void add_transform_tests(TCase *tests);
void add_quality_tests(TCase *tests);
void add_png_tests(TCase *tests);
void add_window_tests(TCase *tests);

/* Runs all suites, or only those that a device's limits bear on, and returns the exit code.
 * CK_RUN_SUITE=NAME in the environment picks one. */
int run_suites(bool only_device_bound);

#endif
