/* Reading and writing coefficients, against libjpeg-turbo's own calls for that. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

static const way ways[] = {WAY_FUSED, WAY_HYBRID, WAY_HOST};
static const odct_options as_blocks = {sizeof as_blocks, .format = ODCT_FORMAT_COEFFICIENTS};

static odct_result expect_result(way how, const odct_request *request, odct_route route)
{
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(shared_decoder(how), request, &result);
    ck_assert_msg(result.status == ODCT_OK, "%s", result.message);
    ck_assert_msg(result.route == route, "route %d (%s)", result.route, result.reason);
    return result;
}

static odct_route route_of_file(way how)
{
    return how == WAY_HOST     ? ODCT_ROUTE_HOST
           : how == WAY_HYBRID ? ODCT_ROUTE_HYBRID
                               : ODCT_ROUTE_DEVICE;
}

static odct_route route_of_blocks(way how)
{
    return how == WAY_HOST ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE;
}

/* One that the device takes. */
static image_spec draw_spec(uint64_t seed)
{
    image_spec spec = random_spec(seed, seed % 10 ? 70 : 300);
    spec.coding = seed % 3 ? CODING_BASELINE : CODING_PROGRESSIVE_RANDOM;
    return spec;
}

static void expect_blocks_of(image_file file, const odct_coefficients *found, const uint8_t *blocks)
{
    size_t done = 0;
    for (uint32_t c = 0; c < found->components; c++) {
        const component_blocks expected = read_blocks(file, c);
        const size_t size = (size_t)expected.wide * expected.high * 128;
        ck_assert_uint_eq(found->blocks_wide[c], expected.wide);
        ck_assert_uint_eq(found->blocks_high[c], expected.high);
        expect_bytes(found->quantizers[c], expected.quantizer, 128, "a quantizer");
        expect_bytes(blocks + done, expected.terms, size, "a component");
        done += size;
        free(expected.terms);
    }
    ck_assert_uint_eq(found->size, done);
}

static odct_request request_from(const odct_coefficients *source, const odct_options *options,
                                 const odct_encoding *encoding)
{
    return (odct_request){.struct_size = sizeof(odct_request),
                          .options = options,
                          .source = ODCT_SOURCE_COEFFICIENTS,
                          .encoding = encoding,
                          .source_coefficients = source};
}

/* The source must give a file with the same coefficients, and the pixels of the original. */
static void expect_round_trip(way how, const odct_coefficients *source, const uint8_t *blocks,
                              image_file original, uint64_t seed)
{
    const odct_encoding encoding = {sizeof encoding, .optimize = seed % 4 == 1,
                                    .progressive = seed % 4 == 2};
    odct_request request = request_from(source, &as_blocks, &encoding);
    const odct_result written = expect_result(how, &request, route_of_blocks(how));
    expect_blocks_of((image_file){written.pixels, written.size}, source, blocks);
    const reference_image expected = reference_decode(original.data, original.size, NULL);
    const reference_image again = reference_decode(written.pixels, written.size, NULL);
    ck_assert_uint_eq(again.shape.size, expected.shape.size);
    expect_bytes(again.pixels, expected.pixels, expected.shape.size, "the new file's pixels");

    request = request_from(source, NULL, NULL);
    const odct_result decoded = expect_result(how, &request, route_of_blocks(how));
    const difference first = reference_compare(&expected, &decoded, decoded.pixels, 0);
    ck_assert_msg(!first.found, "%s", first.text);
    free(decoded.pixels);
    free(again.pixels);
    free(expected.pixels);
    free(written.pixels);
}

START_TEST(in_host_memory)
{
    for (uint64_t seed = 0; seed < 40; seed++) {
        const image_spec spec = draw_spec(seed);
        const image_file file = make_jpeg(&spec);
        odct_coefficients found = ODCT_COEFFICIENTS_INIT;
        odct_request request = request_for(file, &as_blocks);
        request.coefficients = &found;
        const odct_result result = expect_result(ways[_i], &request, route_of_file(ways[_i]));
        ck_assert_ptr_eq(found.data, result.pixels);
        ck_assert_uint_eq(found.size, result.shape.size);
        ck_assert_uint_eq(found.orientation, ODCT_MAX(spec.orientation, 1));
        ck_assert_uint_eq(result.consumed, file.size);
        expect_blocks_of(file, &found, result.pixels);
        expect_round_trip(ways[_i], &found, result.pixels, file, seed);
        free(result.pixels);
        free(file.data);
    }
}
END_TEST

START_TEST(in_a_buffer)
{
    odct_decoder *decoder = shared_decoder(ways[_i]);
    for (uint64_t seed = 100; seed < 116; seed++) {
        const image_spec spec = draw_spec(seed);
        const image_file file = make_jpeg(&spec);
        odct_info info = ODCT_INFO_INIT;
        ck_assert_int_eq(odct_probe(file.data, file.size, &as_blocks, &info, NULL), ODCT_OK);
        odct_coefficients found = ODCT_COEFFICIENTS_INIT;
        odct_request request = request_for(file, &as_blocks);
        request.coefficients = &found;
        request.offset = seed % 2 ? 32 : 2 * (seed % 8);
        request.buffer = filled_buffer(decoder, request.offset + info.shape.size + 16);
        expect_result(ways[_i], &request, route_of_file(ways[_i]));
        uint8_t *copy = read_buffer(decoder, request.buffer);
        expect_filled(copy, request.offset, "before the blocks");
        expect_filled(copy + request.offset + info.shape.size, 16, "after the blocks");
        expect_blocks_of(file, &found, copy + request.offset);
        expect_round_trip(ways[_i], &found, copy + request.offset, file, seed);
        free(copy);
        EXPECT_CL(clReleaseMemObject(request.buffer));
        free(file.data);
    }
}
END_TEST

/* The turned file is compared with jpegtran's elsewhere. All outputs share one reading. */
START_TEST(turned_coefficients_are_those_of_the_turned_file)
{
    image_spec spec = photo_spec(5, 203, 181);
    spec.v_sampling[0] = 1;
    const image_file file = make_jpeg(&spec);
    const odct_encoding encoding = ODCT_ENCODING_INIT;
    for (odct_turn turn = ODCT_TURN_NONE; turn <= ODCT_TURN_270; turn++) {
        const odct_step steps[] = {
            {ODCT_STEP_TURN, .as.turn = turn},
            {ODCT_STEP_CROP, .as.crop = {17, 40, .width = 150, .height = 131}}};
        const odct_options options = {sizeof options, ODCT_FORMAT_COEFFICIENTS, .steps = steps,
                                      .step_count = 2, .trim = 1};
        odct_coefficients found = ODCT_COEFFICIENTS_INIT;
        odct_request requests[] = {request_for(file, &options), request_for(file, NULL),
                                   request_for(file, &options)};
        requests[0].coefficients = &found;
        requests[1].source = requests[2].source = ODCT_SOURCE_PREVIOUS;
        requests[2].encoding = &encoding;
        odct_batch *batch;
        odct_error error;
        EXPECT_OK(odct_submit(shared_decoder(ways[_i]), requests, 3, &batch, &error));
        odct_result pixels = ODCT_RESULT_INIT, written = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_wait(batch), ODCT_OK);
        odct_batch_result(batch, 1, &pixels);
        odct_batch_result(batch, 2, &written);
        ck_assert_int_eq(written.route, route_of_file(ways[_i]));
        ck_assert(!reference_check(&requests[1], &pixels).found);
        expect_blocks_of((image_file){written.pixels, written.size}, &found,
                         (const uint8_t *)found.data);
        odct_batch_release(batch);
    }
    free(file.data);
}
END_TEST

/* A file may put another table into a slot once the component that had it has been sent. */
START_TEST(a_slot_that_is_used_twice)
{
    image_spec spec = photo_spec(0, 40, 24);
    spec.coding = CODING_MULTI_SCAN;
    image_file file = make_jpeg(&spec);
    const size_t components = find_marker(file, MARKER_SOF0, 0) + 10;
    file.data[components + 5] = file.data[components + 8] = 0;
    uint8_t table[69] = {0xFF, MARKER_DQT, 0, 67, 0};
    memset(table + 5, 3, 64);
    insert_bytes(&file, find_marker(file, MARKER_SOS, 1), table, sizeof table);
    odct_coefficients found = ODCT_COEFFICIENTS_INIT;
    odct_request request = request_for(file, &as_blocks);
    request.coefficients = &found;
    const odct_result result =
        expect_result(ways[_i], &request, ODCT_MAX(route_of_file(ways[_i]), ODCT_ROUTE_HYBRID));
    ck_assert_int_ne(memcmp(found.quantizers[0], found.quantizers[2], 128), 0);
    expect_blocks_of(file, &found, result.pixels);

    const odct_encoding encoding = ODCT_ENCODING_INIT;
    request.coefficients = NULL;
    request.encoding = &encoding;
    const odct_result written = expect_result(ways[_i], &request, result.route);
    expect_blocks_of((image_file){written.pixels, written.size}, &found, result.pixels);
    free(written.pixels);
    free(result.pixels);
    free(file.data);
}
END_TEST

static odct_coefficients two_blocks(const int16_t terms[128])
{
    odct_coefficients source = {sizeof source, 16,         8, 1, ODCT_COLORSPACE_GRAY, {1}, {1},
                                .data = terms, .size = 256};
    for (int k = 0; k < 64; k++)
        source.quantizers[0][k] = 1;
    return source;
}

START_TEST(terms_that_have_no_code_are_refused)
{
    odct_decoder *decoder = shared_decoder(ways[_i]);
    for (int optimize = 0; optimize < 2; optimize++) {
        const odct_encoding encoding = {sizeof encoding, .optimize = optimize};
        const int16_t large_ac[128] = {[77] = -1024}, large_step[128] = {-1500, [64] = 1500};
        odct_coefficients source = two_blocks(large_ac);
        const odct_request request = request_from(&source, &as_blocks, &encoding);
        expect_refusal(decoder, &request, ODCT_ERR_UNSUPPORTED, "out of range");
        source.data = large_step;
        expect_refusal(decoder, &request, ODCT_ERR_UNSUPPORTED, "out of range");
    }
}
END_TEST

START_TEST(bad_descriptions_are_named)
{
    odct_decoder *decoder = shared_decoder(WAY_HOST);
    const int16_t terms[128] = {0};
    odct_coefficients source = two_blocks(terms), found = ODCT_COEFFICIENTS_INIT;
    odct_request request = request_from(NULL, &as_blocks, NULL);
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "`source_coefficients`");
    request = request_from(&source, NULL, NULL);
    request.coefficients = &found;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "for a format of coefficients");
    request = request_from(&source, &as_blocks, NULL);
    source.size = 255;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "255 bytes, but its blocks need 256");
    source.data = NULL;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "`data` or a `buffer`");
    source.width = 0;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "size 0x8");
    source.quantizers[0][9] = 0;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "factor 9 of quantizer 0 is 0");
    source.v_sampling[0] = 5;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "factors 1x5");
    source.components = 3;
    expect_refusal(decoder, &request, ODCT_ERR_ARGUMENT, "does not have 3 components");

    const image_spec spec = random_12_bit_spec(1, 20);
    const image_file deep = make_jpeg(&spec);
    request = request_for(deep, &as_blocks);
    expect_refusal(decoder, &request, ODCT_ERR_UNSUPPORTED, "only an 8-bit DCT file");
    free(deep.data);
}
END_TEST

void add_coefficient_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, in_host_memory, ways);
    ADD_TEST_FOR_EACH(tests, in_a_buffer, ways);
    ADD_TEST_FOR_EACH(tests, turned_coefficients_are_those_of_the_turned_file, ways);
    ADD_TEST_FOR_EACH(tests, a_slot_that_is_used_twice, ways);
    ADD_TEST_FOR_EACH(tests, terms_that_have_no_code_are_refused, ways);
    tcase_add_test(tests, bad_descriptions_are_named);
}
