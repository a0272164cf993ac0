/* The options that several subcommands share, and the settings that they lead to. */
#include "options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ledger.h"
#include "names.h"
#include "read.h"
#include "text.h"
#include "values.h"

enum { MAX_FLAGS = 80, MAX_THREADS = 1024, DEFAULT_MAX_PIXELS = 1 << 29 };

/* libjpeg-turbo, which verify consults, multiplies both terms of a scale by 16 in 32 bits. */
enum { MAX_DENOMINATOR = 100000000 };

/* The text of each option, or NULL if it was not given. */
typedef struct given_options {
    const char *color, *scale, *no_smooth, *srgb, *orient, *crop, *resize, *fit, *filter, *pillow,
        *mirror, *bottom_up, *tables, *colorspace, *plain_cmyk, *strict, *device, *route, *idct,
        *threads, *device_memory, *pinned_memory, *max_pixels, *max_scans, *max_file_size, *json,
        *help;
} given_options;

/* Lists the options that the subcommand takes: its own, and then the shared ones. */
static void list_flags(const cli_command *command, given_options *given, cli_flag *flags)
{
    enum { DECODER = CLI_DECODER | CLI_NEUTRAL };
    const cli_flag shared[] = {
        {"color", "NAME",
         "auto (gray or rgb, as the file is), rgb, bgr, rgba,\n"
         "bgra, argb, abgr, gray, cmyk, rgb-planar,\n"
         "ycbcr-planes, ycbcr-subsampled, i420 or nv12",
         &given->color, CLI_SAMPLES},
        {"scale", "M/N", "scale in the IDCT, 1/8 to 16/8, as djpeg -scale", &given->scale,
         CLI_SAMPLES},
        {"no-smooth", NULL, "replicate chroma, as djpeg -nosmooth", &given->no_smooth, CLI_SAMPLES},
        {"srgb", NULL, "convert from the colour profile to sRGB", &given->srgb, CLI_SRGB},
        {"orient", NULL, "apply the EXIF orientation", &given->orient, CLI_GEOMETRY},
        {"crop", "WxH+X+Y", "cut this out of the scaled, oriented image", &given->crop,
         CLI_GEOMETRY},
        {"resize", "WxH", "then resize to exactly this, as Pillow does", &given->resize,
         CLI_GEOMETRY},
        {"fit", "WxH", "or shrink to fit in this, keeping the proportions", &given->fit,
         CLI_GEOMETRY},
        {"filter", "NAME", "box, bilinear, bicubic (default) or lanczos", &given->filter,
         CLI_FILTER},
        {"pillow", "VERSION", "the Pillow whose resizing to equal (default: 13.0)", &given->pillow,
         CLI_FILTER},
        {"mirror", NULL, "flip left to right, last of all", &given->mirror, CLI_GEOMETRY},
        {"bottom-up", NULL, "likewise top to bottom", &given->bottom_up, CLI_GEOMETRY},
        {"tables", "FILE", "tables kept apart, as TIFF's JPEGTables", &given->tables,
         CLI_CONTAINER},
        {"colorspace", "NAME", "of the stored samples: rgb, ycbcr, cmyk, ycck or gray",
         &given->colorspace, CLI_CONTAINER},
        {"plain-cmyk", NULL, "in CMYK, 0 is no ink, as in TIFF", &given->plain_cmyk, CLI_CONTAINER},
        {"strict", NULL, "treat a damaged file as an error", &given->strict, CLI_STRICT},
        {"device", "WHICH",
         "auto, gpu, cpu, an index or part of a name\n"
         "(default: $OCTODCT_DEVICE, or else auto)",
         &given->device, CLI_DEVICE | CLI_NEUTRAL},
        {"route", "NAME", "auto, device, hybrid or host", &given->route, DECODER},
        {"idct", "NAME", "auto, two-pass or fused", &given->idct, DECODER},
        {"threads", "N", "host threads (default: one a processor)", &given->threads, DECODER},
        {"device-memory", "SIZE", "working set on the device (default: up to 2G)",
         &given->device_memory, DECODER},
        {"pinned-memory", "SIZE", "working set in pinned memory (default: up to 512M)",
         &given->pinned_memory, DECODER},
        {"max-pixels", "N", "refuse larger images (default: 536870912)", &given->max_pixels,
         DECODER},
        {"max-scans", "N", "refuse files with more scans (default: 500)", &given->max_scans,
         DECODER},
        {"max-file-size", "SIZE", "refuse larger files (default: 1G)", &given->max_file_size,
         DECODER | CLI_FILE_SIZE},
        {"json", NULL, "report in JSON, one object a line", &given->json, CLI_NEUTRAL},
        {"help", NULL, "show this help", &given->help, 0},
        {0},
    };
    const cli_flag *const lists[] = {command->flags, command->task_flags, shared};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const cli_flag *flag = lists[i]; flag && flag->name; flag++) {
            if ((flag->groups | CLI_NEUTRAL) == CLI_NEUTRAL || flag->groups & command->groups)
                *flags++ = *flag;
        }
    }
    *flags = (cli_flag){0};
}

static void print_help(const cli_command *command, const cli_flag *flags)
{
    printf("Usage: octodct %s [OPTION...]%s%s\n%s\nOptions:\n", command->name,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->summary);
    cli_print_flags(flags);
    printf("\nExamples:\n%s", command->examples);
}

static void parse_scale(const char *text, odct_options *options)
{
    uint32_t ratio[2] = {0, 1};
    const bool read = cli_split_numbers(text, "", ratio) || cli_split_numbers(text, "/", ratio);
    if (!read || ratio[0] == 0 || ratio[1] > MAX_DENOMINATOR || ratio[0] > 2 * (uint64_t)ratio[1])
        cli_fail("--scale '%s': expected a fraction from 1/8 to 16/8, such as 1/2", text);
    options->scale_num = ratio[0];
    options->scale_denom = ratio[1];
}

static void parse_crop(const char *text, odct_options *options)
{
    uint32_t box[4];
    cli_box("crop", text, box);
    options->crop_width = box[0];
    options->crop_height = box[1];
    options->crop_x = box[2];
    options->crop_y = box[3];
}

static void parse_resize(const char *name, const char *text, odct_resize mode,
                         odct_options *options)
{
    uint32_t size[2];
    if (!cli_split_numbers(text, "x", size) || size[0] == 0 || size[1] == 0)
        cli_fail("--%s '%s': expected WxH with W and H above zero, such as 256x256", name, text);
    if (options->resize != ODCT_RESIZE_NONE)
        cli_fail("give either --resize or --fit, not both");
    options->resize = mode;
    options->width = size[0];
    options->height = size[1];
}

static void parse_pillow(const char *text, odct_options *options)
{
    uint32_t parts[3] = {0};
    const bool read = cli_split_numbers(text, "", parts) || cli_split_numbers(text, ".", parts) ||
                      cli_split_numbers(text, "..", parts);
    if (!read || parts[0] == 0 || parts[0] > 99 || parts[1] > 99)
        cli_fail("--pillow '%s': expected a version, such as 12.2 or 13.0.0", text);
    options->pillow = parts[0] * 100 + parts[1];
}

static void read_tables(const char *path, odct_container *container)
{
    static cli_file file;
    const cli_input input = {.path = cli_need(strdup(path))};
    odct_error error;
    if (!cli_read(&input, ODCT_DEFAULT_MAX_FILE_SIZE, &file, &error))
        cli_fail("--tables %s: %s", path, error.message);
    if (file.size == 0)
        cli_fail("--tables %s: the file is empty", path);
    free(input.path);
    container->tables = file.data;
    container->tables_size = file.size;
}

static int choose_color(const char *flag, const char *text, const char *const *names)
{
    return cli_choice(flag, strcasecmp(text, "grey") == 0 ? "gray" : text, names);
}

static const odct_container *choose_container(const given_options *given)
{
    static odct_container container = ODCT_CONTAINER_INIT;
    if (given->tables)
        read_tables(given->tables, &container);
    container.has_colorspace = given->colorspace != NULL;
    if (given->colorspace)
        container.colorspace =
            (odct_colorspace)choose_color("colorspace", given->colorspace, cli_colorspace_names);
    container.plain_cmyk = given->plain_cmyk != NULL;
    return given->tables || given->colorspace || given->plain_cmyk ? &container : NULL;
}

static odct_options choose_options(const cli_command *command, const given_options *given)
{
    odct_options options = {.struct_size = sizeof options,
                            .format = command->rgb_is_default ? ODCT_FORMAT_RGB : ODCT_FORMAT_AUTO,
                            .no_smooth = given->no_smooth != NULL,
                            .orient = given->orient != NULL,
                            .mirror = given->mirror != NULL,
                            .strict = given->strict != NULL,
                            .deep = 1,
                            .bottom_up = given->bottom_up != NULL,
                            .container = choose_container(given),
                            .srgb = given->srgb != NULL};
    if (given->color)
        options.format = (odct_format)choose_color("color", given->color, cli_color_names);
    if (options.srgb && options.format == ODCT_FORMAT_CMYK)
        cli_fail("--srgb gives RGB, so it cannot go with --color cmyk");
    if (given->scale)
        parse_scale(given->scale, &options);
    if (given->crop)
        parse_crop(given->crop, &options);
    if (given->resize)
        parse_resize("resize", given->resize, ODCT_RESIZE_EXACT, &options);
    if (given->fit)
        parse_resize("fit", given->fit, ODCT_RESIZE_FIT, &options);
    if (given->filter)
        options.filter = (odct_filter)cli_choice("filter", given->filter, cli_filter_names);
    if (given->filter && command->groups & CLI_GEOMETRY && options.resize == ODCT_RESIZE_NONE)
        cli_fail("--filter needs --resize or --fit");
    if (given->pillow)
        parse_pillow(given->pillow, &options);
    return options;
}

static odct_decoder_params choose_params(const cli_command *command, const given_options *given)
{
    odct_decoder_params params = {.struct_size = sizeof params,
                                  .device = given->device,
                                  .max_pixels = DEFAULT_MAX_PIXELS,
                                  .max_file_size = ODCT_DEFAULT_MAX_FILE_SIZE,
                                  .route = command->route};
    if (given->route)
        params.route = (odct_route)cli_choice("route", given->route, cli_route_names);
    if (given->device && strcasecmp(given->device, "auto") != 0 && params.route == ODCT_ROUTE_HOST)
        cli_fail("--device means OpenCL, so it cannot go with --route host");
    if (given->idct)
        params.idct = (odct_idct_mode)cli_choice("idct", given->idct, cli_idct_names);
    if (given->threads)
        params.threads = (uint32_t)cli_number("threads", given->threads, 1, MAX_THREADS);
    if (given->device_memory)
        params.device_memory = cli_bytes("device-memory", given->device_memory);
    if (given->pinned_memory)
        params.pinned_memory = cli_bytes("pinned-memory", given->pinned_memory);
    if (given->max_pixels)
        params.max_pixels = cli_number("max-pixels", given->max_pixels, 1, UINT64_MAX);
    if (given->max_scans)
        params.max_scans = (uint32_t)cli_number("max-scans", given->max_scans, 1, UINT32_MAX);
    if (given->max_file_size)
        params.max_file_size = cli_bytes("max-file-size", given->max_file_size);
    return params;
}

cli_settings cli_parse(const cli_command *command, int argc, char **argv)
{
    given_options given = {0};
    cli_flag flags[MAX_FLAGS];
    list_flags(command, &given, flags);
    const size_t input_count = cli_read_flags(flags, argc, argv);
    if (given.help) {
        print_help(command, flags);
        exit(CLI_EXIT_OK);
    }

    cli_settings settings = {.params = choose_params(command, &given),
                             .options = choose_options(command, &given),
                             .json = given.json,
                             .inputs = argv + 1,
                             .input_count = input_count};
    const odct_container *container = settings.options.container;
    if (container)
        settings.hash = cli_hash(0, container->tables, container->tables_size);
    for (const cli_flag *flag = flags; flag->name; flag++) {
        settings.given_groups |= *flag->value ? flag->groups : 0;
        if (*flag->value && !(flag->groups & CLI_NEUTRAL))
            settings.hash = cli_hash_text(cli_hash_text(settings.hash, flag->name), *flag->value);
    }
    if (command->operands && input_count == 0 && !(settings.given_groups & CLI_MORE_INPUTS))
        cli_fail("no input given; see 'octodct %s --help'", command->name);
    if (!command->operands && input_count > 0)
        cli_fail("unexpected argument '%s'; see 'octodct %s --help'", argv[1], command->name);
    return settings;
}

unsigned cli_threads(const cli_settings *settings)
{
    return settings->params.threads > 0 ? settings->params.threads : odct_default_threads();
}
