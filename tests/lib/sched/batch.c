/* Batches and requests: results of their own, lifetimes, and outputs that will not do. */
#include "tests/suites.h"
#include "tests/support/fixtures.h"

static odct_batch *submit(odct_decoder *decoder, const odct_request *requests, size_t count)
{
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, requests, count, &batch, &error));
    return batch;
}

static odct_result expect_result(odct_batch *batch, size_t index, const odct_request *request,
                                 odct_status status)
{
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, index, &result), status);
    const difference first = reference_check(request, &result);
    ck_assert_msg(!first.found, "image %zu: %s", index, first.text);
    return result;
}

START_TEST(a_bad_image_fails_alone)
{
    const image_file good = make_photo(90, 70);
    odct_options outside = ODCT_OPTIONS_INIT;
    outside.crop_width = outside.crop_height = 1000;
    const odct_request requests[] = {
        request_for(good, NULL),     request_for((image_file){good.data, good.size / 2}, NULL),
        request_for(good, NULL),     request_for((image_file){0}, NULL),
        request_for(good, &outside), request_for(good, NULL),
    };
    static const odct_status statuses[] = {ODCT_OK,           ODCT_WARNING,      ODCT_OK,
                                           ODCT_ERR_NOT_JPEG, ODCT_ERR_ARGUMENT, ODCT_OK};
    static const odct_status worst_of_first[] = {
        ODCT_OK,           ODCT_OK,           ODCT_WARNING,     ODCT_WARNING,
        ODCT_ERR_NOT_JPEG, ODCT_ERR_NOT_JPEG, ODCT_ERR_NOT_JPEG};
    for (size_t count = 0; count <= ODCT_COUNT(requests); count++) {
        odct_batch *batch = submit(shared_decoder((way)_i), requests, count);
        ck_assert_int_eq(odct_batch_wait(batch), worst_of_first[count]);
        for (size_t i = 0; i < count; i++) {
            const odct_result result = expect_result(batch, i, &requests[i], statuses[i]);
            ck_assert(statuses[i] != ODCT_OK || result.route == params_for((way)_i).route);
        }
        odct_result past = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_result(batch, count, &past), ODCT_ERR_ARGUMENT);
        odct_batch_release(batch);
    }
    free(good.data);
}
END_TEST

/* Requests and options are overwritten at once, and lent pixels are read last of all. */
START_TEST(batches_overlap_and_outlive_their_decoder)
{
    enum { BATCHES = 6 };
    const odct_decoder_params params = params_for(_i ? WAY_FUSED : WAY_HOST);
    odct_decoder *decoder = new_decoder(&params);
    const image_file file = make_photo(200, 150);
    odct_options options = ODCT_OPTIONS_INIT;
    options.scale_denom = 8;
    odct_batch *batches[BATCHES];
    for (uint32_t i = 0; i < BATCHES; i++) {
        odct_request request = request_for(file, &options);
        options.scale_num = 4 + i;
        batches[i] = submit(decoder, &request, 1);
        options.scale_num = 0;
        request.size = 0;
    }
    odct_decoder_destroy(decoder);
    for (uint32_t i = BATCHES; i-- > 0;) {
        const odct_request request = request_for(file, &options);
        options.scale_num = 4 + i;
        ck_assert_int_eq(expect_result(batches[i], 0, &request, ODCT_OK).route, params.route);
        odct_batch_release(batches[i]);
    }
    free(file.data);
}
END_TEST

/* The image has 10 rows of 60 bytes. */
static const struct {
    size_t room, pitch;
    const char *words;
} small_outputs[] = {
    {599, 0, "room for 599 bytes, but the image needs 600"},
    {635, 64, "room for 635 bytes, but the image needs 636"},
    {0, 0, "room for 0 bytes"},
    {700, 59, "pitch 59"},
    {700, SIZE_MAX / 9 + 1, "pitch"}, /* Nine of them wrap around to almost nothing. */
};

START_TEST(a_small_output_is_refused_and_untouched)
{
    enum { SIZE = 700 };
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const image_file file = make_photo(20, 10);
    odct_request request = request_for(file, NULL);
    request.pitch = small_outputs[_i].pitch;
    request.pixels = filled_memory(SIZE);
    request.capacity = small_outputs[_i].room;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, small_outputs[_i].words);
    expect_filled(request.pixels, SIZE, "the caller's memory");
    free(request.pixels);

    request.pixels = NULL;
    request.buffer = filled_buffer(decoder, SIZE);
    request.offset = small_outputs[_i].room ? SIZE - small_outputs[_i].room : SIZE_MAX;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, small_outputs[_i].words);
    uint8_t *bytes = read_buffer(decoder, request.buffer);
    expect_filled(bytes, SIZE, "the buffer");
    EXPECT_CL(clReleaseMemObject(request.buffer));
    free(bytes);
    free(file.data);
}
END_TEST

START_TEST(contradictory_requests_are_refused)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const image_file file = make_photo(20, 10);
    odct_request request = request_for((image_file){NULL, 10}, NULL);
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "no data");
    const odct_pixels picture = ODCT_PIXELS_INIT;
    const odct_coefficients blocks = ODCT_COEFFICIENTS_INIT;
    const odct_request without_source[] = {{sizeof request, .path = "a.jpg"},
                                           {sizeof request, .descriptor = 3, .size = SIZE_MAX},
                                           {sizeof request, .source_pixels = &picture},
                                           {sizeof request, .source_coefficients = &blocks}};
    for (size_t i = 0; i < sizeof without_source / sizeof request; i++)
        expect_refusal(decoder, &without_source[i], ODCT_ERR_ARGUMENT, "set `source`");
    request = request_for(file, NULL);
    expect_refusal(NULL, &request, ODCT_ERR_ARGUMENT, "give a decoder");
    expect_refusal(decoder, NULL, ODCT_ERR_ARGUMENT, "requests");
    request.pitch = 64;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "a pitch needs");

    uint8_t pixels[640];
    request.buffer = filled_buffer(shared_decoder(WAY_HYBRID), sizeof pixels);
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "not in the context");
    request.pixels = pixels;
    request.capacity = sizeof pixels;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "both pixels and a buffer");
    EXPECT_CL(clReleaseMemObject(request.buffer));
    free(file.data);
}
END_TEST

void add_batch_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_bad_image_fails_alone, 0, WAY_COUNT);
    tcase_add_loop_test(tests, batches_overlap_and_outlive_their_decoder, 0, 2);
    ADD_TEST_FOR_EACH(tests, a_small_output_is_refused_and_untouched, small_outputs);
    tcase_add_test(tests, contradictory_requests_are_refused);
}
