/* Several outputs of one image, and callers who choose in `prepare`. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <errno.h>

static odct_request next_output(const odct_options *options)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.source = ODCT_SOURCE_PREVIOUS;
    request.options = options;
    return request;
}

enum { IMAGES = 24, OUTPUTS = 4, ALL = IMAGES * OUTPUTS, GUARD = 3 };

typedef struct views {
    image_file files[IMAGES];
    path names[IMAGES];
    odct_options options[ALL];
    reference_image expected[ALL];
    odct_request requests[ALL];
    destination to[ALL];
    size_t size; /* Of the caller's memory, and of the buffer. */
} views;

/* Every third image has an output that fails, in each of the positions in turn. */
static bool is_failing(size_t index)
{
    return index / OUTPUTS % 3 == 0 && index % OUTPUTS == index / OUTPUTS / 3 % OUTPUTS;
}

static void draw_view(views *all, size_t i, const image_spec *spec, rng *random)
{
    const size_t image = i / OUTPUTS;
    const image_file file = all->files[image];
    all->options[i] = random_options(rng_next(random), spec);
    all->expected[i] = reference_decode(file.data, file.size, &all->options[i]);
    if (is_failing(i))
        all->options[i].crop_width = all->options[i].crop_height = 1000;

    odct_request *request = &all->requests[i];
    *request = image % 2 ? request_for(file, NULL) : request_for_path(all->names[image].text);
    if (i % OUTPUTS)
        *request = next_output(NULL);
    request->options = &all->options[i];
    all->to[i] = (destination)rng_between(random, TO_LENT_MEMORY, TO_FIRST_BUFFER);
    request->offset = all->size;
    request->capacity = all->expected[i].shape.size;
    all->size += request->capacity + GUARD;
}

static views *draw_views(uint64_t seed)
{
    views *all = memset(filled_memory(sizeof *all), 0, sizeof *all);
    rng random = {seed};
    for (size_t image = 0; image < IMAGES; image++) {
        image_spec spec = random_spec(rng_next(&random), 100);
        spec.coding = image % 5 ? CODING_BASELINE : CODING_PROGRESSIVE;
        all->files[image] = make_jpeg(&spec);
        all->names[image] = store_file((char[]){(char)('a' + image), 0}, all->files[image], 0);
        for (size_t i = image * OUTPUTS; i < (image + 1) * OUTPUTS; i++)
            draw_view(all, i, &spec, &random);
    }
    return all;
}

START_TEST(outputs_of_one_image_differ_in_everything)
{
    const way how = (way)(_i % WAY_COUNT);
    odct_decoder *decoder = shared_decoder(how);
    views *all = draw_views((uint64_t)_i);
    uint8_t *areas[DESTINATION_COUNT] = {[TO_CALLER_MEMORY] = filled_memory(all->size)};
    cl_mem buffer = filled_buffer(decoder, all->size);
    for (size_t i = 0; i < ALL; i++) {
        odct_request *request = &all->requests[i];
        if (all->to[i] == TO_CALLER_MEMORY)
            request->pixels = areas[TO_CALLER_MEMORY] + request->offset;
        request->buffer = all->to[i] == TO_FIRST_BUFFER ? buffer : NULL;
    }

    odct_batch *batch = submit_all(decoder, all->requests, ALL);
    ck_assert_int_eq(odct_batch_wait(batch), ODCT_ERR_ARGUMENT);
    areas[TO_FIRST_BUFFER] = read_buffer(decoder, buffer);
    for (size_t i = 0; i < ALL; i++) {
        uint8_t *pixels = areas[all->to[i]] ? areas[all->to[i]] + all->requests[i].offset : NULL;
        if (is_failing(i))
            expect_failure(batch, i, ODCT_ERR_ARGUMENT, 0, "crop");
        else
            expect_image(batch, i, &all->expected[i], pixels, route_of(how));
        if (pixels && !is_failing(i))
            memset(pixels, FILL, all->expected[i].shape.size);
        free(all->expected[i].pixels);
    }
    for (int to = TO_CALLER_MEMORY; to <= TO_FIRST_BUFFER; to++) {
        expect_filled(areas[to], all->size, "between the images");
        free(areas[to]);
    }
    odct_batch_release(batch);
    EXPECT_CL(clReleaseMemObject(buffer));
    for (size_t image = 0; image < IMAGES; image++)
        free(all->files[image].data);
    free(all);
}
END_TEST

START_TEST(outputs_share_what_is_wrong_with_their_file)
{
    odct_decoder *decoder = shared_decoder((way)_i);
    image_file cut = make_photo(200, 100);
    cut.size /= 2;
    odct_options half = ODCT_OPTIONS_INIT, strict = ODCT_OPTIONS_INIT;
    half.scale_num = 1, half.scale_denom = 2;
    strict.strict = 1;
    const path missing = scratch_path("missing");
    const odct_request requests[] = {
        next_output(NULL),       next_output(NULL),         request_for_path(missing.text),
        next_output(NULL),       request_for(cut, &strict), next_output(&half),
        request_for(cut, &half), next_output(&strict),
    };
    odct_batch *batch = submit_all(decoder, requests, ODCT_COUNT(requests));
    for (size_t i = 0; i < 2; i++) {
        expect_failure(batch, i, ODCT_ERR_ARGUMENT, 0, "no previous");
        expect_failure(batch, 2 + i, ODCT_ERR_FILE, ENOENT, strerror(ENOENT));
        expect_failure(batch, 4 + i, ODCT_ERR_TRUNCATED, 0, "Premature end");
        const reference_image expected = reference_decode(cut.data, cut.size, i ? NULL : &half);
        ck_assert_int_eq(expected.status, ODCT_WARNING);
        expect_image(batch, 6 + i, &expected, NULL, ODCT_ROUTE_HOST);
        free(expected.pixels);
    }
    odct_batch_release(batch);
    free(cut.data);
}
END_TEST

START_TEST(a_second_buffer_is_refused)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    trial photo = photo_trial(1, 30, 20, NULL);
    const size_t size = photo.expected.shape.size;
    cl_mem buffers[] = {filled_buffer(decoder, size), filled_buffer(decoder, size)};
    odct_request requests[] = {request_for(photo.file, NULL), next_output(NULL), next_output(NULL)};
    requests[0].buffer = buffers[0];
    requests[2].buffer = buffers[1];
    odct_batch *batch = submit_all(decoder, requests, ODCT_COUNT(requests));
    expect_failure(batch, 2, ODCT_ERR_ARGUMENT, 0, "two buffers");
    expect_image(batch, 1, &photo.expected, NULL, ODCT_ROUTE_DEVICE);
    uint8_t *first = read_buffer(decoder, buffers[0]), *second = read_buffer(decoder, buffers[1]);
    expect_image(batch, 0, &photo.expected, first, ODCT_ROUTE_DEVICE);
    expect_filled(second, size, "the second buffer");
    odct_batch_release(batch);
    EXPECT_CL(clReleaseMemObject(buffers[0]));
    EXPECT_CL(clReleaseMemObject(buffers[1]));
    free(first);
    free(second);
    free_trials(&photo, 1);
}
END_TEST

typedef enum wish {
    WISH_LOAN,
    WISH_MEMORY,
    WISH_OFFSET,
    WISH_TOO_LITTLE_MEMORY,
    WISH_OFFSET_OUTSIDE,
    WISH_REFUSAL,
    WISH_SILENT_REFUSAL,
    WISH_COUNT
} wish;

enum { OFFSET = 11, WIDTH = 61, HEIGHT = 45, ROOM = WIDTH * HEIGHT };

/* Check's assertions are for the main thread, so this only records. */
typedef struct chooser {
    image_file file;
    odct_shape shape;
    wish wanted;
    unsigned calls;
    bool saw_file;
    uint8_t memory[ROOM];
} chooser;

static void crop_corner(odct_options *options, uint32_t width, uint32_t height)
{
    options->format = ODCT_FORMAT_GRAY;
    options->crop_x = width / 2, options->crop_width = width - width / 2;
    options->crop_y = height / 3, options->crop_height = height - height / 3;
}

static odct_status choose(odct_request *request, odct_options *options, const odct_info *info,
                          odct_error *error)
{
    chooser *own = request->context;
    own->calls++;
    own->saw_file =
        request->size == own->file.size && !memcmp(request->data, own->file.data, request->size);
    own->shape = info->shape;
    crop_corner(options, info->width, info->height);
    if (own->wanted == WISH_MEMORY || own->wanted == WISH_TOO_LITTLE_MEMORY) {
        request->pixels = own->memory;
        request->capacity = (size_t)options->crop_width * options->crop_height -
                            (own->wanted == WISH_TOO_LITTLE_MEMORY);
    }
    if (request->buffer) {
        request->offset = own->wanted == WISH_OFFSET ? OFFSET : ROOM - 1;
        request->capacity = SIZE_MAX; /* It must not override the buffer's size. */
    }
    if (own->wanted == WISH_REFUSAL)
        snprintf(error->message, sizeof error->message, "not this one");
    return own->wanted >= WISH_REFUSAL ? ODCT_ERR_UNSUPPORTED : ODCT_OK;
}

START_TEST(prepare_chooses_crops_and_places_or_refuses)
{
    const way how = (way)(_i % WAY_COUNT);
    const bool is_one_image = _i >= WAY_COUNT;
    odct_decoder *decoder = shared_decoder(how);
    odct_options cropped = ODCT_OPTIONS_INIT, unsuited = ODCT_OPTIONS_INIT;
    crop_corner(&cropped, WIDTH, HEIGHT);
    unsuited.crop_width = unsuited.crop_height = 1000;
    trial photo = photo_trial(1, WIDTH, HEIGHT, &cropped);
    const path name = store_file("photo", photo.file, 0);
    cl_mem buffer = filled_buffer(decoder, ROOM);
    chooser choosers[WISH_COUNT];
    odct_request requests[WISH_COUNT];
    for (wish i = 0; i < WISH_COUNT; i++) {
        choosers[i] = (chooser){.wanted = i, .file = photo.file};
        requests[i] = is_one_image && i ? next_output(NULL) : request_for_path(name.text);
        requests[i].options = i == WISH_LOAN ? &unsuited : NULL;
        requests[i].buffer = i == WISH_OFFSET || i == WISH_OFFSET_OUTSIDE ? buffer : NULL;
        requests[i].prepare = choose;
        requests[i].context = &choosers[i];
    }

    odct_batch *batch = submit_all(decoder, requests, WISH_COUNT);
    expect_image(batch, WISH_LOAN, &photo.expected, NULL, route_of(how));
    expect_image(batch, WISH_MEMORY, &photo.expected, choosers[WISH_MEMORY].memory, route_of(how));
    uint8_t *bytes = read_buffer(decoder, buffer);
    expect_image(batch, WISH_OFFSET, &photo.expected, bytes + OFFSET, route_of(how));
    expect_failure(batch, WISH_TOO_LITTLE_MEMORY, ODCT_ERR_ARGUMENT, 0, "has room for");
    expect_failure(batch, WISH_OFFSET_OUTSIDE, ODCT_ERR_ARGUMENT, 0, "has room for 1 bytes");
    expect_failure(batch, WISH_REFUSAL, ODCT_ERR_UNSUPPORTED, 0, "not this one");
    expect_failure(batch, WISH_SILENT_REFUSAL, ODCT_ERR_UNSUPPORTED, 0, "`prepare` has refused");
    for (wish i = 0; i < WISH_COUNT; i++) {
        ck_assert(choosers[i].calls == 1 && choosers[i].saw_file);
        ck_assert_uint_eq(choosers[i].shape.size, i == WISH_LOAN ? 0 : 3 * ROOM);
    }
    odct_batch_release(batch);
    EXPECT_CL(clReleaseMemObject(buffer));
    free(bytes);
    free_trials(&photo, 1);
}
END_TEST

START_TEST(prepare_needs_a_header_and_lifts_no_limit)
{
    odct_decoder_params params = params_for(WAY_HOST);
    params.max_pixels = ROOM - 1;
    odct_decoder *decoder = new_decoder(&params);
    chooser own = {.file = make_photo(WIDTH, HEIGHT)};
    odct_request request = request_for((image_file){own.file.data, 30}, NULL);
    request.prepare = choose;
    request.context = &own;
    expect_refusal(decoder, &request, ODCT_ERR_TRUNCATED, "ends early");
    ck_assert_uint_eq(own.calls, 0);
    request.size = own.file.size;
    expect_refusal(decoder, &request, ODCT_ERR_LIMIT, "max_pixels");
    ck_assert(own.calls == 1 && own.shape.size == 0);
    odct_decoder_destroy(decoder);
    free(own.file.data);
}
END_TEST

void add_planning_tests(TCase *tests)
{
    tcase_add_loop_test(tests, outputs_of_one_image_differ_in_everything, 0, 3 * WAY_COUNT);
    tcase_add_loop_test(tests, outputs_share_what_is_wrong_with_their_file, 0, WAY_COUNT);
    tcase_add_test(tests, a_second_buffer_is_refused);
    tcase_add_loop_test(tests, prepare_chooses_crops_and_places_or_refuses, 0, 2 * WAY_COUNT);
    tcase_add_test(tests, prepare_needs_a_header_and_lifts_no_limit);
}
