/* Parses a subcommand's options and prints its help, both from one table. */
#include "options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ledger.h"
#include "names.h"
#include "read.h"
#include "text.h"
#include "values.h"

enum { MAX_FLAGS = 64, MAX_THREADS = 1024, HELP_COLUMN = 26, DEFAULT_MAX_PIXELS = 1 << 29 };

/* libjpeg-turbo, which verify consults, multiplies both terms of a scale by 16 in 32 bits. */
enum { MAX_DENOMINATOR = 100000000 };

/* What getopt_long() returns for the option at index 0. Smaller values are short options. */
enum { FIRST_CODE = 256 };

typedef enum shared_id {
    COLOR,
    SCALE,
    NO_SMOOTH,
    ORIENT,
    CROP,
    RESIZE,
    FIT,
    FILTER,
    PILLOW,
    MIRROR,
    BOTTOM_UP,
    TABLES,
    COLORSPACE,
    PLAIN_CMYK,
    STRICT,
    DEVICE,
    ROUTE,
    IDCT,
    THREADS,
    DEVICE_MEMORY,
    PINNED_MEMORY,
    MAX_PIXELS,
    MAX_SCANS,
    MAX_FILE_SIZE,
    JSON,
    HELP,
    SHARED_COUNT
} shared_id;

static const struct {
    unsigned group; /* 0: every subcommand. */
    const char *name, *argument, *help;
} shared[SHARED_COUNT] = {
    [COLOR] = {CLI_IMAGE, "color", "NAME",
               "auto (gray or rgb, as the file is), rgb, bgr, rgba,\n"
               "bgra, argb, abgr, gray, cmyk, rgb-planar,\n"
               "ycbcr-planes, ycbcr-subsampled, i420 or nv12"},
    [SCALE] = {CLI_IMAGE, "scale", "M/N", "scale in the IDCT, 1/8 to 16/8, as djpeg -scale"},
    [NO_SMOOTH] = {CLI_IMAGE, "no-smooth", NULL, "replicate chroma, as djpeg -nosmooth"},
    [ORIENT] = {CLI_IMAGE, "orient", NULL, "apply the EXIF orientation"},
    [CROP] = {CLI_IMAGE, "crop", "WxH+X+Y", "cut this out of the scaled, oriented image"},
    [RESIZE] = {CLI_IMAGE, "resize", "WxH", "then resize to exactly this, as Pillow does"},
    [FIT] = {CLI_IMAGE, "fit", "WxH", "or shrink to fit in this, keeping the proportions"},
    [FILTER] = {CLI_IMAGE | CLI_RESIZING, "filter", "NAME",
                "box, bilinear, bicubic (default) or lanczos"},
    [PILLOW] = {CLI_IMAGE | CLI_RESIZING, "pillow", "VERSION",
                "the Pillow whose resizing to equal (default: 13.0)"},
    [MIRROR] = {CLI_IMAGE, "mirror", NULL, "flip left to right, last of all"},
    [BOTTOM_UP] = {CLI_IMAGE, "bottom-up", NULL, "likewise top to bottom"},
    [TABLES] = {CLI_CONTAINER, "tables", "FILE", "tables kept apart, as TIFF's JPEGTables"},
    [COLORSPACE] = {CLI_CONTAINER, "colorspace", "NAME",
                    "of the stored samples: rgb, ycbcr, cmyk, ycck or gray"},
    [PLAIN_CMYK] = {CLI_CONTAINER, "plain-cmyk", NULL, "in CMYK, 0 is no ink, as in TIFF"},
    [STRICT] = {CLI_IMAGE | CLI_STRICT, "strict", NULL, "treat a damaged file as an error"},
    [DEVICE] = {CLI_DEVICE, "device", "WHICH",
                "auto, gpu, cpu, an index or part of a name\n"
                "(default: $OCTODCT_DEVICE, or else auto)"},
    [ROUTE] = {CLI_DECODER, "route", "NAME", "auto, device, hybrid or host"},
    [IDCT] = {CLI_DECODER, "idct", "NAME", "auto, two-pass or fused"},
    [THREADS] = {CLI_DECODER, "threads", "N", "host threads (default: one a processor)"},
    [DEVICE_MEMORY] = {CLI_DECODER, "device-memory", "SIZE",
                       "working set on the device (default: up to 2G)"},
    [PINNED_MEMORY] = {CLI_DECODER, "pinned-memory", "SIZE",
                       "working set in pinned memory (default: up to 512M)"},
    [MAX_PIXELS] = {CLI_DECODER, "max-pixels", "N", "refuse larger images (default: 536870912)"},
    [MAX_SCANS] = {CLI_DECODER, "max-scans", "N", "refuse files with more scans (default: 500)"},
    [MAX_FILE_SIZE] = {CLI_DECODER, "max-file-size", "SIZE", "refuse larger files (default: 1G)"},
    [JSON] = {0, "json", NULL, "report in JSON, one object a line"},
    [HELP] = {0, "help", NULL, "show this help"},
};

/* Lists the subcommand's own options, then its shared ones, which store into `given`. */
static size_t list_flags(const cli_command *command, const char **given, cli_flag *flags)
{
    size_t count = 0;
    for (const cli_flag *own = command->flags; own && own->name; own++)
        flags[count++] = *own;
    for (size_t id = 0; id < SHARED_COUNT; id++) {
        if (shared[id].group == 0 || (shared[id].group & command->groups))
            flags[count++] = (cli_flag){.name = shared[id].name,
                                        .argument = shared[id].argument,
                                        .help = shared[id].help,
                                        .value = &given[id],
                                        .letter = id == HELP ? 'h' : '\0'};
    }
    return count;
}

static void print_flag(const cli_flag *flag)
{
    int column = printf("  ");
    if (flag->letter)
        column += printf("-%c, ", flag->letter);
    column += printf("--%s %s", flag->name, flag->argument ? flag->argument : "");

    for (const char *line = flag->help; *line; column = 0) {
        const int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, line);
        line += length + (line[length] == '\n');
    }
}

static void print_help(const cli_command *command, const cli_flag *flags, size_t count)
{
    printf("Usage: octodct %s [OPTION...]", command->name);
    if (command->operands)
        printf(" %s", command->operands);
    printf("\n%s\nOptions:\n", command->summary);
    for (size_t i = 0; i < count; i++)
        print_flag(&flags[i]);
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
}

static const cli_flag *find_flag(const cli_flag *flags, size_t count, int code)
{
    for (size_t i = 0; i < count; i++) {
        if (code == FIRST_CODE + (int)i || (flags[i].letter && code == flags[i].letter))
            return &flags[i];
    }
    return NULL;
}

/* getopt_long() accepts any unique prefix, which an option added later could make ambiguous. */
static void refuse_abbreviation(const cli_flag *flag, char **argv)
{
    const char *word = argv[optind - (flag->argument && optarg == argv[optind - 1] ? 2 : 1)];
    const int length = (int)strcspn(word, "=");
    if ((size_t)length != strlen("--") + strlen(flag->name))
        cli_fail("unknown option '%.*s'; did you mean --%s?", length, word, flag->name);
}

/* The options of djpeg and cjpeg, which have one dash, and ours for them. */
static const struct {
    const char *theirs, *ours;
} foreign[] = {
    {"-outfile", "-o PATH"},
    {"-optimize", "--optimize"},
    {"-optimise", "--optimize"},
    {"-opt", "--optimize"},
    {"-progressive", "--progressive"},
    {"-quality", "--quality"},
    {"-sample", "--subsampling"},
    {"-restart", "--restart"},
    {"-grayscale", "--color gray"},
    {"-greyscale", "--color gray"},
    {"-rgb", "--color rgb"},
    {"-scale", "--scale"},
    {"-nosmooth", "--no-smooth"},
    {"-crop", "--crop"},
    {"-pnm", "--format pnm"},
    {"-ppm", "--format pnm"},
    {"-strict", "--strict"},
    {"-maxscans", "--max-scans"},
    {"-icc", "--keep icc"},
    {"-copy", "--keep"},
    {"-verbose", "--json"},
    {"-version", "octodct --version"},
    {"-baseline", NULL},
    {"-onepass", NULL},
    {"-os2", NULL},
    {"-dct", NULL},
    {"-fast", NULL},
    {"-arithmetic", NULL},
};

/* getopt_long() would take such a word for short options, and "-outfile" for "-o utfile". */
static void refuse_single_dash(const char *word, const cli_flag *flags, size_t count)
{
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        if (strcmp(word, foreign[i].theirs) != 0)
            continue;
        if (foreign[i].ours)
            cli_fail("'%s' is an option of djpeg or cjpeg; here it is %s", word, foreign[i].ours);
        cli_fail("'%s' is an option of djpeg or cjpeg, and has no equivalent here", word);
    }
    for (size_t i = 0; word[0] == '-' && i < count; i++) {
        if (strcmp(word + 1, flags[i].name) == 0)
            cli_fail("unknown option '%s'; did you mean -%s?", word, word);
    }
}

/* Refuses such words wherever an option can stand. */
static void check_words(const cli_flag *flags, size_t count, int argc, char **argv)
{
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        const char *word = argv[at];
        refuse_single_dash(word, flags, count);
        for (size_t i = 0; word[0] == '-' && word[1] && i < count; i++) {
            const bool is_named = word[1] == '-' ? strcmp(word + 2, flags[i].name) == 0
                                                 : word[1] == flags[i].letter && !word[2];
            at += is_named && flags[i].argument;
        }
    }
}

/* Stores every option's text through its `value`, and leaves `optind` at the operands. */
static void read_flags(const char *name, const cli_flag *flags, size_t count, int argc, char **argv)
{
    struct option longs[MAX_FLAGS + 1] = {{0}};
    char letters[2 * MAX_FLAGS + 2] = ":";
    char *letter = letters + 1;
    for (size_t i = 0; i < count; i++) {
        longs[i].name = flags[i].name;
        longs[i].has_arg = flags[i].argument ? required_argument : no_argument;
        longs[i].val = FIRST_CODE + (int)i;
        if (flags[i].letter)
            *letter++ = flags[i].letter;
        if (flags[i].letter && flags[i].argument)
            *letter++ = ':';
    }

    check_words(flags, count, argc, argv);
    int code;
    while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
        const cli_flag *flag = find_flag(flags, count, code);
        if (flag) {
            if (code >= FIRST_CODE)
                refuse_abbreviation(flag, argv);
            if (flag->letter == 'o' && *flag->value)
                cli_fail("-o is given twice: '%s' and '%s'", *flag->value, optarg);
            *flag->value = flag->argument ? optarg : "";
            continue;
        }
        flag = find_flag(flags, count, optopt);
        if (flag)
            cli_fail("--%s %s", flag->name, flag->argument ? "needs a value" : "takes no value");
        if (optopt)
            cli_fail("unknown option '-%c'; see 'octodct %s --help'", optopt, name);
        cli_fail("unknown option '%s'; see 'octodct %s --help'", argv[optind - 1], name);
    }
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
    if (!cli_split_numbers(text, "x++", box) || box[0] == 0 || box[1] == 0)
        cli_fail("--crop '%s': expected WxH+X+Y with W and H above zero, such as 640x480+0+16",
                 text);
    options->crop_width = box[0];
    options->crop_height = box[1];
    options->crop_x = box[2];
    options->crop_y = box[3];
}

static void parse_resize(shared_id id, const char *text, odct_options *options)
{
    uint32_t size[2];
    if (!cli_split_numbers(text, "x", size) || size[0] == 0 || size[1] == 0)
        cli_fail("--%s '%s': expected WxH with W and H above zero, such as 256x256",
                 shared[id].name, text);
    if (options->resize != ODCT_RESIZE_NONE)
        cli_fail("give either --resize or --fit, not both");
    options->resize = id == FIT ? ODCT_RESIZE_FIT : ODCT_RESIZE_EXACT;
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

static void apply(shared_id id, const char *text, cli_settings *settings)
{
    static odct_container container = ODCT_CONTAINER_INIT;
    const char *name = shared[id].name;
    odct_options *options = &settings->options;
    odct_decoder_params *params = &settings->params;
    settings->given_groups |= shared[id].group;
    if (shared[id].group & CLI_CONTAINER)
        options->container = &container;
    if (shared[id].group & (CLI_IMAGE | CLI_CONTAINER))
        settings->image_hash = cli_hash_text(cli_hash_text(settings->image_hash, name), text);

    switch (id) {
    case COLOR:
        text = strcasecmp(text, "grey") == 0 ? "gray" : text;
        options->format = (odct_format)cli_choice(name, text, cli_color_names);
        break;
    case SCALE:
        parse_scale(text, options);
        break;
    case NO_SMOOTH:
        options->no_smooth = 1;
        break;
    case ORIENT:
        options->orient = 1;
        break;
    case CROP:
        parse_crop(text, options);
        break;
    case RESIZE:
    case FIT:
        parse_resize(id, text, options);
        break;
    case FILTER:
        options->filter = (odct_filter)cli_choice(name, text, cli_filter_names);
        break;
    case PILLOW:
        parse_pillow(text, options);
        break;
    case MIRROR:
        options->mirror = 1;
        break;
    case BOTTOM_UP:
        options->bottom_up = 1;
        break;
    case TABLES:
        read_tables(text, &container);
        settings->image_hash =
            cli_hash(settings->image_hash, container.tables, container.tables_size);
        break;
    case COLORSPACE:
        text = strcasecmp(text, "grey") == 0 ? "gray" : text;
        container.has_colorspace = 1;
        container.colorspace = (odct_colorspace)cli_choice(name, text, cli_colorspace_names);
        break;
    case PLAIN_CMYK:
        container.plain_cmyk = 1;
        break;
    case STRICT:
        options->strict = 1;
        break;
    case DEVICE:
        params->device = text;
        break;
    case ROUTE:
        params->route = (odct_route)cli_choice(name, text, cli_route_names);
        break;
    case IDCT:
        params->idct = (odct_idct_mode)cli_choice(name, text, cli_idct_names);
        break;
    case THREADS:
        params->threads = (uint32_t)cli_number(name, text, 1, MAX_THREADS);
        break;
    case DEVICE_MEMORY:
        params->device_memory = cli_bytes(name, text);
        break;
    case PINNED_MEMORY:
        params->pinned_memory = cli_bytes(name, text);
        break;
    case MAX_PIXELS:
        params->max_pixels = cli_number(name, text, 1, UINT64_MAX);
        break;
    case MAX_SCANS:
        params->max_scans = (uint32_t)cli_number(name, text, 1, UINT32_MAX);
        break;
    case MAX_FILE_SIZE:
        params->max_file_size = cli_bytes(name, text);
        break;
    case JSON:
        settings->json = true;
        break;
    case HELP:
    case SHARED_COUNT:
        break;
    }
}

cli_settings cli_parse(const cli_command *command, int argc, char **argv)
{
    const char *given[SHARED_COUNT] = {0};
    cli_flag flags[MAX_FLAGS];
    const size_t count = list_flags(command, given, flags);
    read_flags(command->name, flags, count, argc, argv);
    if (given[HELP]) {
        print_help(command, flags, count);
        exit(CLI_EXIT_OK);
    }

    cli_settings settings = {.params = ODCT_DECODER_PARAMS_INIT,
                             .options = ODCT_OPTIONS_INIT,
                             .inputs = argv + optind,
                             .input_count = (size_t)(argc - optind)};
    settings.params.route = command->route;
    settings.params.max_file_size = ODCT_DEFAULT_MAX_FILE_SIZE;
    settings.params.max_pixels = DEFAULT_MAX_PIXELS;
    settings.options.format = command->rgb_is_default ? ODCT_FORMAT_RGB : ODCT_FORMAT_AUTO;
    settings.options.deep = 1;
    for (size_t id = 0; id < SHARED_COUNT; id++) {
        if (given[id])
            apply((shared_id)id, given[id], &settings);
    }

    if (given[DEVICE] && strcasecmp(given[DEVICE], "auto") != 0 &&
        settings.params.route == ODCT_ROUTE_HOST)
        cli_fail("--device means OpenCL, so it cannot go with --route host");
    if (given[FILTER] && command->groups & CLI_IMAGE && settings.options.resize == ODCT_RESIZE_NONE)
        cli_fail("--filter needs --resize or --fit");
    if (command->operands && settings.input_count == 0 && !(command->list && *command->list))
        cli_fail("no input given; see 'octodct %s --help'", command->name);
    if (!command->operands && settings.input_count > 0)
        cli_fail("unexpected argument '%s'; see 'octodct %s --help'", argv[optind], command->name);
    return settings;
}

unsigned cli_threads(const cli_settings *settings)
{
    return settings->params.threads > 0 ? settings->params.threads : odct_default_threads();
}
