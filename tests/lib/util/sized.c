/* Callers that were built with shorter or longer public structs than the library's. */
#include "tests/suites.h"
#include "tests/support/fixtures.h"

START_TEST(shorter_options_and_params_get_defaults)
{
    odct_decoder_params params;
    memset(&params, FILL, sizeof params);
    params.struct_size = offsetof(odct_decoder_params, device_memory);
    params.device = "auto";
    odct_decoder *decoder = new_decoder(&params);

    odct_options options;
    memset(&options, FILL, sizeof options);
    options.struct_size = offsetof(odct_options, scale_num);
    options.format = ODCT_FORMAT_GRAY;
    const image_file file = make_photo(20, 10);
    const odct_request request = request_for(file, &options);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(decoder, &request, &result), ODCT_OK);
    ck_assert_uint_eq(result.shape.size, 200);
    free(result.pixels);
    free(file.data);
    odct_decoder_destroy(decoder);
}
END_TEST

START_TEST(longer_options_work_unless_they_use_what_is_new)
{
    struct {
        odct_options known;
        uint64_t added;
    } newer = {.known = {.struct_size = sizeof newer, .format = ODCT_FORMAT_BGR}};
    odct_decoder *decoder = shared_decoder(WAY_HOST);
    const image_file file = make_photo(20, 10);
    expect_decode(decoder, file, &newer.known, ODCT_ROUTE_HOST, "");

    const odct_request request = request_for(file, &newer.known);
    newer.added = 1;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "needs a newer version");
    newer.added = 0;
    newer.known.reserved = 1;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "needs a newer version");
    free(file.data);
}
END_TEST

static const size_t request_sizes[] = {offsetof(odct_request, pixels), sizeof(odct_request) + 24};

START_TEST(an_array_of_requests_has_the_callers_stride)
{
    const size_t stride = request_sizes[_i];
    image_file files[3];
    char *array = memset(filled_memory(3 * stride), 0, 3 * stride);
    for (uint32_t i = 0; i < 3; i++) {
        files[i] = make_photo(10 + i, 5);
        odct_request request = request_for(files[i], NULL);
        request.struct_size = stride;
        memcpy(array + i * stride, &request, ODCT_MIN(stride, sizeof request));
    }
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(shared_decoder(WAY_HOST), (odct_request *)array, 3, &batch, &error));
    for (uint32_t i = 0; i < 3; i++) {
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_result(batch, i, &result), ODCT_OK);
        ck_assert_uint_eq(result.shape.width, 10 + i);
        free(files[i].data);
    }
    odct_batch_release(batch);
    free(array);
}
END_TEST

START_TEST(shorter_outputs_are_not_overrun)
{
    const image_file file = make_photo(20, 10);
    odct_info info;
    memset(&info, FILL, sizeof info);
    info.struct_size = offsetof(odct_info, height);
    ck_assert_int_eq(odct_probe(file.data, file.size, NULL, &info, NULL), ODCT_OK);
    ck_assert(info.struct_size == offsetof(odct_info, height) && info.width == 20);
    expect_filled((char *)&info + info.struct_size, sizeof info - info.struct_size, "info");

    const odct_request request = request_for(file, NULL);
    odct_result result;
    memset(&result, FILL, sizeof result);
    result.struct_size = offsetof(odct_result, shape);
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_HOST), &request, &result), ODCT_OK);
    expect_filled((char *)&result + result.struct_size, sizeof result - result.struct_size,
                  "result");
    free(result.pixels);
    free(file.data);
}
END_TEST

START_TEST(longer_outputs_end_in_zeros)
{
    const image_file file = make_photo(20, 10);
    struct {
        odct_info known;
        uint64_t added;
    } newer = {.known.struct_size = sizeof newer, .added = 7};
    ck_assert_int_eq(odct_probe(file.data, file.size, NULL, &newer.known, NULL), ODCT_OK);
    ck_assert(newer.known.struct_size == sizeof newer && newer.known.height == 10);
    ck_assert_uint_eq(newer.added, 0);
    free(file.data);
}
END_TEST

static const size_t uninitialised_sizes[] = {0, 3, SIZE_MAX};

START_TEST(uninitialised_structs_are_refused)
{
    const size_t size = uninitialised_sizes[_i];
    const image_file file = make_photo(20, 10);
    odct_decoder *decoder = shared_decoder(WAY_HOST);
    const odct_options options = {.struct_size = size};
    odct_request request = request_for(file, &options);
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "odct_options.struct_size");
    request.struct_size = size;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "ODCT_REQUEST_INIT");

    request = request_for(file, NULL);
    odct_result result = {.struct_size = size};
    ck_assert_int_eq(odct_decode(decoder, &request, &result), ODCT_ERR_ARGUMENT);
    odct_info info = {.struct_size = size};
    odct_error error;
    ck_assert_int_eq(odct_probe(file.data, file.size, NULL, &info, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "ODCT_INFO_INIT");
    const odct_decoder_params params = {.struct_size = size};
    ck_assert_int_eq(odct_decoder_create(&params, &decoder, &error), ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "odct_decoder_params.struct_size");
    free(file.data);
}
END_TEST

void add_sized_tests(TCase *tests)
{
    tcase_add_test(tests, shorter_options_and_params_get_defaults);
    tcase_add_test(tests, longer_options_work_unless_they_use_what_is_new);
    ADD_TEST_FOR_EACH(tests, an_array_of_requests_has_the_callers_stride, request_sizes);
    tcase_add_test(tests, shorter_outputs_are_not_overrun);
    tcase_add_test(tests, longer_outputs_end_in_zeros);
    ADD_TEST_FOR_EACH(tests, uninitialised_structs_are_refused, uninitialised_sizes);
}
