/* octodct selftest: runs generated files through every kernel and compares with the oracle. */
#include <stdlib.h>

#include "cl/devices.h"
#include "cl/tuning.h"
#include "commands.h"
#include "selftest_decode.h"
#include "selftest_encode.h"
#include "selftest_idct.h"
#include "selftest_png.h"
#include "selftest_srgb.h"
#include "selftest_steps.h"
#include "selftest_transform.h"
#include "support.h"
#include "tools/json.h"
#include "tools/options.h"
#include "tools/text.h"
#include "trap.h"

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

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

static void print_facts(odct_device_info device, bool json)
{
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
    cli_settings settings = cli_parse(&command, argc, argv);
    /* First, because a driver that cannot build the kernels is the one most worth reporting. */
    const odct_device_info device = find_device(settings.params.device);
    print_facts(device, settings.json);
    /* Given a choice, the library would pass over a device that fails, and test the next. */
    char index[12];
    snprintf(index, sizeof index, "%u", device.index);
    settings.params.device = index;
    odct_decoder *decoders[SELFTEST_DECODERS] = {0};
    create_decoders(settings.params, decoders);

    int failures = 0;
    for (size_t i = 0; decoding_check_name(i); i++)
        failures += !report(decoding_check_name(i), check_decoding(decoders, i), settings.json);
    failures += !report("the IDCT alone", check_idct_alone(decoders[0]), settings.json);
    failures += !report("conversion to sRGB", check_srgb(decoders[0], 255), settings.json);
    failures += !report("augmentation steps", check_steps(decoders[0], 200, 150), settings.json);
    static const char *const encodings[] = {"encoding, baseline", "encoding, optimised",
                                            "encoding, progressive"};
    for (encode_check kind = ENCODE_BASELINE; kind <= ENCODE_PROGRESSIVE; kind++)
        failures += !report(encodings[kind], check_encoding(decoders[0], kind), settings.json);
    static const char *const transforms[] = {"coefficients", "lossless transforms",
                                             "encoding to a size"};
    for (transform_check kind = TRANSFORM_TO_COEFFICIENTS; kind <= TRANSFORM_TO_SIZE; kind++)
        failures += !report(transforms[kind], check_transforms(decoders[0], kind, 24, false),
                            settings.json);
    failures +=
        !report("PNG files", check_png(decoders[0], ODCT_ROUTE_DEVICE, 24, 301), settings.json);

    if (failures > 0)
        cli_complain("the self-test failed; please report it with all of this output");
    else if (!settings.json)
        printf("\nThis device gives libjpeg-turbo's bytes.\n");
    for (int i = SELFTEST_DECODERS - 1; i >= 0; i--)
        odct_decoder_destroy(decoders[i]);
    return failures > 0 ? CLI_EXIT_FAILURE : CLI_EXIT_OK;
}
