/* Requests with an encoding: what they combine with, where their files go, and what is refused. */
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tools/diagnostics/encode_case.h"

static const way ways[] = {WAY_FUSED, WAY_HYBRID, WAY_HOST};
static const odct_route routes[] = {ODCT_ROUTE_DEVICE, ODCT_ROUTE_HYBRID, ODCT_ROUTE_HOST};

static void expect_none(difference first)
{
    ck_assert_msg(!first.found, "%s", first.text);
}

static odct_result result_of(odct_batch *batch, size_t index)
{
    odct_result result = ODCT_RESULT_INIT;
    odct_batch_result(batch, index, &result);
    return result;
}

/* The last size is noise at quality 100, which sends them all round again. */
START_TEST(several_sizes_and_the_pixels_from_one_decoding)
{
    enum { OUTPUTS = 4, RAW = 1 };
    image_spec spec = photo_spec(1, 150, 110);
    spec.content = CONTENT_NOISE;
    const image_file file = make_jpeg(&spec);
    odct_options options[OUTPUTS];
    odct_encoding encodings[OUTPUTS];
    odct_request requests[OUTPUTS];
    for (uint32_t i = 0; i < OUTPUTS; i++) {
        options[i] = (odct_options){.struct_size = sizeof *options,
                                    .resize = ODCT_RESIZE_FIT,
                                    .width = 20u << i,
                                    .height = 20u << i};
        encodings[i] = (odct_encoding){
            .struct_size = sizeof *encodings, .quality = 70 + 10 * i, .progressive = i == 2};
        requests[i] = request_for(file, &options[i]);
        requests[i].source = i ? ODCT_SOURCE_PREVIOUS : ODCT_SOURCE_MEMORY;
        requests[i].encoding = i == RAW ? NULL : &encodings[i];
    }
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(shared_decoder(ways[_i]), requests, OUTPUTS, &batch, &error));
    for (size_t i = 0; i < OUTPUTS; i++) {
        const odct_result result = result_of(batch, i);
        ck_assert_int_eq(result.status, ODCT_OK);
        ck_assert_int_eq(result.route, routes[_i]);
        ck_assert(i != RAW || result.size == result.shape.size);
        expect_none((i == RAW ? reference_check : reference_check_encoded)(&requests[i], &result));
    }
    odct_batch_release(batch);
    free(file.data);
}
END_TEST

START_TEST(only_the_file_crosses_the_bus)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    encode_case one;
    encode_case_plain(&one, 1, 400, 300);
    one.from = CASE_JPEG;
    odct_decoder_take_profile(decoder);
    expect_none(encode_cases_run(decoder, &one, 1, ODCT_ROUTE_DEVICE));
    const odct_profile profile = odct_decoder_take_profile(decoder);
    ck_assert_uint_ge(profile.downloaded, one.expected.size);
    ck_assert_uint_le(profile.downloaded, one.expected.size + 256);
}
END_TEST

START_TEST(pixels_give_several_files_and_the_encoding_is_copied)
{
    odct_decoder *decoder = shared_decoder(_i ? WAY_HOST : WAY_FUSED);
    char comment[] = "a comment";
    encode_case cases[2];
    odct_request requests[2];
    for (uint32_t i = 0; i < 2; i++) {
        encode_case_plain(&cases[i], 1, 50, 40);
        cases[i].encoding.quality = 30 + 60 * i;
        cases[i].encoding.comment = comment;
        cases[i].encoding.comment_size = sizeof comment;
        ck_assert(encode_case_prepare(&cases[i], NULL));
        requests[i] = cases[i].request;
    }
    requests[1].source = ODCT_SOURCE_PREVIOUS;
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, requests, 2, &batch, &error));
    memset(comment, 0, sizeof comment);
    cases[0].encoding.quality = cases[0].pixels.width = 1;
    for (size_t i = 0; i < 2; i++) {
        const odct_result result = result_of(batch, i);
        expect_none(
            encode_case_check(&cases[i], &result, _i ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE));
    }
    odct_batch_release(batch);
    encode_case_clear(&cases[0]);
    encode_case_clear(&cases[1]);
}
END_TEST

static odct_status halve(odct_request *request, odct_options *options, const odct_info *info,
                         odct_error *error)
{
    (void)info;
    (void)error;
    *(uint32_t *)request->context = request->encoding->quality;
    options->scale_num = 1;
    options->scale_denom = 2;
    return ODCT_OK;
}

START_TEST(prepare_sees_the_encoding_and_chooses_what_is_encoded)
{
    const image_file file = make_photo(40, 30);
    odct_encoding encoding = ODCT_ENCODING_INIT;
    encoding.quality = 55;
    uint32_t seen = 0;
    odct_request request = request_for(file, NULL);
    request.prepare = halve;
    request.context = &seen;
    request.encoding = &encoding;
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(ways[_i]), &request, &result), ODCT_OK);
    ck_assert_int_eq(result.route, routes[_i]);
    ck_assert_uint_eq(seen, 55);
    const odct_options half = {.struct_size = sizeof half, .scale_num = 1, .scale_denom = 2};
    request.options = &half;
    expect_none(reference_check_encoded(&request, &result));
    free(result.pixels);
    free(file.data);
}
END_TEST

START_TEST(a_damaged_source_gives_a_file_and_its_warning)
{
    image_file file = make_photo(90, 70);
    file.size -= 200;
    odct_encoding encoding = ODCT_ENCODING_INIT;
    odct_options options = ODCT_OPTIONS_INIT;
    odct_request request = request_for(file, &options);
    request.encoding = &encoding;
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(ways[_i]), &request, &result), ODCT_WARNING);
    expect_none(reference_check_encoded(&request, &result));
    free(result.pixels);
    options.strict = 1;
    expect_refusal(shared_decoder(ways[_i]), &request, ODCT_ERR_TRUNCATED, "Premature end");
    free(file.data);
}
END_TEST

START_TEST(too_little_room_is_untouched_and_told_the_size)
{
    encode_case one;
    encode_case_plain(&one, 1, 50, 40);
    one.from = CASE_JPEG;
    one.to_caller = true;
    ck_assert(encode_case_prepare(&one, NULL));
    memset(one.request.pixels, FILL, one.request.capacity--);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(ways[_i]), &one.request, &result),
                     ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(result.message, "the file needs");
    ck_assert_ptr_null(result.pixels);
    ck_assert_uint_eq(result.size, one.expected.size);
    expect_filled(one.request.pixels, one.expected.size, "the caller's memory");
    encode_case_clear(&one);
}
END_TEST

START_TEST(a_buffer_is_read_after_the_commands_before_it)
{
    odct_decoder *decoder = shared_decoder(_i ? WAY_HOST : WAY_FUSED);
    encode_case one;
    encode_case_plain(&one, 1, 50, 40);
    ck_assert(encode_case_prepare(&one, NULL));
    one.pixels.data = NULL;
    one.pixels.buffer = filled_buffer(decoder, one.source.size);
    cl_int code;
    cl_event go = clCreateUserEvent(context_of(decoder), &code);
    EXPECT_CL(code);
    EXPECT_CL(clEnqueueWriteBuffer(queue_of(decoder), one.pixels.buffer, CL_FALSE, 0,
                                   one.source.size, one.source.data, 1, &go, NULL));
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, &one.request, 1, &batch, &error));
    encode_case later; /* It overtakes the first. */
    encode_case_plain(&later, 2, 50, 40);
    expect_none(encode_cases_run(decoder, &later, 1, ODCT_ROUTE_AUTO));
    EXPECT_CL(clSetUserEventStatus(go, CL_COMPLETE));
    const odct_result result = result_of(batch, 0);
    expect_none(encode_case_check(&one, &result, _i ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE));
    odct_batch_release(batch);
    EXPECT_CL(clReleaseEvent(go));
    encode_case_clear(&one);
}
END_TEST

START_TEST(borrowed_pixels_go_as_they_lie)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    encode_case one;
    encode_case_plain(&one, 1, 51, 40);
    ck_assert(encode_case_prepare(&one, NULL));
    void *memory;
    odct_error error;
    EXPECT_OK(odct_borrow(decoder, one.source.size + 1, &memory, &error));
    one.pixels.data = memcpy((uint8_t *)memory + 1, one.source.data, one.source.size);
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(decoder, &one.request, &result);
    expect_none(encode_case_check(&one, &result, ODCT_ROUTE_DEVICE));
    free(result.pixels);
    odct_give_back(memory);
    encode_case_clear(&one);
}
END_TEST

static const uint16_t zero_factor[64] = {1}, large_factor[64] = {8192};

static const struct {
    odct_encoding encoding;
    const char *words;
} bad_encodings[] = {
    {{.quality = 101}, "quality 101"},
    {{.quantizer_count = 1}, "`quantizers` together with"},
    {{.quantizers = zero_factor, .quantizer_count = 5}, "from 1 to 4"},
    {{.quantizers = zero_factor, .quantizer_count = 1, .quality = 5}, "not both"},
    {{.quantizers = zero_factor, .quantizer_count = 1}, "factor 1 of quantizer 0 is 0"},
    {{.quantizers = large_factor, .quantizer_count = 1}, "is 8192"},
    {{.subsampling = (odct_subsampling)6}, "unknown subsampling 6"},
    {{.restart_rows = 1, .restart_interval = 1}, "give only one"},
    {{.restart_interval = 65536}, "at most 65535"},
    {{.x_density = 72}, "density 72x0"},
    {{.density_unit = 3, .x_density = 1, .y_density = 1}, "unit 3"},
    {{.icc_size = 1}, "ICC profile has a size but no data"},
    {{.exif = zero_factor, .exif_size = 1 << 24}, "EXIF block has 16777216 bytes"},
    {{.xmp = zero_factor, .xmp_size = 65505}, "XMP packet has 65505 bytes"},
    {{.comment = zero_factor, .comment_size = 65534}, "comment has 65534 bytes"},
};

static const uint8_t some_pixels[8 * 8 * 3];

static const struct {
    odct_pixels pixels;
    const char *words;
} bad_pixels[] = {
    {{.format = ODCT_FORMAT_AUTO}, "format 8"},
    {{.width = 0, .height = 8}, "size 0x8"},
    {{.width = 8, .height = 65501}, "from 1 to 65500"},
    {{.width = 8, .height = 8}, "either `data` or a `buffer`"},
    {{.width = 8, .height = 8, .data = some_pixels, .pitch = 23}, "pitch 23"},
    {{.width = 8, .height = 8, .data = some_pixels, .size = 191}, "need 192"},
};

static void expect_bad(const odct_request *request, odct_status status, const char *words)
{
    expect_refusal(shared_decoder(WAY_FUSED), request, status, words);
}

static odct_request pixel_request(const odct_pixels *pixels, const odct_encoding *encoding)
{
    return (odct_request){.struct_size = sizeof(odct_request),
                          .source = ODCT_SOURCE_PIXELS,
                          .source_pixels = pixels,
                          .encoding = encoding};
}

static const odct_pixels good_pixels = {.struct_size = sizeof good_pixels,
                                        .width = 8,
                                        .height = 8,
                                        .data = some_pixels,
                                        .size = sizeof some_pixels};

START_TEST(a_bad_encoding_is_named)
{
    odct_encoding encoding = bad_encodings[_i].encoding;
    encoding.struct_size = sizeof encoding;
    const odct_request request = pixel_request(&good_pixels, &encoding);
    expect_bad(&request, ODCT_ERR_ARGUMENT, bad_encodings[_i].words);
}
END_TEST

START_TEST(bad_pixels_are_named)
{
    odct_encoding encoding = ODCT_ENCODING_INIT;
    odct_pixels pixels = bad_pixels[_i].pixels;
    pixels.struct_size = sizeof pixels;
    const odct_request request = pixel_request(&pixels, &encoding);
    expect_bad(&request, ODCT_ERR_ARGUMENT, bad_pixels[_i].words);
}
END_TEST

START_TEST(bad_combinations_are_named)
{
    odct_encoding encoding = ODCT_ENCODING_INIT;
    odct_options options = ODCT_OPTIONS_INIT;
    odct_request request = pixel_request(NULL, &encoding);
    expect_bad(&request, ODCT_ERR_ARGUMENT, "no `source_pixels`");
    request = pixel_request(&good_pixels, &encoding);
    request.options = &options;
    options.format = ODCT_FORMAT_CMYK;
    expect_bad(&request, ODCT_ERR_UNSUPPORTED, "keep their colours");

    odct_pixels in_buffer = good_pixels;
    in_buffer.data = NULL;
    in_buffer.buffer = filled_buffer(shared_decoder(WAY_FUSED), sizeof some_pixels);
    in_buffer.offset = 1;
    request = pixel_request(&in_buffer, &encoding);
    expect_bad(&request, ODCT_ERR_ARGUMENT, "has 191 bytes");
    request.source_pixels = &good_pixels;
    request.buffer = in_buffer.buffer;
    expect_bad(&request, ODCT_ERR_ARGUMENT, "cannot go to a `buffer`");
    EXPECT_CL(clReleaseMemObject(in_buffer.buffer));

    const image_file file = make_photo(16, 16);
    request = request_for(file, &options);
    request.encoding = &encoding;
    options = (odct_options){.struct_size = sizeof options, .format = ODCT_FORMAT_YCBCR_PLANES};
    expect_bad(&request, ODCT_ERR_UNSUPPORTED, "planes cannot be encoded");
    options = (odct_options){
        .struct_size = sizeof options, .resize = ODCT_RESIZE_EXACT, .width = 65501, .height = 1};
    expect_bad(&request, ODCT_ERR_ARGUMENT, "from 1 to 65500");
    free(file.data);
}
END_TEST

START_TEST(max_pixels_applies_to_pixels)
{
    odct_decoder_params params = params_for(WAY_HOST);
    params.max_pixels = 63;
    odct_decoder *decoder = new_decoder(&params);
    odct_encoding encoding = ODCT_ENCODING_INIT;
    const odct_request request = pixel_request(&good_pixels, &encoding);
    expect_refusal(decoder, &request, ODCT_ERR_LIMIT, "64 pixels");
    odct_decoder_destroy(decoder);
}
END_TEST

void add_file_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, several_sizes_and_the_pixels_from_one_decoding, ways);
    tcase_add_test(tests, only_the_file_crosses_the_bus);
    tcase_add_loop_test(tests, pixels_give_several_files_and_the_encoding_is_copied, 0, 2);
    ADD_TEST_FOR_EACH(tests, prepare_sees_the_encoding_and_chooses_what_is_encoded, ways);
    ADD_TEST_FOR_EACH(tests, a_damaged_source_gives_a_file_and_its_warning, ways);
    ADD_TEST_FOR_EACH(tests, too_little_room_is_untouched_and_told_the_size, ways);
    tcase_add_loop_test(tests, a_buffer_is_read_after_the_commands_before_it, 0, 2);
    tcase_add_test(tests, borrowed_pixels_go_as_they_lie);
    ADD_TEST_FOR_EACH(tests, a_bad_encoding_is_named, bad_encodings);
    ADD_TEST_FOR_EACH(tests, bad_pixels_are_named, bad_pixels);
    tcase_add_test(tests, bad_combinations_are_named);
    tcase_add_test(tests, max_pixels_applies_to_pixels);
}
