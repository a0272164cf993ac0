/* Holding a batch once its headers are read, looking at them, and going on or not. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IN_MEMORY, ON_DISK, MISSING, COUNT };

typedef struct scene {
    trial photo;
    path file, missing;
    odct_request requests[COUNT];
    odct_batch *batch;
    atomic_uint finished;
} scene;

static void count_call(void *context, size_t index, const odct_result *result)
{
    (void)index, (void)result;
    ((scene *)context)->finished++;
}

static void hold(scene *own, odct_decoder *decoder)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.crop_width = options.crop_height = 20;
    *own = (scene){.photo = photo_trial(1, 70, 50, &options), .missing = scratch_path("missing")};
    own->file = store_file("held.jpg", own->photo.file, 0);
    own->requests[IN_MEMORY] = request_for(own->photo.file, NULL);
    own->requests[ON_DISK] = request_for_path(own->file.text);
    own->requests[MISSING] = request_for_path(own->missing.text);
    const odct_batch_params params = {sizeof params, count_call, own, .hold = 1};
    odct_error error;
    EXPECT_OK(odct_submit_with(decoder, own->requests, COUNT, &params, &own->batch, &error));
}

static void release(scene *own)
{
    odct_batch_release(own->batch);
    ck_assert_uint_eq(own->finished, COUNT);
    free_trials(&own->photo, 1);
}

static void look_and_go_on(scene *own, odct_route route)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    ck_assert_int_eq(odct_batch_info(own->batch, MISSING, &info), ODCT_ERR_FILE);
    ck_assert_int_eq(odct_batch_info(own->batch, ON_DISK, &info), ODCT_OK);
    EXPECT_OK(odct_measure(&own->photo.options, &info, &error));
    ck_assert(info.width == 70 && info.height == 50 && info.shape.size == 20 * 20 * 3);

    /* The file has been read, and is not read again. */
    ck_assert_int_eq(unlink(own->file.text), 0);
    for (size_t i = 0; i < COUNT; i++)
        own->requests[i].options = &own->photo.options;
    EXPECT_OK(odct_batch_resume(own->batch, own->requests, &error));
    expect_image(own->batch, IN_MEMORY, &own->photo.expected, NULL, route);
    expect_image(own->batch, ON_DISK, &own->photo.expected, NULL, route);
    expect_failure(own->batch, MISSING, ODCT_ERR_FILE, ENOENT, "");
    ck_assert_int_eq(odct_batch_resume(own->batch, NULL, &error), ODCT_ERR_ARGUMENT);
}

START_TEST(a_held_batch_takes_the_options_that_its_headers_suggest)
{
    scene own;
    hold(&own, shared_decoder((way)_i));
    look_and_go_on(&own, route_of((way)_i));
    release(&own);
}
END_TEST

START_TEST(a_held_batch_can_be_dropped_or_cancelled)
{
    scene own;
    hold(&own, shared_decoder(WAY_FUSED));
    release(&own);

    odct_error error;
    hold(&own, shared_decoder(WAY_FUSED));
    odct_batch_wait(own.batch);
    odct_batch_cancel(own.batch);
    EXPECT_OK(odct_batch_resume(own.batch, NULL, &error));
    expect_failure(own.batch, ON_DISK, ODCT_ERR_CANCELLED, 0, "cancelled");
    release(&own);
}
END_TEST

START_TEST(a_held_batch_outlives_its_decoder)
{
    const odct_decoder_params params = params_for((way)_i);
    odct_decoder *decoder = new_decoder(&params);
    scene own;
    hold(&own, decoder);
    odct_decoder_destroy(decoder);
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    ck_assert_int_eq(odct_batch_info(own.batch, ON_DISK, &info), ODCT_OK);
    ck_assert_int_eq(odct_batch_resume(own.batch, NULL, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "destroyed");
    release(&own);
}
END_TEST

START_TEST(a_forked_child_can_hold_a_batch)
{
    odct_decoder *decoder = shared_decoder(WAY_HOST);
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        scene own;
        odct_info info = ODCT_INFO_INIT;
        odct_result result = ODCT_RESULT_INIT;
        hold(&own, decoder);
        _exit(odct_batch_info(own.batch, ON_DISK, &info) != ODCT_OK || info.width != 70 ||
              odct_batch_resume(own.batch, NULL, NULL) != ODCT_OK ||
              odct_batch_result(own.batch, ON_DISK, &result) != ODCT_OK ||
              result.shape.width != 70);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

void add_hold_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_held_batch_takes_the_options_that_its_headers_suggest, 0,
                        WAY_COUNT);
    tcase_add_test(tests, a_held_batch_can_be_dropped_or_cancelled);
    tcase_add_loop_test(tests, a_held_batch_outlives_its_decoder, WAY_HYBRID, WAY_COUNT);
    tcase_add_test(tests, a_forked_child_can_hold_a_batch);
}
