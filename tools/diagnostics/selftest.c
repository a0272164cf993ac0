/* octodct selftest: runs generated files through every kernel and compares with the oracle. */
#include <stdlib.h>

#include "cl/devices.h"
#include "cl/tuning.h"
#include "commands.h"
#include "reference.h"
#include "selftest_encode.h"
#include "selftest_idct.h"
#include "support.h"
#include "tools/json.h"
#include "tools/names.h"
#include "tools/options.h"
#include "tools/text.h"
#include "trap.h"

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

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
    options->pillow = index / 12 % 2 ? 1300 : 0; /* For both orders of the passes. */
    options->width = 3 + 2 * index;
    options->height = 70 - 2 * index;
    if (options->resize == ODCT_RESIZE_CENTER)
        options->shorter_side = 72;
}

static void vary_all(uint32_t index, image_spec *spec, odct_options *options)
{
    *options = random_options(index, spec);
}

enum { DEVICE_AUTO, DEVICE_TWO_PASS, DEVICE_FUSED, HYBRID, DECODER_COUNT };

static const struct {
    odct_route route;
    odct_idct_mode idct;
} decoder_modes[DECODER_COUNT] = {
    [DEVICE_AUTO] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_AUTO},
    [DEVICE_TWO_PASS] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_TWO_PASS},
    [DEVICE_FUSED] = {ODCT_ROUTE_DEVICE, ODCT_IDCT_FUSED},
    [HYBRID] = {ODCT_ROUTE_HYBRID, ODCT_IDCT_AUTO},
};

typedef struct check {
    const char *name;
    int decoder;
    variation *vary; /* May be NULL. */
} check;

static const check checks[] = {
    {"baseline, two-pass IDCT", DEVICE_TWO_PASS, NULL},
    {"baseline, fused IDCT", DEVICE_FUSED, NULL},
    {"restart markers", DEVICE_AUTO, vary_restarts},
    {"progressive", DEVICE_AUTO, vary_progressive},
    {"hybrid route", HYBRID, vary_coding},
    {"scaling", DEVICE_AUTO, vary_scale},
    {"pixel formats", DEVICE_AUTO, vary_format},
    {"orient, crop and mirror", DEVICE_AUTO, vary_geometry},
    {"resizing", DEVICE_AUTO, vary_resize},
    {"options combined", DEVICE_AUTO, vary_all},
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

/* A fallback counts as a failure, since it is what a faulty kernel often leads to. */
static char *judge(const image_spec *spec, const odct_request *request, const odct_result *result,
                   odct_route route)
{
    if (result->status < 0)
        return cli_format("%s (%s)", result->message, describe_spec(spec).text);
    const difference first = reference_check(request, result);
    if (first.found)
        return cli_format("%s (%s)", first.text, describe_spec(spec).text);
    if (result->route != route)
        return cli_format("took the %s route: %s (%s)", cli_route_names[result->route],
                          result->reason, describe_spec(spec).text);
    return NULL;
}

/* Returns the first problem, from malloc(), or NULL. */
static char *run_check(const check *test, odct_decoder *decoder, uint64_t first_seed)
{
    image_spec specs[IMAGES];
    image_file files[IMAGES];
    odct_options options[IMAGES];
    odct_request requests[IMAGES];
    for (uint32_t i = 0; i < IMAGES; i++) {
        specs[i] = plain_case(first_seed + i, i);
        options[i] = (odct_options)ODCT_OPTIONS_INIT;
        if (test->vary)
            test->vary(i, &specs[i], &options[i]);
        files[i] = need_jpeg(&specs[i]);
        requests[i] = (odct_request){.struct_size = sizeof(odct_request),
                                     .data = files[i].data,
                                     .size = files[i].size,
                                     .options = &options[i]};
    }

    odct_batch *batch = NULL;
    odct_error error;
    need_ok(odct_submit(decoder, requests, IMAGES, &batch, &error), &error);
    char *problem = NULL;
    for (size_t i = 0; i < IMAGES && !problem; i++) {
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(batch, i, &result);
        problem = judge(&specs[i], &requests[i], &result, decoder_modes[test->decoder].route);
    }
    odct_batch_release(batch);
    for (size_t i = 0; i < IMAGES; i++)
        free(files[i].data);
    return problem;
}

/* Prints a fact for a bug report, and frees `value`. */
static void print_fact(const char *name, char *value, bool json)
{
    if (json) {
        cli_json_string(name, value);
    } else {
        printf("%-10s", name);
        cli_put_text(stdout, value);
        printf("\n");
    }
    free(value);
}

static char *describe_tuning(const odct_tuning *tuning)
{
    char *text = cli_format("%s %u", odct_knobs[0].name, tuning->value[0]);
    for (int knob = 1; knob < ODCT_KNOB_COUNT; knob++) {
        char *longer = cli_format("%s, %s %u", text, odct_knobs[knob].name, tuning->value[knob]);
        free(text);
        text = longer;
    }
    return text;
}

/* Describes the device that a decoder would start, without starting it. */
static odct_device_info find_device(const char *name)
{
    if (!name)
        name = getenv("OCTODCT_DEVICE");
    cl_device_id id;
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    odct_error error;
    need_ok(odct_cl_select(name && *name ? name : "auto", &id, &error), &error);
    need_ok(odct_cl_describe(id, &device, &error), &error);
    return device;
}

static void print_facts(const char *device_name, bool json)
{
    const odct_device_info device = find_device(device_name);
    const odct_tuning tuning = odct_tuning_load(&device);
    if (json)
        cli_json_object(NULL);
    print_fact("octodct", cli_format("%s", odct_version()), json);
    print_fact("libjpeg",
               cli_format("libjpeg-turbo %s, ABI %d", QUOTE_VALUE(LIBJPEG_TURBO_VERSION),
                          JPEG_LIB_VERSION),
               json);
    print_fact("device", cli_format("%s", device.name), json);
    print_fact("platform", cli_format("%s", device.platform), json);
    print_fact("driver", cli_format("%s (%s)", device.driver, device.version), json);
    print_fact("limits",
               cli_format("work-groups of %u, %u KiB of local memory, buffers of %u MiB",
                          device.max_work_group, (unsigned)(device.local_memory >> 10),
                          (unsigned)(device.max_buffer >> 20)),
               json);
    print_fact("tuning", describe_tuning(&tuning), json);
    if (json)
        cli_json_end_object();
    else
        printf("\n");
    need_flush();
}

/* Frees `problem`, and returns whether there was none. */
static bool report(const char *name, char *problem, bool json)
{
    const bool passed = !problem;
    if (json) {
        cli_json_object(NULL);
        cli_json_string("check", name);
        cli_json_bool("passed", passed);
        cli_json_string("message", passed ? "" : problem);
        cli_json_end_object();
    } else {
        printf("%-26s%s", name, passed ? "ok" : "FAILED: ");
        cli_put_text(stdout, passed ? "" : problem);
        printf("\n");
    }
    need_flush();
    free(problem);
    return passed;
}

/* The decoders share one context, because a context is slow to create. */
static void create_decoders(odct_decoder_params params, odct_decoder **decoders)
{
    for (int i = 0; i < DECODER_COUNT; i++) {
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

int selftest_main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "selftest",
        .summary = "Checks on generated images that every kernel gives libjpeg-turbo's bytes on\n"
                   "this device and driver. Its output is what a bug report needs.\n",
        .examples = "  octodct selftest\n"
                    "  octodct selftest --device cpu\n",
        .groups = CLI_DEVICE,
    };
    const cli_settings settings = cli_parse(&command, argc, argv);
    /* First, because a driver that cannot build the kernels is the one most worth reporting. */
    print_facts(settings.params.device, settings.json);
    odct_decoder *decoders[DECODER_COUNT] = {0};
    create_decoders(settings.params, decoders);

    int failures = 0;
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        char *problem = run_check(&checks[i], decoders[checks[i].decoder], i * IMAGES);
        failures += !report(checks[i].name, problem, settings.json);
    }
    failures += !report("the IDCT alone", check_idct_alone(decoders[0]), settings.json);
    static const char *const encodings[] = {"encoding, baseline", "encoding, optimised",
                                            "encoding, progressive"};
    for (encode_check kind = ENCODE_BASELINE; kind <= ENCODE_PROGRESSIVE; kind++)
        failures += !report(encodings[kind], check_encoding(decoders[0], kind), settings.json);

    if (failures > 0)
        cli_complain("the self-test failed; please report it with all of this output");
    else if (!settings.json)
        printf("\nThis device gives libjpeg-turbo's bytes.\n");
    for (int i = DECODER_COUNT - 1; i >= 0; i--)
        odct_decoder_destroy(decoders[i]);
    return failures > 0 ? CLI_EXIT_FAILURE : CLI_EXIT_OK;
}
