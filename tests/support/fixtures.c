/* Shared decoders, files, filled memory and assertions. */
#include "tests/support/fixtures.h"

static odct_decoder *shared[WAY_COUNT];

odct_decoder_params params_for(way how)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.threads = 4; /* So that chunks overlap in the same way on every machine. */
    params.route = ODCT_ROUTE_DEVICE;
    params.idct = how == WAY_TWO_PASS ? ODCT_IDCT_TWO_PASS : ODCT_IDCT_FUSED;
    if (how == WAY_HYBRID)
        params.route = ODCT_ROUTE_HYBRID;
    if (how == WAY_HOST)
        params.route = ODCT_ROUTE_HOST;
    return params;
}

odct_decoder *new_decoder(const odct_decoder_params *params)
{
    odct_decoder *decoder;
    odct_error error;
    EXPECT_OK(odct_decoder_create(params, &decoder, &error));
    return decoder;
}

odct_decoder *shared_decoder(way how)
{
    const odct_decoder_params params = params_for(how);
    if (!shared[how])
        shared[how] = new_decoder(&params);
    return shared[how];
}

void release_shared_decoders(void)
{
    for (int how = 0; how < WAY_COUNT; how++) {
        odct_decoder_destroy(shared[how]);
        shared[how] = NULL;
    }
}

cl_command_queue queue_of(odct_decoder *decoder)
{
    cl_command_queue queue;
    odct_error error;
    EXPECT_OK(odct_decoder_queue(decoder, &queue, &error));
    return queue;
}

cl_context context_of(odct_decoder *decoder)
{
    cl_command_queue queue = queue_of(decoder);
    cl_context context;
    EXPECT_CL(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    return context;
}

odct_device_info device_of(odct_decoder *decoder)
{
    odct_device_info info = ODCT_DEVICE_INFO_INIT;
    ck_assert_int_eq(odct_decoder_device(decoder, &info), ODCT_OK);
    return info;
}

void *filled_memory(size_t size)
{
    void *memory = malloc(ODCT_MAX(size, 1));
    ck_assert_ptr_nonnull(memory);
    return memset(memory, FILL, size);
}

cl_mem filled_buffer(odct_decoder *decoder, size_t size)
{
    void *bytes = filled_memory(size);
    cl_int code;
    cl_mem buffer = clCreateBuffer(context_of(decoder), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   size, bytes, &code);
    free(bytes);
    EXPECT_CL(code);
    return buffer;
}

uint8_t *read_buffer(odct_decoder *decoder, cl_mem buffer)
{
    size_t size;
    EXPECT_CL(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    uint8_t *bytes = filled_memory(size);
    cl_command_queue queue = queue_of(decoder);
    EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    return bytes;
}

void expect_bytes(const void *actual, const void *expected, size_t size, const char *what)
{
    const uint8_t *ours = actual, *theirs = expected;
    if (memcmp(ours, theirs, size) == 0)
        return;
    size_t i = 0;
    while (ours[i] == theirs[i])
        i++;
    ck_abort_msg("%s: byte %zu of %zu is %d instead of %d", what, i, size, ours[i], theirs[i]);
}

void expect_filled(const void *memory, size_t size, const char *what)
{
    void *untouched = filled_memory(size);
    expect_bytes(memory, untouched, size, what);
    free(untouched);
}

image_file make_jpeg(const image_spec *spec)
{
    const image_file file = generate_jpeg(spec);
    ck_assert_msg(file.data, "cannot generate %s", describe_spec(spec).text);
    return file;
}

image_file make_photo(uint32_t width, uint32_t height)
{
    const image_spec spec = photo_spec(1, width, height);
    return make_jpeg(&spec);
}

odct_request request_for(image_file file, const odct_options *options)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.data = file.data;
    request.size = file.size;
    request.options = options;
    return request;
}

odct_result expect_decode(odct_decoder *decoder, image_file file, const odct_options *options,
                          odct_route route, const char *reason)
{
    const odct_request request = request_for(file, options);
    odct_result result = ODCT_RESULT_INIT;
    const odct_status status = odct_decode(decoder, &request, &result);
    ck_assert_int_eq(status, result.status);
    ck_assert_msg(status >= ODCT_OK, "status %d: %s", status, result.message);
    const difference first = reference_check(&request, &result);
    free(result.pixels);
    result.pixels = NULL;
    ck_assert_msg(!first.found, "%s", first.text);
    ck_assert_msg(result.route == route && strcmp(result.reason, reason) == 0,
                  "route %d (%s) instead of %d (%s)", result.route, result.reason, route, reason);
    return result;
}

void expect_refusal(odct_decoder *decoder, const odct_request *request, odct_status status,
                    const char *words)
{
    odct_result result = ODCT_RESULT_INIT;
    const odct_status returned = odct_decode(decoder, request, &result);
    ck_assert_msg(returned == status && result.status == status,
                  "status %d (%s) instead of %d (%s)", returned, result.message, status, words);
    EXPECT_TEXT(result.message, words);
    ck_assert_ptr_null(result.pixels);
    ck_assert_uint_eq(result.shape.size, 0);
}

void expect_bad_header(image_file file, const odct_options *options, odct_status status,
                       const char *words)
{
    const odct_request request = request_for(file, options);
    expect_refusal(shared_decoder(WAY_HOST), &request, status, words);
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    ck_assert_int_eq(odct_probe(file.data, file.size, options, &info, &error), status);
    EXPECT_TEXT(error.message, words);
}
