/* Decoding in the application's own context, and in order with the commands in its queue. */
#include "cl/devices.h"
#include "tests/suites.h"
#include "tests/support/trial.h"

#include <time.h>

/* The decoder is left with the only references to the context and the queue. */
static odct_decoder *decoder_on_own_queue(way how)
{
    cl_device_id device;
    odct_error error;
    EXPECT_OK(odct_cl_select(device_of(shared_decoder(WAY_FUSED)).name, &device, &error));
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    EXPECT_CL(code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    EXPECT_CL(code);

    odct_decoder_params params = params_for(how);
    params.device = "ignored";
    odct_decoder *decoder;
    EXPECT_OK(odct_decoder_create_cl(&params, queue, &decoder, &error));
    ck_assert_ptr_eq(queue_of(decoder), queue);
    EXPECT_CL(clReleaseCommandQueue(queue));
    EXPECT_CL(clReleaseContext(context));
    return decoder;
}

/* The queue holds a command that clears the buffer, behind a fence. A decoder that did not wait for
 * it would have its pixels wiped out. */
static void check_order(odct_decoder *decoder, way how, const trial *image)
{
    const size_t size = image->expected.shape.size;
    cl_command_queue queue = queue_of(decoder);
    odct_request request = request_for(image->file, &image->options);
    request.buffer = filled_buffer(decoder, size);
    cl_int code;
    cl_event fence = clCreateUserEvent(context_of(decoder), &code);
    EXPECT_CL(code);
    const uint8_t zero = 0;
    EXPECT_CL(clEnqueueFillBuffer(queue, request.buffer, &zero, 1, 0, size, 1, &fence, NULL));
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, &request, 1, &batch, &error));
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL); /* Time to do it too early. */
    EXPECT_CL(clSetUserEventStatus(fence, CL_COMPLETE));

    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, 0, &result), ODCT_OK);
    ck_assert_int_eq(result.route, params_for(how).route);
    uint8_t *pixels = read_buffer(decoder, request.buffer);
    expect_bytes(pixels, image->expected.pixels, size, "the buffer");
    free(pixels);
    odct_batch_release(batch);
    EXPECT_CL(clReleaseEvent(fence));
    EXPECT_CL(clReleaseMemObject(request.buffer));
}

static const way ways[] = {WAY_FUSED, WAY_HOST};

START_TEST(it_writes_after_what_was_queued)
{
    odct_decoder *decoder = decoder_on_own_queue(ways[_i]);
    trial trials[12];
    for (size_t i = 0; i < ODCT_COUNT(trials); i++) {
        const image_spec spec = photo_spec(i, 61, 47);
        const odct_options options = random_options(i, &spec);
        trials[i] = make_trial(&spec, &options);
    }
    scatter_trials(trials, ODCT_COUNT(trials), 1);
    run_trials(decoder, ways[_i], trials, ODCT_COUNT(trials));
    check_order(decoder, ways[_i], &trials[0]);
    free_trials(trials, ODCT_COUNT(trials));
    odct_decoder_destroy(decoder);
}
END_TEST

START_TEST(a_blocked_queue_holds_up_no_other_batch)
{
    odct_decoder_params params = params_for(WAY_FUSED);
    params.threads = 1;
    odct_decoder *decoder;
    odct_error error;
    EXPECT_OK(odct_decoder_create(&params, &decoder, &error));
    const image_spec spec = photo_spec(1, 61, 47);
    const odct_options options = ODCT_OPTIONS_INIT;
    trial image = make_trial(&spec, &options);
    const odct_request to_host = request_for(image.file, NULL);
    odct_request to_buffer = to_host;
    to_buffer.buffer = filled_buffer(decoder, image.expected.shape.size);
    cl_int code;
    cl_event fence = clCreateUserEvent(context_of(decoder), &code);
    EXPECT_CL(code);
    EXPECT_CL(clEnqueueMarkerWithWaitList(queue_of(decoder), 1, &fence, NULL));

    odct_batch *batch;
    EXPECT_OK(odct_submit(decoder, &to_buffer, 1, &batch, &error));
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(decoder, &to_host, &result), ODCT_OK);
    EXPECT_CL(clSetUserEventStatus(fence, CL_COMPLETE));
    ck_assert_int_eq(odct_batch_wait(batch), ODCT_OK);

    free(result.pixels);
    odct_batch_release(batch);
    EXPECT_CL(clReleaseEvent(fence));
    EXPECT_CL(clReleaseMemObject(to_buffer.buffer));
    free_trials(&image, 1);
    odct_decoder_destroy(decoder);
}
END_TEST

START_TEST(a_buffer_that_cannot_be_written_is_refused)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const cl_mem_flags flags[] = {CL_MEM_READ_ONLY, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_NO_ACCESS};
    for (size_t i = 0; i < ODCT_COUNT(flags); i++) {
        cl_int code;
        odct_request request = ODCT_REQUEST_INIT;
        request.buffer = clCreateBuffer(context_of(decoder), flags[i], 64, NULL, &code);
        EXPECT_CL(code);
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_decode(decoder, &request, &result), ODCT_ERR_ARGUMENT);
        EXPECT_TEXT(result.message, "must be writable");
        EXPECT_CL(clReleaseMemObject(request.buffer));
    }
}
END_TEST

START_TEST(a_missing_queue_is_refused)
{
    odct_decoder *decoder;
    odct_error error;
    ck_assert_int_eq(odct_decoder_create_cl(NULL, NULL, &decoder, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "queue is NULL");
}
END_TEST

void add_queue_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, it_writes_after_what_was_queued, ways);
    tcase_add_test(tests, a_blocked_queue_holds_up_no_other_batch);
    tcase_add_test(tests, a_buffer_that_cannot_be_written_is_refused);
    tcase_add_test(tests, a_missing_queue_is_refused);
}
