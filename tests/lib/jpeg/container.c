/* Streams as containers hold them: without tables, without a colour space, or one after another. */
#include "jpeg/container.h"

#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/results.h"

static void add(image_file *to, const void *bytes, size_t size)
{
    to->data = realloc(to->data, to->size + size);
    ck_assert_ptr_nonnull(to->data);
    memcpy(to->data + to->size, bytes, size);
    to->size += size;
}

/* As libtiff would store the file: with its tables apart, and no JFIF or Adobe segment. Its
 * components are numbered from 1, which suggests YCbCr or CMYK. */
static void split(image_file file, image_file *tables, image_file *image)
{
    *tables = *image = (image_file){0};
    add(tables, BYTES("\xFF\xD8"));
    add(image, BYTES("\xFF\xD8"));
    odct_bytes rest = {file.data + 2, file.size - 2};
    odct_marker marker = {0};
    while (marker.code != ODCT_SOS && odct_next_marker(&rest, &marker)) {
        if ((marker.code & 0xF0) == ODCT_APP0)
            continue;
        image_file *to = marker.code == ODCT_DQT || marker.code == ODCT_DHT ? tables : image;
        add(to, marker.after - 2, marker.body.size + 4);
        uint8_t *body = to->data + to->size - marker.body.size;
        for (uint8_t c = 0; marker.code == ODCT_SOF0 && c < body[5]; c++)
            body[6 + 3 * c] = c + 1;
        for (uint8_t c = 0; marker.code == ODCT_SOS && c < body[0]; c++)
            body[1 + 2 * c] = c + 1;
    }
    add(tables, BYTES("\xFF\xD9"));
    add(image, rest.data, rest.size);
}

static odct_container container_of(image_file tables)
{
    odct_container container = ODCT_CONTAINER_INIT;
    container.tables = tables.data;
    container.tables_size = tables.size;
    return container;
}

START_TEST(tables_and_colour_space_come_from_the_container)
{
    const way how = (way)(_i % WAY_COUNT);
    image_spec spec = photo_spec((uint64_t)_i, 53, 37);
    spec.colorspace = (odct_colorspace)(_i / WAY_COUNT);
    spec.tables = TABLES_OPTIMISED;
    spec.restart_interval = (uint32_t)_i % 3;
    trial whole = make_trial(&spec, NULL);
    image_file tables, image;
    split(whole.file, &tables, &image);
    odct_container container = container_of(tables);
    container.has_colorspace = 1;
    container.colorspace = spec.colorspace;
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    const odct_options options = {.struct_size = sizeof options, .container = &container};
    EXPECT_OK(odct_probe(image.data, image.size, &options, &info, &error));
    ck_assert_int_eq(info.colorspace, spec.colorspace);

    odct_request requests[4];
    for (size_t i = 0; i < 4; i++)
        requests[i] = request_for(image, i == 2 ? NULL : &options);
    odct_batch *batch = submit_all(shared_decoder(how), requests, 4);
    memset(tables.data, 0, tables.size);
    for (size_t i = 0; i < 4; i += 1 + i % 2)
        expect_image(batch, i, &whole.expected, NULL, route_of(how));
    expect_failure(batch, 2, ODCT_ERR_CORRUPT, 0, "Quantization table 0x00 was not defined");
    expect_bad_header(image, NULL, ODCT_ERR_CORRUPT, "Quantization table 0x00 was not defined");
    odct_batch_release(batch);
    free_trials(&whole, 1);
    free(tables.data);
    free(image.data);
}
END_TEST

static odct_status count_comment(odct_request *request, odct_options *options,
                                 const odct_info *info, odct_error *error)
{
    (void)info;
    odct_encoding kept = {.struct_size = sizeof kept, .keep = ODCT_KEEP_COMMENT};
    void *memory;
    const odct_status status =
        odct_read_metadata(request->data, request->size, options, &kept, &memory, error);
    *(size_t *)request->context = kept.comment_size;
    free(memory);
    return status;
}

START_TEST(later_outputs_and_prepare_get_the_first_container)
{
    const image_spec spec = photo_spec(1, 20, 10);
    trial whole = make_trial(&spec, NULL);
    image_file tables, image;
    split(whole.file, &tables, &image);
    insert_segment(&image, ODCT_COM, BYTES("tile"));
    odct_container container = container_of(tables);
    const odct_options options = {.struct_size = sizeof options, .container = &container};
    size_t comment_size = 0;
    const odct_request requests[] = {request_for(image, &options),
                                     {.struct_size = sizeof(odct_request),
                                      .source = ODCT_SOURCE_PREVIOUS,
                                      .prepare = count_comment,
                                      .context = &comment_size}};
    odct_batch *batch = submit_all(shared_decoder(WAY_HOST), requests, 2);
    memset(tables.data, 0, tables.size);
    memset(&container, 0, sizeof container);
    expect_image(batch, 1, &whole.expected, NULL, ODCT_ROUTE_HOST);
    ck_assert_uint_eq(comment_size, 4);
    odct_batch_release(batch);
    free_trials(&whole, 1);
    free(tables.data);
    free(image.data);
}
END_TEST

static void expect_both(const odct_container *container, image_file image, odct_status status,
                        const char *words)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    const odct_options options = {.struct_size = sizeof options, .container = container};
    ck_assert_int_eq(odct_probe(image.data, image.size, &options, &info, &error), status);
    EXPECT_TEXT(error.message, words);
    const odct_request request = request_for(image, &options);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_FUSED), &request, &result), status);
    EXPECT_TEXT(result.message, words);
    free(result.pixels);
}

START_TEST(a_wrong_container_is_named)
{
    const image_file file = make_photo(20, 10);
    image_file tables, image;
    split(file, &tables, &image);
    odct_container container = container_of(file);
    expect_both(&container, image, ODCT_ERR_CORRUPT, "in the separate tables: they hold an image");
    container = container_of((image_file){tables.data + 1, tables.size - 1});
    expect_both(&container, image, ODCT_ERR_CORRUPT, "in the separate tables: Not a JPEG");
    container = container_of((image_file){tables.data, tables.size - 2});
    expect_both(&container, image, ODCT_WARNING, "in the separate tables: Premature end");
    container = container_of((image_file){NULL, 5});
    expect_both(&container, image, ODCT_ERR_ARGUMENT, "without `tables`");
    container = container_of(tables);
    container.colorspace = ODCT_COLORSPACE_CMYK;
    expect_both(&container, image, ODCT_ERR_ARGUMENT, "needs `has_colorspace`");
    container.has_colorspace = 1;
    expect_both(&container, image, ODCT_ERR_ARGUMENT, "is CMYK, but the number of components is 3");
    free(file.data);
    free(tables.data);
    free(image.data);
}
END_TEST

START_TEST(probing_misses_a_huffman_table_as_decoding_does)
{
    image_spec spec = photo_spec(1, 20, 10);
    spec.coding = CODING_PROGRESSIVE;
    const image_file file = make_jpeg(&spec);
    uint8_t *segment = memmem(file.data, file.size, BYTES("\xFF\xC4"));
    segment[1] = ODCT_COM;
    expect_bad_header(file, NULL, ODCT_ERR_CORRUPT, "Huffman table 0x00 was not defined");
    free(file.data);
}
END_TEST

START_TEST(plain_cmyk_is_converted_without_inverting)
{
    image_spec spec = photo_spec(3, 41, 23);
    spec.colorspace = ODCT_COLORSPACE_CMYK;
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_CMYK;
    trial inks = make_trial(&spec, &options);
    uint8_t expected[41 * 23 * 3];
    for (size_t i = 0; i < sizeof expected; i++) {
        const uint8_t *ink = inks.expected.pixels + i / 3 * 4;
        expected[i] = (uint8_t)(((255 - ink[i % 3]) * (255 - ink[3]) + 127) / 255);
    }
    odct_container container = ODCT_CONTAINER_INIT;
    container.plain_cmyk = 1;
    options.container = &container;
    const odct_options rgb = {.struct_size = sizeof rgb, .container = &container};
    odct_request requests[] = {request_for(inks.file, &options), request_for(inks.file, &rgb)};
    odct_batch *batch = submit_all(shared_decoder((way)_i), requests, 2);
    expect_image(batch, 0, &inks.expected, NULL, route_of((way)_i));
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, 1, &result), ODCT_OK);
    expect_bytes(result.pixels, expected, sizeof expected, "RGB");
    odct_batch_release(batch);
    free_trials(&inks, 1);
}
END_TEST

/* Each frame has a thumbnail, and is followed by what only looks like the start of an image. */
START_TEST(frames_are_found_and_tell_their_length)
{
    enum { FRAMES = 12 };
    const image_file thumbnail = make_photo(8, 8);
    image_file stream = {0};
    trial trials[FRAMES];
    size_t starts[FRAMES], lengths[FRAMES];
    for (uint32_t i = 0; i < FRAMES; i++) {
        image_spec spec = photo_spec(i, 30 + 25 * i, 20 + 15 * i);
        spec.coding = i % 4 == 3 ? CODING_PROGRESSIVE : CODING_BASELINE;
        spec.restart_interval = i % 3 * 5;
        trials[i] = make_trial(&spec, NULL);
        const size_t length = thumbnail.size + 2;
        starts[i] = stream.size;
        add(&stream,
            (uint8_t[]){0xFF, ODCT_SOI, 0xFF, 0xE2, (uint8_t)(length >> 8), (uint8_t)length}, 6);
        add(&stream, thumbnail.data, thumbnail.size);
        add(&stream, trials[i].file.data + 2, trials[i].file.size - 2);
        lengths[i] = stream.size - starts[i];
        if (i % 2)
            add(&stream, BYTES("--\xFF\xD8\xFF\xE0\x00\x04xx--"));
    }
    size_t start = 0, length = 0;
    odct_request requests[FRAMES];
    for (size_t i = 0; i < FRAMES; i++) {
        ck_assert(odct_next_image(stream.data, stream.size, &start, &length));
        ck_assert(start == starts[i] && length == lengths[i]);
        requests[i] = request_for((image_file){stream.data + start, stream.size - start}, NULL);
    }
    ck_assert(!odct_next_image(stream.data, stream.size, &start, &length));
    odct_batch *batch = submit_all(shared_decoder((way)_i), requests, FRAMES);
    for (size_t i = 0; i < FRAMES; i++) {
        expect_image(batch, i, &trials[i].expected, NULL, route_of((way)_i));
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        ck_assert_uint_eq(result.consumed, lengths[i]);
    }
    odct_batch_release(batch);

    /* A frame that has lost its end stops where the next begins. */
    memset(stream.data + starts[1] - 2, 0, 2);
    ck_assert_uint_eq(odct_find_image((odct_bytes){stream.data, stream.size}).size, starts[1]);
    free_trials(trials, FRAMES);
    free(stream.data);
    free(thumbnail.data);
}
END_TEST

START_TEST(a_crop_may_stop_before_the_damage)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.crop_x = options.crop_y = 9;
    options.crop_width = options.crop_height = 23;
    trial crop = photo_trial(1, 90, 200, &options);
    const image_file half = {crop.file.data, crop.file.size / 2};
    odct_options early = options, low = options;
    early.stop_early = low.stop_early = 1;
    low.crop_y = 170;
    const odct_request requests[] = {request_for(crop.file, &early), request_for(half, &early),
                                     request_for(half, &options), request_for(half, &low)};
    odct_batch *batch = submit_all(shared_decoder((way)_i), requests, ODCT_COUNT(requests));
    expect_image(batch, 0, &crop.expected, NULL, route_of((way)_i));
    expect_image(batch, 1, &crop.expected, NULL, ODCT_ROUTE_HOST);
    for (size_t i = 0; i < ODCT_COUNT(requests); i++) {
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_int_eq(odct_batch_result(batch, i, &result), i < 2 ? ODCT_OK : ODCT_WARNING);
        ck_assert_uint_eq(result.consumed, i == 2 ? half.size : 0);
    }
    odct_batch_release(batch);
    free_trials(&crop, 1);
}
END_TEST

static odct_status note_size(odct_request *request, odct_options *options, const odct_info *info,
                             odct_error *error)
{
    (void)info;
    (void)error;
    size_t *sizes = request->context;
    sizes[0] = request->size;
    options->crop_y = (uint32_t)sizes[1];
    return ODCT_OK;
}

/* In the second round the crop moves to where the file has not been read. */
START_TEST(an_early_stop_reads_only_what_it_needs)
{
    image_spec spec = photo_spec(1, 800, 800);
    spec.content = CONTENT_NOISE;
    spec.quality = 100;
    odct_options options = ODCT_OPTIONS_INIT;
    options.crop_y = _i ? 700 : 0;
    options.crop_width = options.crop_height = 40;
    trial crop = make_trial(&spec, &options);
    const path name = store_file("noise.jpg", crop.file, 0);
    size_t sizes[2] = {0, options.crop_y};
    options.crop_y = 0;
    options.stop_early = 1;
    odct_request request = request_for_path(name.text);
    request.options = &options;
    request.prepare = note_size;
    request.context = sizes;
    odct_batch *batch = submit_all(shared_decoder(WAY_HOST), &request, 1);
    expect_image(batch, 0, &crop.expected, NULL, ODCT_ROUTE_HOST);
    ck_assert_uint_lt(sizes[0], crop.file.size / 2);
    odct_batch_release(batch);
    free_trials(&crop, 1);
}
END_TEST

/* Coded data is passed over many bytes at a time, whatever the marker's place among them. */
START_TEST(a_marker_is_found_anywhere_in_coded_data)
{
    static const uint8_t pairs[][2] = {{0xFF, 0x00}, {0xFF, 0xD3}, {0x00, 0xD9}, {0x12, 0x34}};
    rng random = {1};
    uint8_t bytes[400];
    for (size_t place = 3; place + 2 <= sizeof bytes; place++) {
        memset(bytes, 0, sizeof bytes);
        bytes[0] = 0xFF;
        for (size_t i = 2 + place % 2; i + 2 <= sizeof bytes; i += 2)
            memcpy(bytes + i, pairs[rng_one_in(&random, 80) ? 1 : (rng_between(&random, 2, 4) & 3)],
                   2);
        bytes[place] = 0xFF;
        bytes[place + 1] = MARKER_EOI;
        odct_bytes rest = {bytes, rng_between(&random, (uint32_t)place + 2, sizeof bytes)};
        odct_marker marker;
        ck_assert(odct_next_marker(&rest, &marker));
        ck_assert_ptr_eq(marker.after, bytes + place + 2);
        rest = (odct_bytes){bytes, place + 1};
        ck_assert(!odct_next_marker(&rest, &marker));
    }
}
END_TEST

void add_container_tests(TCase *tests)
{
    tcase_add_test(tests, a_marker_is_found_anywhere_in_coded_data);
    tcase_add_loop_test(tests, tables_and_colour_space_come_from_the_container, 0, 5 * WAY_COUNT);
    tcase_add_loop_test(tests, an_early_stop_reads_only_what_it_needs, 0, 2);
    tcase_add_test(tests, later_outputs_and_prepare_get_the_first_container);
    tcase_add_test(tests, a_wrong_container_is_named);
    tcase_add_test(tests, probing_misses_a_huffman_table_as_decoding_does);
    tcase_add_loop_test(tests, plain_cmyk_is_converted_without_inverting, 0, WAY_COUNT);
    tcase_add_loop_test(tests, frames_are_found_and_tell_their_length, 0, WAY_COUNT);
    tcase_add_loop_test(tests, a_crop_may_stop_before_the_damage, 0, WAY_COUNT);
}
