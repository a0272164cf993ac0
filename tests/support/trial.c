/* Decoding a batch of generated files into mixed destinations, and checking all that comes out. */
#include "tests/support/trial.h"

#include "tests/support/model.h"

enum { GUARD_BYTES = 64 };

/* All of one destination, as the host sees it. */
typedef struct area {
    size_t size;
    uint8_t *bytes;
    cl_mem buffer;
} area;

static bool is_8_bit_dct(const image_spec *spec)
{
    return spec_precision(spec) == 8 && !spec->predictor;
}

trial make_trial(const image_spec *spec, const odct_options *options)
{
    trial made = {.spec = *spec, .file = make_jpeg(spec), .options = ODCT_OPTIONS_INIT};
    if (options)
        made.options = *options;
    made.expected = is_8_bit_dct(spec)
                        ? reference_decode(made.file.data, made.file.size, &made.options)
                        : model_decode(made.file, spec->orientation, &made.options);
    ck_assert_msg(made.expected.status == ODCT_OK, "no reference for %s: %s",
                  describe_spec(spec).text, made.expected.message);
    return made;
}

void scatter_trials(trial *trials, size_t count, uint64_t seed)
{
    rng random = {seed};
    for (trial *each = trials; each < trials + count; each++) {
        each->to = (destination)rng_between(&random, 0, DESTINATION_COUNT - 1);
        each->gap = rng_between(&random, 0, 17);
        each->row_gap = rng_one_in(&random, 2) ? rng_between(&random, 1, 35) : 0;
    }
}

void free_trials(trial *trials, size_t count)
{
    for (trial *each = trials; each < trials + count; each++) {
        free(each->file.data);
        free(each->expected.pixels);
    }
}

static size_t sample_size(const odct_shape *shape)
{
    return shape->bits > 8 ? shape->bits / 8 : 1;
}

static size_t pitch_of(const trial *each)
{
    const odct_shape *shape = &each->expected.shape;
    if (each->to == TO_LENT_MEMORY || !each->row_gap)
        return 0;
    size_t widest = 0;
    for (uint32_t plane = 0; plane < shape->planes; plane++)
        widest = ODCT_MAX(widest, shape->plane_width[plane]);
    return (widest * shape->channels + each->row_gap) * sample_size(shape);
}

/* Returns the bytes from the image's first to its last. With `pixels`, sets its rows to FILL. */
static size_t walk_rows(const odct_shape *shape, size_t pitch, uint8_t *pixels)
{
    size_t start = 0, end = 0;
    for (uint32_t plane = 0; plane < shape->planes; plane++) {
        const size_t row_size =
            (size_t)shape->plane_width[plane] * shape->channels * sample_size(shape);
        for (uint32_t y = 0; y < shape->plane_height[plane]; y++) {
            if (pixels)
                memset(pixels + start, FILL, row_size);
            end = start + row_size;
            start += pitch ? pitch : row_size;
        }
    }
    return end;
}

/* Puts the images one after another in their areas, with no more capacity than they need. */
static void place(odct_decoder *decoder, const trial *trials, size_t count, odct_request *requests,
                  area *areas)
{
    for (size_t i = 0; i < count; i++) {
        area *to = &areas[trials[i].to];
        odct_request *request = &requests[i];
        *request = request_for(trials[i].file, &trials[i].options);
        if (trials[i].to == TO_LENT_MEMORY)
            continue;
        request->pitch = pitch_of(&trials[i]);
        request->offset =
            ODCT_ROUND_UP(to->size + trials[i].gap, sample_size(&trials[i].expected.shape));
        request->capacity = walk_rows(&trials[i].expected.shape, request->pitch, NULL);
        to->size = request->offset + request->capacity;
    }
    for (int to = TO_CALLER_MEMORY; to < DESTINATION_COUNT; to++) {
        areas[to].size += GUARD_BYTES;
        if (to == TO_CALLER_MEMORY)
            areas[to].bytes = filled_memory(areas[to].size);
        else
            areas[to].buffer = filled_buffer(decoder, areas[to].size);
    }
    for (size_t i = 0; i < count; i++) {
        requests[i].buffer = areas[trials[i].to].buffer;
        if (trials[i].to == TO_CALLER_MEMORY)
            requests[i].pixels = areas[TO_CALLER_MEMORY].bytes + requests[i].offset;
    }
}

static odct_result expected_route(const trial *each, way how)
{
    const image_coding coding = each->spec.coding;
    if (how == WAY_HOST)
        return (odct_result){.route = ODCT_ROUTE_HOST, .reason = ""};
    if (each->reason)
        return (odct_result){.route = each->route, .reason = each->reason};
    if (how == WAY_HYBRID && each->spec.predictor)
        return (odct_result){.route = ODCT_ROUTE_HOST,
                             .reason = "lossless coding has no hybrid route"};
    if (how == WAY_HYBRID)
        return (odct_result){.route = ODCT_ROUTE_HYBRID, .reason = ""};
    if (coding == CODING_ARITHMETIC || coding == CODING_ARITHMETIC_PROGRESSIVE)
        return (odct_result){.route = ODCT_ROUTE_HYBRID, .reason = "arithmetic coding"};
    if (coding == CODING_MULTI_SCAN && each->spec.colorspace != ODCT_COLORSPACE_GRAY &&
        is_8_bit_dct(&each->spec))
        return (odct_result){.route = ODCT_ROUTE_HYBRID,
                             .reason = "sequential file with several scans"};
    return (odct_result){.route = ODCT_ROUTE_DEVICE, .reason = ""};
}

/* Leaves FILL in place of the image. */
static void check_trial(const trial *each, way how, const odct_request *request,
                        const odct_result *result, const area *in, const char *device)
{
    const odct_options *options = &each->options;
    char label[800];
    snprintf(label, sizeof label,
             "%s; format %d, scale %u/%u, no_smooth %d, orient %d, crop %ux%u+%u+%u, resize %d to "
             "%ux%u, mirror %d; destination %d, offset %zu, pitch %zu; way %d on %s",
             describe_spec(&each->spec).text, options->format, options->scale_num,
             options->scale_denom, options->no_smooth, options->orient, options->crop_width,
             options->crop_height, options->crop_x, options->crop_y, options->resize,
             options->width, options->height, options->mirror, each->to, request->offset,
             request->pitch, how, device);

    uint8_t *pixels = in->bytes ? in->bytes + request->offset : result->pixels;
    const difference first = reference_compare(&each->expected, result, pixels, request->pitch);
    ck_assert_msg(!first.found, "%s: %s", label, first.text);
    const odct_result wanted = expected_route(each, how);
    ck_assert_msg(result->route == wanted.route && strcmp(result->reason, wanted.reason) == 0,
                  "%s: route %d (%s) instead of %d (%s)", label, result->route, result->reason,
                  wanted.route, wanted.reason);
    ck_assert_ptr_eq(result->pixels, in->buffer ? NULL : pixels);
    walk_rows(&result->shape, request->pitch, pixels);
}

void run_trials(odct_decoder *decoder, way how, const trial *trials, size_t count)
{
    odct_request *requests = filled_memory(count * sizeof *requests);
    area areas[DESTINATION_COUNT] = {{0}};
    place(decoder, trials, count, requests, areas);
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit(decoder, requests, count, &batch, &error));
    const odct_status status = odct_batch_wait(batch);
    for (int to = TO_FIRST_BUFFER; to < DESTINATION_COUNT; to++) {
        areas[to].bytes = read_buffer(decoder, areas[to].buffer);
        EXPECT_CL(clReleaseMemObject(areas[to].buffer));
    }

    const odct_device_info device = device_of(decoder);
    for (size_t i = 0; i < count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        check_trial(&trials[i], how, &requests[i], &result, &areas[trials[i].to], device.name);
    }
    ck_assert_int_eq(status, ODCT_OK);
    for (int to = TO_CALLER_MEMORY; to < DESTINATION_COUNT; to++) {
        expect_filled(areas[to].bytes, areas[to].size, "between the rows and images");
        free(areas[to].bytes);
    }
    odct_batch_release(batch);
    free(requests);
}

void run_trials_every_way(const trial *trials, size_t count)
{
    way end = WAY_COUNT;
    for (const trial *each = trials; each < trials + count; each++)
        if (!is_8_bit_dct(&each->spec) && !reference_can_read(each->file.data, each->file.size))
            end = WAY_HYBRID;
    for (way how = 0; how < end; how++)
        run_trials(shared_decoder(how), how, trials, count);
}
