/* PNG files, read back by libpng and zlib, with pixels that reach each rule of the kernels. */
#include "kernels/png.h"
#include "tests/suites.h"
#include "tests/support/profiled.h"
#include "tests/support/results.h"
#include "tools/diagnostics/selftest_png.h"

static const odct_encoding png = {sizeof png, .type = ODCT_FILE_PNG};

/* The bytes of a file without metadata, besides those of its IDAT chunks. */
enum { FRAMING = 8 + 25 + 12 };

static odct_result expect_png(way how, odct_request request, uint32_t precision)
{
    odct_result file;
    request.encoding = request.encoding ? request.encoding : &png;
    const char *problem =
        check_png_request(shared_decoder(how), &request, route_of(how), precision, &file);
    ck_assert_msg(!problem, "%s", problem);
    return file;
}

static odct_pixels pixels_of(const uint8_t *data, odct_format format, uint32_t width,
                             uint32_t height)
{
    return (odct_pixels){sizeof(odct_pixels), format,          width, height,
                         .data = data,        .size = SIZE_MAX};
}

/* Returns the size of the file. */
static size_t expect_pixels(way how, odct_pixels pixels)
{
    const odct_request request = {sizeof request, .source = ODCT_SOURCE_PIXELS,
                                  .source_pixels = &pixels};
    const odct_result file = expect_png(how, request, 8);
    free(file.pixels);
    return file.size;
}

/* One grey row, whose filtered bytes are these. It overwrites them. */
static size_t expect_filtered(uint8_t *bytes, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        bytes[i] = (uint8_t)(bytes[i] + bytes[i - 1]);
    return expect_pixels(WAY_FUSED, pixels_of(bytes, ODCT_FORMAT_GRAY, count, 1));
}

static uint8_t *noise(size_t size)
{
    rng random = {size};
    uint8_t *bytes = filled_memory(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)rng_next(&random);
    return bytes;
}

static bool has_bytes(const odct_result *file, const void *start, size_t size)
{
    return memmem(file->pixels, file->size, start, size) != NULL;
}

START_TEST(every_format_content_and_precision)
{
    const char *problem = check_png(shared_decoder((way)_i), route_of((way)_i), 70, 200);
    ck_assert_msg(!problem, "%s", problem);
}
END_TEST

START_TEST(every_tiny_size_with_a_pitch)
{
    static const odct_format formats[] = {ODCT_FORMAT_GRAY, ODCT_FORMAT_RGB, ODCT_FORMAT_BGRA,
                                          ODCT_FORMAT_RGB_PLANAR};
    uint8_t *data = noise(1024);
    for (uint32_t i = 0; i < 17 * 3; i++) {
        odct_pixels pixels = pixels_of(data + 1, formats[_i], 1 + i % 17, 1 + i / 17);
        pixels.pitch = i % 2 ? 71 : 0;
        expect_pixels(WAY_FUSED, pixels);
        expect_pixels(WAY_HOST, pixels);
    }
    free(data);
}
END_TEST

START_TEST(pixels_in_a_buffer)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    enum { SIZE = 3 + 31 * 7 * 3 };
    uint8_t *data = noise(SIZE);
    odct_pixels pixels = {sizeof pixels, ODCT_FORMAT_RGB, 31, 7, .offset = 3};
    pixels.buffer = clCreateBuffer(context_of(decoder), CL_MEM_COPY_HOST_PTR, SIZE, data, NULL);
    expect_pixels(WAY_FUSED, pixels);
    EXPECT_CL(clReleaseMemObject(pixels.buffer));
    free(data);
}
END_TEST

START_TEST(runs_of_every_length)
{
    uint8_t *bytes = filled_memory(ODCT_SEGMENT_BYTES), *next = bytes;
    size_t runs = 0;
    for (size_t length = 1; length < 2 * 258 + 6; length += length == 264 ? 250 : 1, runs++)
        next = (uint8_t *)memset(next, (int)length, length) + length;
    ck_assert_uint_lt(expect_filtered(bytes, (uint32_t)(next - bytes)), 4 * runs);
    free(bytes);
}
END_TEST

/* With the rows' types, these streams end just before the end of a segment, at it and just after.
 */
START_TEST(streams_that_end_near_a_segment)
{
    const size_t size = ODCT_SEGMENT_BYTES + 2;
    uint8_t *bytes = noise(size);
    const odct_pixels images[] = {pixels_of(bytes, ODCT_FORMAT_GRAY, ODCT_SEGMENT_BYTES / 2 - 2, 2),
                                  pixels_of(bytes, ODCT_FORMAT_GRAY, ODCT_SEGMENT_BYTES / 2 - 1, 2),
                                  pixels_of(bytes, ODCT_FORMAT_RGB, ODCT_SEGMENT_BYTES / 3, 1),
                                  pixels_of(bytes, ODCT_FORMAT_GRAY, ODCT_SEGMENT_BYTES / 2, 2)};
    ck_assert_uint_le(expect_pixels(WAY_FUSED, images[_i]),
                      FRAMING + size + 2 * ODCT_IDAT_OVERHEAD);
    memset(bytes, 0, size);
    ck_assert_uint_lt(expect_pixels(WAY_FUSED, images[_i]), 200);
    free(bytes);
}
END_TEST

/* Counts that grow like Fibonacci's numbers make the deepest tree. The commonest byte keeps all
 * others from repeating. */
START_TEST(codes_are_cut_to_15_bits)
{
    uint8_t *bytes = memset(filled_memory(ODCT_SEGMENT_BYTES), 0, ODCT_SEGMENT_BYTES);
    uint32_t used = 0;
    for (uint32_t byte = 5, count = 3, before = 2; byte < 23; byte++) {
        for (uint32_t i = 0; i < count; i++, used += 2)
            bytes[used] = (uint8_t)byte;
        count += before;
        before = count - before;
    }
    ck_assert_uint_lt(expect_filtered(bytes, used), used / 3);
    free(bytes);
}
END_TEST

/* Uneven counts give the header many kinds of lengths and of gaps, and its own code a deep tree. */
START_TEST(random_histograms)
{
    enum { COUNT = 9000 };
    uint8_t *bytes = filled_memory(COUNT);
    for (uint64_t seed = 0; seed < 60; seed++) {
        rng random = {seed};
        const uint32_t step = rng_next(&random) | 1, bits = rng_between(&random, 1, 8);
        for (uint32_t i = 0; i < COUNT; i++)
            bytes[i] = (uint8_t)(step * rng_between(&random, 0,
                                                    (1u << rng_between(&random, 0, bits)) - 1));
        ck_assert_uint_lt(expect_filtered(bytes, COUNT), COUNT);
    }
    free(bytes);
}
END_TEST

START_TEST(sizes_beside_libpng)
{
    static const size_t most_percent[] = {[CONTENT_PHOTO] = 100,
                                          [CONTENT_NOISE] = 105,
                                          [CONTENT_FLAT] = 120,
                                          [CONTENT_SCREENSHOT] = 100};
    image_spec spec = photo_spec(1, 401, 303);
    spec.content = (image_content)_i;
    const image_file file = make_jpeg(&spec);
    const odct_result ours = expect_png(WAY_FUSED, request_for(file, NULL), 8);
    const odct_result hosts = expect_png(WAY_HOST, request_for(file, NULL), 8);
    ck_assert_uint_le(100 * ours.size, most_percent[_i] * hosts.size);
    free(ours.pixels);
    free(hosts.pixels);
    free(file.data);
}
END_TEST

START_TEST(the_size_of_a_group_changes_no_byte)
{
    image_spec spec = photo_spec(1, 211, 130);
    spec.content = CONTENT_SCREENSHOT;
    const image_file file = make_jpeg(&spec);
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const odct_result usual = expect_png(WAY_FUSED, request_for(file, NULL), 8);
    const odct_tuning before = odct_decoder_tuning(decoder);
    odct_tuning small = before;
    small.value[ODCT_KNOB_WALK_GROUP] = 32;
    odct_decoder_set_tuning(decoder, &small);
    const odct_result again = expect_png(WAY_FUSED, request_for(file, NULL), 8);
    odct_decoder_set_tuning(decoder, &before);
    ck_assert_uint_eq(again.size, usual.size);
    expect_bytes(again.pixels, usual.pixels, usual.size, "the file");
    free(usual.pixels);
    free(again.pixels);
    free(file.data);
}
END_TEST

START_TEST(a_stored_file_holds_the_rows_as_they_are)
{
    enum { WIDTH = 171, HEIGHT = 130 };
    const image_file file = make_photo(WIDTH, HEIGHT);
    const odct_encoding encoding = {sizeof encoding, .type = ODCT_FILE_PNG,
                                    .png_level = ODCT_PNG_STORED};
    odct_request request = request_for(file, NULL);
    request.encoding = &encoding;
    const odct_result stored = expect_png((way)_i, request, 8);
    const odct_result plain = run_on_host(file, NULL, NULL, ODCT_OK);
    ck_assert_uint_gt(stored.size, plain.size);
    ck_assert(has_bytes(&stored, plain.pixels + 3 * WIDTH, 3 * WIDTH));
    free(stored.pixels);
    free(plain.pixels);
    free(file.data);
}
END_TEST

START_TEST(higher_levels_have_the_same_bytes_on_every_route)
{
    static const int32_t levels[] = {2, 6, 9};
    static const odct_format formats[] = {ODCT_FORMAT_RGB, ODCT_FORMAT_RGB_PLANAR,
                                          ODCT_FORMAT_BGRA};
    const image_file file = make_photo(67, 45);
    const odct_encoding encoding = {sizeof encoding, .type = ODCT_FILE_PNG,
                                    .png_level = levels[_i]};
    const odct_options options = {.struct_size = sizeof options, .format = formats[_i]};
    odct_request request = request_for(file, &options);
    request.encoding = &encoding;
    const odct_result hosts = expect_png(WAY_HOST, request, 8);
    for (way how = WAY_FUSED; how < WAY_HOST; how++) {
        const odct_result ours = expect_png(how, request, 8);
        ck_assert_uint_eq(ours.size, hosts.size);
        expect_bytes(ours.pixels, hosts.pixels, hosts.size, "the file");
        free(ours.pixels);
    }
    free(hosts.pixels);
    free(file.data);
}
END_TEST

START_TEST(one_chunk_holds_all_kinds_of_output)
{
    const odct_encoding jpeg = ODCT_ENCODING_INIT;
    const odct_encoding small = {sizeof small, .type = ODCT_FILE_PNG, .png_level = 6};
    const odct_encoding *const encodings[] = {&png, &small, &jpeg, NULL, &png};
    enum { KINDS = ODCT_COUNT(encodings), COUNT = 2 * KINDS };
    const image_file files[] = {make_photo(67, 45), make_photo(170, 131)};
    odct_request requests[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        requests[i] = request_for(files[i / KINDS], NULL);
        requests[i].source = i % KINDS ? ODCT_SOURCE_PREVIOUS : ODCT_SOURCE_MEMORY;
        requests[i].encoding = encodings[i % KINDS];
    }
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    odct_batch *batch = submit_all(decoder, requests, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        odct_result together = ODCT_RESULT_INIT, alone = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_result(batch, i, &together), ODCT_OK);
        ck_assert_int_eq(together.route, ODCT_ROUTE_DEVICE);
        requests[i].source = ODCT_SOURCE_MEMORY;
        ck_assert_int_eq(odct_decode(decoder, &requests[i], &alone), ODCT_OK);
        ck_assert_uint_eq(together.size, alone.size);
        expect_bytes(together.pixels, alone.pixels, alone.size, "the output");
        free(alone.pixels);
    }
    odct_batch_release(batch);
    free(files[0].data);
    free(files[1].data);
}
END_TEST

START_TEST(only_the_file_crosses_the_bus)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const image_file file = make_photo(200, 150);
    odct_request request = request_for(file, NULL);
    request.encoding = &png;
    odct_result result = ODCT_RESULT_INIT;
    odct_decoder_take_profile(decoder);
    ck_assert_int_eq(odct_decode(decoder, &request, &result), ODCT_OK);
    const uint64_t downloaded = odct_decoder_take_profile(decoder).downloaded;
    ck_assert(downloaded >= result.size && downloaded < result.size + 256);
    free(result.pixels);
    free(file.data);
}
END_TEST

START_TEST(a_file_that_falls_to_the_host_is_a_png_too)
{
    image_file file = make_photo(67, 45);
    file.size -= 200;
    odct_request request = request_for(file, NULL);
    request.encoding = &png;
    odct_result fallen = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_FUSED), &request, &fallen), ODCT_WARNING);
    ck_assert_int_eq(fallen.route, ODCT_ROUTE_HOST);
    const odct_result hosts = run_on_host(file, NULL, &png, ODCT_WARNING);
    ck_assert_uint_eq(fallen.size, hosts.size);
    expect_bytes(fallen.pixels, hosts.pixels, hosts.size, "the file");
    expect_bytes(fallen.pixels, "\x89PNG", 4, "the signature");
    free(fallen.pixels);
    free(hosts.pixels);
    free(file.data);
}
END_TEST

START_TEST(metadata_is_given_or_carried)
{
    image_spec spec = photo_spec(1, 40, 30);
    spec.orientation = 6;
    image_file file = make_jpeg(&spec);
    const image_file profile = generate_profile(PROFILE_DISPLAY_P3);
    insert_profile(&file, profile);
    odct_encoding encoding = {sizeof encoding,   .type = ODCT_FILE_PNG, .density_unit = 2,
                              .x_density = 1,    .y_density = 2,        .comment = "caf\xE9",
                              .comment_size = 4, .xmp = "<\xC3\xA9/>",  .xmp_size = 5};
    odct_request request = request_for(file, NULL);
    request.encoding = &encoding;
    const odct_result result = expect_png((way)_i, request, 8);
    ck_assert(has_bytes(&result, BYTES("iCCPICC profile")));
    ck_assert(has_bytes(&result, BYTES("eXIf")));
    ck_assert(has_bytes(&result, BYTES("pHYs\0\0\0\x64\0\0\0\xC8\1")));
    ck_assert(has_bytes(&result, BYTES("tEXtComment\0caf\xE9")));
    ck_assert(has_bytes(&result, BYTES("iTXtXML:com.adobe.xmp\0\0\0\0\0<\xC3\xA9/>")));
    free(result.pixels);
    free(profile.data);
    free(file.data);
}
END_TEST

START_TEST(what_png_cannot_hold_is_refused)
{
    static const uint32_t wide[3 * 256];
    static const struct {
        odct_encoding encoding;
        odct_options options;
        odct_status status;
        const char *words;
    } cases[] = {
        {{.type = 2}, {0}, ODCT_ERR_ARGUMENT, "unknown type 2"},
        {{.png_level = 1}, {0}, ODCT_ERR_ARGUMENT, "takes no png_level"},
        {{.type = ODCT_FILE_PNG, .png_level = 10}, {0}, ODCT_ERR_ARGUMENT, "from 1 to 9"},
        {{.type = ODCT_FILE_PNG, .quality = 90}, {0}, ODCT_ERR_ARGUMENT, "takes no quality"},
        {{.type = ODCT_FILE_PNG, .iptc = "a", .iptc_size = 1}, {0}, ODCT_ERR_ARGUMENT, "iptc"},
        {{.type = ODCT_FILE_PNG, .icc = "a", .icc_size = 1}, {0}, ODCT_ERR_ARGUMENT, "well-formed"},
        {{.type = ODCT_FILE_PNG}, {.format = ODCT_FORMAT_ARGB}, ODCT_ERR_UNSUPPORTED, "grey, RGB"},
        {{.type = ODCT_FILE_PNG}, {.format = ODCT_FORMAT_NV12}, ODCT_ERR_UNSUPPORTED, "grey, RGB"},
        {{.type = ODCT_FILE_PNG},
         {.format = ODCT_FORMAT_COEFFICIENTS},
         ODCT_ERR_UNSUPPORTED,
         "grey, RGB"},
        {{.type = ODCT_FILE_PNG},
         {.lookup = wide, .lookup_bits = 32},
         ODCT_ERR_UNSUPPORTED,
         "32-bit"},
    };
    const image_file file = make_photo(16, 16);
    for (size_t i = 0; i < ODCT_COUNT(cases); i++) {
        odct_encoding encoding = cases[i].encoding;
        odct_options options = cases[i].options;
        encoding.struct_size = sizeof encoding;
        options.struct_size = sizeof options;
        odct_request request = request_for(file, &options);
        request.encoding = &encoding;
        expect_refusal(shared_decoder(WAY_HOST), &request, cases[i].status, cases[i].words);
    }
    free(file.data);
}
END_TEST

void add_png_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_format_content_and_precision, WAY_TWO_PASS, WAY_COUNT);
    tcase_add_loop_test(tests, every_tiny_size_with_a_pitch, 0, 4);
    tcase_add_test(tests, pixels_in_a_buffer);
    tcase_add_test(tests, runs_of_every_length);
    tcase_add_loop_test(tests, streams_that_end_near_a_segment, 0, 4);
    tcase_add_test(tests, codes_are_cut_to_15_bits);
    tcase_add_test(tests, random_histograms);
    tcase_add_loop_test(tests, sizes_beside_libpng, CONTENT_PHOTO, CONTENT_SCREENSHOT + 1);
    tcase_add_test(tests, the_size_of_a_group_changes_no_byte);
    tcase_add_loop_test(tests, a_stored_file_holds_the_rows_as_they_are, WAY_HYBRID, WAY_COUNT);
    tcase_add_loop_test(tests, higher_levels_have_the_same_bytes_on_every_route, 0, 3);
    tcase_add_test(tests, one_chunk_holds_all_kinds_of_output);
    tcase_add_test(tests, only_the_file_crosses_the_bus);
    tcase_add_test(tests, a_file_that_falls_to_the_host_is_a_png_too);
    tcase_add_loop_test(tests, metadata_is_given_or_carried, WAY_HYBRID, WAY_COUNT);
    tcase_add_test(tests, what_png_cannot_hold_is_refused);
}
