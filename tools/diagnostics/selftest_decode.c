/* The self-test's checks of decoding: generated files, each varied towards one feature. */
#include "selftest_decode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"
#include "support.h"
#include "tools/names.h"
#include "tools/text.h"

/* Enough for each scale twice. The last image is large, so that its scan spans work-groups. */
enum { IMAGES = 33, SMALL_SIDE = 120, LARGE_WIDTH = 1001, LARGE_HEIGHT = 603 };

/* Turns the plain baseline case number `index` into one for a particular check. */
typedef void variation(uint32_t index, image_spec *spec, odct_options *options);

static void vary_restarts(uint32_t index, image_spec *spec, odct_options *options)
{
    (void)options;
    spec->restart_interval = 1 + index * index / 8;
}

static void vary_progressive(uint32_t index, image_spec *spec, odct_options *options)
{
    (void)options;
    spec->coding = index % 2 ? CODING_PROGRESSIVE_RANDOM : CODING_PROGRESSIVE;
    spec->restart_interval = index % 3 == 0 ? index : 0;
}

static void vary_coding(uint32_t index, image_spec *spec, odct_options *options)
{
    (void)options;
    spec->coding = (image_coding)(index % (CODING_ARITHMETIC_PROGRESSIVE + 1));
}

static void vary_scale(uint32_t index, image_spec *spec, odct_options *options)
{
    (void)spec;
    options->scale_num = 1 + index % 16;
    options->scale_denom = 8;
}

static void vary_format(uint32_t index, image_spec *spec, odct_options *options)
{
    options->format = (odct_format)(index % (ODCT_FORMAT_AUTO + 1));
    options->no_smooth = index % 4 == 0;
    if (options->format == ODCT_FORMAT_CMYK || options->format == ODCT_FORMAT_YCBCR_PLANES)
        *spec = photo_spec(spec->seed, spec->width, spec->height);
    if (options->format == ODCT_FORMAT_CMYK)
        spec->colorspace = index % 2 ? ODCT_COLORSPACE_CMYK : ODCT_COLORSPACE_YCCK;
}

static void vary_geometry(uint32_t index, image_spec *spec, odct_options *options)
{
    spec->orientation = 1 + index % 8;
    options->orient = 1;
    options->mirror = index % 3 == 0;
    if (index / 8 % 2) {
        const uint32_t side = spec->width < spec->height ? spec->width : spec->height;
        options->crop_x = side / 3;
        options->crop_y = side / 4;
        options->crop_width = (side + 1) / 2;
        options->crop_height = (side + 2) / 3;
    }
}

static void vary_resize(uint32_t index, image_spec *spec, odct_options *options)
{
    (void)spec;
    options->resize = (odct_resize)(ODCT_RESIZE_EXACT + index % 3);
    options->filter = (odct_filter)(index % 4);
    options->pillow = index / 12 % 2 ? 1202 : 0; /* For both orders of the passes. */
    options->width = 3 + 2 * index;
    options->height = 70 - 2 * index;
    if (options->resize == ODCT_RESIZE_CENTER)
        options->shorter_side = 72;
}

static void vary_all(uint32_t index, image_spec *spec, odct_options *options)
{
    *options = random_options(index, spec);
}

/* These two depend on the index alone, since their results are recorded. */
static void vary_12_bits(uint32_t index, image_spec *spec, odct_options *options)
{
    if (index + 1 < IMAGES) {
        *spec = random_12_bit_spec(index, SMALL_SIDE);
        spec->coding = index % 3 ? CODING_BASELINE : CODING_PROGRESSIVE_RANDOM;
        spec->content = CONTENT_PHOTO;
        *options = random_options(index, spec);
        if (!options->crop_width)
            options->scale_num = 1 + index % 16;
        return;
    }
    spec->seed = index;
    spec->precision = 12;
    options->deep = 1;
}

static void vary_lossless(uint32_t index, image_spec *spec, odct_options *options)
{
    *spec = random_lossless_spec(index, SMALL_SIDE);
    spec->content = CONTENT_PHOTO;
    spec->predictor = 1 + index % 7;
    if (index + 1 == IMAGES) {
        *spec = (image_spec){.width = LARGE_WIDTH,
                             .height = LARGE_HEIGHT,
                             .precision = 16,
                             .predictor = 1,
                             .quality = 90};
    }
    *options = random_options(index, spec);
}

enum { DEVICE_AUTO, DEVICE_TWO_PASS, DEVICE_FUSED, HYBRID };

static const struct {
    odct_route route;
    odct_idct_mode idct;
} decoder_modes[SELFTEST_DECODERS] = {
    [DEVICE_AUTO] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO},
    [DEVICE_TWO_PASS] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_TWO_PASS},
    [DEVICE_FUSED] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_FUSED},
    [HYBRID] = {ODCT_ROUTE_HYBRID, ODCT_IDCT_AUTO},
};

typedef struct check {
    const char *name;
    int decoder;
    enum { PLAINLY, FROM_BORROWED, TO_ONE_BUFFER } way;
    variation *vary; /* May be NULL. */
    /* For files that libjpeg-turbo 2.1 cannot read, the reference_hash() of version 3's images. */
    uint64_t recorded;
} check;

static const check checks[] = {
    {"baseline, two-pass IDCT", .decoder = DEVICE_TWO_PASS},
    {"baseline, fused IDCT", .decoder = DEVICE_FUSED},
    {"restart markers", DEVICE_AUTO, .vary = vary_restarts},
    {"progressive", DEVICE_AUTO, .vary = vary_progressive},
    {"hybrid route", HYBRID, .vary = vary_coding},
    {"scaling", DEVICE_AUTO, .vary = vary_scale},
    {"pixel formats", DEVICE_AUTO, .vary = vary_format},
    {"orient, crop and mirror", DEVICE_AUTO, .vary = vary_geometry},
    {"resizing", DEVICE_AUTO, .vary = vary_resize},
    {"options combined", DEVICE_AUTO, .vary = vary_all},
    {"from mapped memory", DEVICE_AUTO, .way = FROM_BORROWED},
    {"queues sharing a buffer", DEVICE_AUTO, .way = TO_ONE_BUFFER},
    {"12-bit samples", DEVICE_AUTO, .vary = vary_12_bits, .recorded = 0xa792434dae1c5c90},
    {"lossless coding", DEVICE_AUTO, .vary = vary_lossless, .recorded = 0x7ab32aa678e9e61f},
};

/* Any layout and tables, but a photo of ordinary quality, which has no cause to leave its route. */
static image_spec plain_case(uint64_t seed, uint32_t index)
{
    image_spec spec = random_spec(seed, SMALL_SIDE);
    spec.coding = CODING_BASELINE;
    spec.content = CONTENT_PHOTO;
    spec.quality = 60 + index;
    spec.restart_interval = 0;
    return index + 1 < IMAGES ? spec : photo_spec(seed, LARGE_WIDTH, LARGE_HEIGHT);
}

typedef struct trial {
    const check *test;
    image_spec specs[IMAGES];
    image_file files[IMAGES];
    odct_options options[IMAGES];
    odct_request requests[IMAGES];
    odct_result results[IMAGES];
    odct_batch *batches[IMAGES];
    uint8_t *canvas; /* A copy of the one buffer. */
    void *borrowed;
} trial;

static void draw_cases(trial *run, uint64_t first_seed)
{
    for (uint32_t i = 0; i < IMAGES; i++) {
        run->specs[i] = plain_case(first_seed + i, i);
        run->options[i] = (odct_options)ODCT_OPTIONS_INIT;
        if (run->test->vary)
            run->test->vary(i, &run->specs[i], &run->options[i]);
        run->files[i] = need_jpeg(&run->specs[i]);
        run->requests[i] = (odct_request){.struct_size = sizeof(odct_request),
                                          .data = run->files[i].data,
                                          .size = run->files[i].size,
                                          .options = &run->options[i]};
        run->results[i] = (odct_result)ODCT_RESULT_INIT;
    }
}

static void decode_together(trial *run, odct_decoder *decoder)
{
    odct_error error;
    odct_batch_release(run->batches[0]);
    need_ok(odct_submit(decoder, run->requests, IMAGES, &run->batches[0], &error), &error);
    for (size_t i = 0; i < IMAGES; i++)
        odct_batch_result(run->batches[0], i, &run->results[i]);
}

/* Borrowed memory stays mapped while it is uploaded from. The files lie in the opposite order the
 * second time, which a driver that keeps a copy of the memory would miss. */
static void decode_borrowed(trial *run, odct_decoder *decoder)
{
    size_t size = 0;
    for (size_t i = 0; i < IMAGES; i++)
        size += run->files[i].size;
    odct_error error;
    need_ok(odct_borrow(decoder, size, &run->borrowed, &error), &error);
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        uint8_t *next = run->borrowed;
        for (size_t turn = 0; turn < IMAGES; turn++) {
            const size_t i = is_reversed ? IMAGES - 1 - turn : turn;
            run->requests[i].data = memcpy(next, run->files[i].data, run->files[i].size);
            next += run->files[i].size;
        }
        decode_together(run, decoder);
    }
}

/* Each decoder has queues of its own. They take the images in turn and all at once, and no byte
 * lies between two of them. */
static void decode_to_one_buffer(trial *run, odct_decoder **decoders)
{
    size_t size = 0;
    for (size_t i = 0; i < IMAGES; i++) {
        run->requests[i].offset = size;
        size += (size_t)3 * run->specs[i].width * run->specs[i].height;
    }
    cl_command_queue queue = need_queue(decoders[0]);
    cl_mem buffer = need_buffer(queue, CL_MEM_READ_WRITE, size);
    for (size_t i = 0; i < IMAGES; i++) {
        run->requests[i].buffer = buffer;
        odct_error error;
        need_ok(odct_submit(decoders[i % HYBRID], &run->requests[i], 1, &run->batches[i], &error),
                &error);
    }
    run->canvas = cli_need(malloc(size));
    for (size_t i = 0; i < IMAGES; i++) {
        odct_batch_result(run->batches[i], 0, &run->results[i]);
        run->results[i].pixels = run->canvas + run->requests[i].offset;
    }
    need_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, run->canvas, 0, NULL, NULL),
            "clEnqueueReadBuffer");
    need_cl(clReleaseMemObject(buffer), "clReleaseMemObject");
}

/* A fallback counts as a failure, since it is what a faulty kernel often leads to. */
static char *judge_image(const trial *run, size_t index)
{
    const odct_request *request = &run->requests[index];
    const odct_result *result = &run->results[index];
    const spec_text name = describe_spec(&run->specs[index]);
    if (result->status < 0)
        return cli_format("%s (%s)", result->message, name.text);
    if (!run->test->recorded || reference_can_read(request->data, request->size)) {
        const difference first = reference_check(request, result);
        if (first.found)
            return cli_format("%s (%s)", first.text, name.text);
    }
    if (result->route != decoder_modes[run->test->decoder].route)
        return cli_format("took the %s route: %s (%s)", cli_route_names[result->route],
                          result->reason, name.text);
    return NULL;
}

/* Under libjpeg-turbo 3 the images have been compared by then, so it is the record that is tested.
 */
static char *judge(const trial *run)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < IMAGES; i++) {
        char *problem = judge_image(run, i);
        if (problem)
            return problem;
        if (run->test->recorded)
            hash = reference_hash(hash, &run->results[i].shape, run->results[i].pixels, 0);
    }
    if (hash == run->test->recorded)
        return NULL;
    return cli_format("the images' hash is %#" PRIx64 ", but libjpeg-turbo gives %#" PRIx64, hash,
                      run->test->recorded);
}

const char *decoding_check_name(size_t number)
{
    return number < sizeof checks / sizeof *checks ? checks[number].name : NULL;
}

char *check_decoding(odct_decoder **decoders, size_t number)
{
    trial *run = cli_need(calloc(1, sizeof *run));
    run->test = &checks[number];
    draw_cases(run, number * IMAGES);
    if (run->test->way == TO_ONE_BUFFER)
        decode_to_one_buffer(run, decoders);
    else if (run->test->way == FROM_BORROWED)
        decode_borrowed(run, decoders[run->test->decoder]);
    else
        decode_together(run, decoders[run->test->decoder]);

    char *problem = judge(run);
    for (size_t i = 0; i < IMAGES; i++) {
        odct_batch_release(run->batches[i]);
        free(run->files[i].data);
    }
    odct_give_back(run->borrowed);
    free(run->canvas);
    free(run);
    return problem;
}

/* The decoders share one context, because a context is slow to create. */
void create_decoders(odct_decoder_params params, odct_decoder **decoders)
{
    for (int i = 0; i < SELFTEST_DECODERS; i++) {
        params.route = decoder_modes[i].route;
        params.idct = decoder_modes[i].idct;
        odct_error error;
        if (i == 0)
            decoders[i] = need_decoder(&params);
        else
            need_ok(odct_decoder_create_cl(&params, need_queue(decoders[0]), &decoders[i], &error),
                    &error);
    }
}
