/* octodct info: shows what the headers of files say. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "diagnostics/steps.h"
#include "driver/formats.h"
#include "json.h"
#include "names.h"
#include "options.h"
#include "read.h"
#include "subcommands.h"
#include "text.h"

enum { SAMPLING_TEXT = 32 };

static const char *const density_units[] = {"aspect", "inch", "cm"};

static const char *density_unit(const odct_info *info)
{
    const size_t known = sizeof density_units / sizeof *density_units;
    return density_units[info->density_unit < known ? info->density_unit : 0];
}

/* The factors as `cjpeg -sample` takes them, such as "2x2,1x1,1x1". */
static void describe_sampling(const odct_info *info, char text[SAMPLING_TEXT])
{
    text[0] = '\0';
    for (uint32_t i = 0; i < info->components; i++) {
        const size_t used = strlen(text);
        snprintf(text + used, SAMPLING_TEXT - used, "%s%ux%u", i > 0 ? "," : "",
                 info->h_sampling[i], info->v_sampling[i]);
    }
}

/* The usual name of a sampling, or NULL if it has none. */
static const char *sampling_name(const odct_info *info)
{
    static const char *const names[4][2] = {
        {"4:4:4", "4:4:0"}, {"4:2:2", "4:2:0"}, {NULL, NULL}, {"4:1:1", "4:1:0"}};
    const uint8_t *h = info->h_sampling;
    const uint8_t *v = info->v_sampling;
    if (info->colorspace != ODCT_COLORSPACE_YCBCR || h[1] != h[2] || v[1] != v[2])
        return NULL;
    if (h[0] % h[1] != 0 || v[0] % v[1] != 0 || v[0] / v[1] > 2)
        return NULL;
    return names[h[0] / h[1] - 1][v[0] / v[1] - 1];
}

static void print_fields(const char *path, odct_status status, const char *message,
                         const odct_info *info, size_t more)
{
    cli_json_string("file", path);
    cli_json_string("status", cli_status_name(status));
    cli_json_string("message", message);
    if (status >= ODCT_OK) {
        char sampling[SAMPLING_TEXT];
        describe_sampling(info, sampling);
        cli_json_integer("width", info->width);
        cli_json_integer("height", info->height);
        cli_json_integer("components", info->components);
        cli_json_string("colorspace", cli_colorspace_names[info->colorspace]);
        cli_json_string("sampling", sampling);
        cli_json_string("process", cli_process_names[info->process]);
        cli_json_integer("precision", info->precision);
        cli_json_integer("predictor", info->predictor);
        cli_json_bool("arithmetic", info->arithmetic);
        cli_json_integer("restart_interval", info->restart_interval);
        cli_json_integer("orientation", info->orientation);
        cli_json_integer("x_density", info->x_density);
        cli_json_integer("y_density", info->y_density);
        cli_json_string("density_unit", density_unit(info));
        cli_json_integer("icc_size", info->icc_size);
        cli_json_integer("exif_size", info->exif_size);
        cli_json_integer("more_images", more);
    }
}

static void print_text(const char *path, const odct_info *info, size_t more)
{
    char sampling[SAMPLING_TEXT];
    describe_sampling(info, sampling);
    const char *usual = sampling_name(info);

    cli_put_text(stdout, path);
    printf(": %" PRIu32 "x%" PRIu32 ", %s %s, %s", info->width, info->height,
           cli_colorspace_names[info->colorspace], usual ? usual : sampling,
           cli_process_names[info->process]);
    if (info->precision != 8 || info->predictor)
        printf(", %" PRIu32 " bits", info->precision);
    if (info->predictor)
        printf(", predictor %" PRIu32, info->predictor);
    if (info->arithmetic)
        printf(", arithmetic coding");
    if (info->restart_interval > 0)
        printf(", restart interval %" PRIu32, info->restart_interval);
    if (info->orientation != 1)
        printf(", orientation %" PRIu32, info->orientation);
    if (density_unit(info) != density_units[0])
        printf(", %" PRIu32 "x%" PRIu32 " per %s", info->x_density, info->y_density,
               density_unit(info));
    if (info->icc_size > 0)
        printf(", ICC profile of %zu bytes", info->icc_size);
    if (info->exif_size > 0)
        printf(", EXIF of %zu bytes", info->exif_size);
    if (more > 0)
        printf(", and %zu more image%s (decode --frames)", more, more > 1 ? "s" : "");
    putchar('\n');
}

/* Those that follow the first. */
static size_t count_more_images(const cli_file *file)
{
    size_t count = 0;
    for (size_t start = 0, length = 0; odct_next_image(file->data, file->size, &start, &length);)
        count += start > 0;
    return count;
}

static bool names_several_images(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot &&
           (!strcasecmp(dot, ".mjpeg") || !strcasecmp(dot, ".mjpg") || !strcasecmp(dot, ".mpo"));
}

/* A file that shows signs of more images is read on, to count them. */
static bool holds_header(const cli_file *head)
{
    if (count_more_images(head) > 0 || memmem(head->data, head->size, "MPF", 4))
        return false;
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_AUTO;
    options.deep = 1;
    odct_info info = ODCT_INFO_INIT;
    const odct_status status = odct_probe(head->data, head->size, &options, &info, NULL);
    return status == ODCT_OK || status == ODCT_ERR_NOT_JPEG;
}

static odct_status describe(const cli_input *input, const cli_settings *settings, bool with_plan,
                            const odct_encoding *encoding, cli_file *file)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error = {""};
    odct_status status = ODCT_ERR_ARGUMENT;
    cli_head_test *suffices = names_several_images(input->path) ? NULL : holds_header;
    if (cli_read_head(input, settings->params.max_file_size, suffices, file, &error))
        status = odct_probe(file->data, file->size, &settings->options, &info, &error);
    /* Some lossless files suit no options, but their headers are as good as any. */
    if (status == ODCT_ERR_UNSUPPORTED && info.process == ODCT_PROCESS_LOSSLESS && !with_plan) {
        status = ODCT_OK;
        error.message[0] = '\0';
    }
    file_plan *plan = NULL;
    if (with_plan && status >= ODCT_OK) {
        odct_error why;
        const odct_status planned =
            plan_steps(file->data, file->size, &settings->options, encoding, &plan, &why);
        if (planned != ODCT_OK) {
            status = planned;
            error = why;
        }
    }
    const size_t more = status >= ODCT_OK ? count_more_images(file) : 0;

    if (settings->json) {
        cli_json_object(NULL);
        print_fields(input->path, status, error.message, &info, more);
    } else if (status >= ODCT_OK) {
        print_text(input->path, &info, more);
    }
    if (with_plan && status >= ODCT_OK)
        print_steps(plan, settings->json);
    free_steps(plan);
    if (settings->json)
        cli_json_end_object();
    else if (status != ODCT_OK)
        cli_complain("%s: %s%s", input->path, status == ODCT_WARNING ? "warning: " : "",
                     error.message);
    return status;
}

int info_main(int argc, char **argv)
{
    const char *plan = NULL, *format_name = NULL;
    const cli_flag flags[] = {
        {"plan", NULL, "also show the steps that the image options lead to", &plan, 0},
        {"format", "NAME", "with --plan, end in a file: png or jpeg", &format_name, 0},
        {0},
    };
    const cli_command command = {
        .name = "info",
        .operands = "INPUT...",
        .summary = "Shows the size, coding and metadata of JPEG files, from their headers alone.\n"
                   "An INPUT is a file, a folder, or - for standard input.\n",
        .examples = "  octodct info photo.jpg\n"
                    "  octodct info --plan photo.jpg --orient --fit 256x256\n"
                    "  octodct info --json photos | jq -r 'select(.orientation > 1).file'\n",
        .flags = flags,
        .groups = CLI_IMAGE | CLI_SRGB | CLI_CONTAINER | CLI_FILE_SIZE,
    };
    const cli_settings settings = cli_parse(&command, argc, argv);
    if (!plan && (format_name || settings.given_groups & (CLI_IMAGE | CLI_SRGB)))
        cli_fail("info takes image options and --format only with --plan");
    const file_format *format = format_named(format_name ? format_name : "raw");
    const odct_encoding encoding = {.struct_size = sizeof encoding, .type = format->type};
    signal(SIGPIPE, SIG_IGN);

    bool failed = false;
    bool warned = false;
    cli_file file = {0};
    cli_input input;
    cli_walk *walk = cli_walk_open(settings.inputs, settings.input_count);
    while (cli_flush() && cli_walk_next(walk, &input)) {
        const odct_status status =
            describe(&input, &settings, plan != NULL, format->is_encoded ? &encoding : NULL, &file);
        failed |= status < ODCT_OK;
        warned |= status == ODCT_WARNING;
        free(input.path);
    }
    cli_walk_close(walk);
    free(file.data);

    if (failed)
        return CLI_EXIT_FAILURE;
    return warned ? CLI_EXIT_WARNING : CLI_EXIT_OK;
}
