/* Requests for files on disk, and checks of single results of a batch. */
#include "tests/support/results.h"

#include <unistd.h>

odct_route route_of(way how)
{
    return params_for(how).route;
}

trial photo_trial(uint64_t seed, uint32_t width, uint32_t height, const odct_options *options)
{
    const image_spec spec = photo_spec(seed, width, height);
    return make_trial(&spec, options);
}

path store_file(const char *name, image_file file, uint64_t size)
{
    const path stored = scratch_path(name);
    write_file(stored.text, file.data, file.size);
    ck_assert_int_eq(truncate(stored.text, (off_t)ODCT_MAX(size, file.size)), 0);
    return stored;
}

odct_request request_for_path(const char *name)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.source = ODCT_SOURCE_PATH;
    request.path = name;
    return request;
}

odct_request request_for_part(int descriptor, uint64_t position, size_t size)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.source = ODCT_SOURCE_DESCRIPTOR;
    request.descriptor = descriptor;
    request.position = position;
    request.size = size;
    return request;
}

odct_batch *submit_all(odct_decoder *decoder, const odct_request *requests, size_t count)
{
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, requests, count, &batch, &error));
    return batch;
}

void expect_image(odct_batch *batch, size_t index, const reference_image *expected,
                  const uint8_t *pixels, odct_route route)
{
    odct_result result = ODCT_RESULT_INIT;
    odct_batch_result(batch, index, &result);
    const difference first =
        reference_compare(expected, &result, pixels ? pixels : result.pixels, 0);
    if (expected->status < ODCT_OK || first.found || result.route != route || result.error_number)
        ck_abort_msg("request %zu, by route %d (%s) for %d, with errno %d: %s", index, result.route,
                     result.reason, route, result.error_number, first.text);
}

void expect_failure(odct_batch *batch, size_t index, odct_status status, int error_number,
                    const char *words)
{
    odct_result result = ODCT_RESULT_INIT;
    odct_batch_result(batch, index, &result);
    ck_assert_msg(result.status == status && result.error_number == error_number &&
                      strstr(result.message, words) && !result.pixels && !result.shape.size,
                  "request %zu gives \"%s\" (%d, errno %d) instead of \"%s\" (%d, errno %d)", index,
                  result.message, result.status, result.error_number, words, status, error_number);
}
