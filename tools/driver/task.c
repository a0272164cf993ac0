/* Parses and checks the options that the driver's subcommands share. */
#include "task.h"

#include <string.h>

#include "target.h"
#include "tools/names.h"
#include "tools/text.h"
#include "tools/values.h"

enum { DEFAULT_PNG_LEVEL = 1, MAX_OWN_FLAGS = 24 };

typedef struct given_options {
    const char *output, *format, *png_level, *keep, *quality, *subsampling, *optimize, *progressive,
        *restart, *skip_existing, *update, *parents, *files_from, *null, *quiet, *frames;
} given_options;

static void list_flags(const cli_flag *own, unsigned groups, given_options *given, cli_flag *flags)
{
    const struct {
        unsigned group;
        cli_flag flag;
    } all[] = {
        {TASK_WRITES,
         {"output", "PATH", "a file, a folder, a .tar, or - for standard output", &given->output,
          'o'}},
        {TASK_FORMATS, {"format", "NAME", "png, pnm, raw, npy or jpeg", &given->format, 0}},
        {TASK_FORMATS,
         {"png-level", "N", "0 to 9, from fastest to smallest (default: 1)", &given->png_level, 0}},
        {TASK_FORMATS,
         {"keep", "LIST",
          "the metadata to carry over: none, all, or some of\nicc, exif, gps, xmp, iptc, comment "
          "and density",
          &given->keep, 0}},
        {TASK_WRITES,
         {"quality", "N", "of JPEG output, 1 to 100 (default: 90)", &given->quality, 0}},
        {TASK_WRITES,
         {"subsampling", "NAME", "444, 422, 420 (default), 440 or 411", &given->subsampling, 0}},
        {TASK_WRITES,
         {"optimize", NULL, "make Huffman tables for each image", &given->optimize, 0}},
        {TASK_WRITES, {"progressive", NULL, "write progressive JPEG", &given->progressive, 0}},
        {TASK_WRITES,
         {"restart", "ROWS", "a restart marker every so many rows of MCUs", &given->restart, 0}},
        {TASK_WRITES,
         {"skip-existing", NULL, "keep outputs that exist, to resume a run", &given->skip_existing,
          0}},
        {TASK_WRITES,
         {"update", NULL, "keep only those that are not older than their input", &given->update,
          0}},
        {TASK_WRITES,
         {"parents", NULL, "keep the inputs' paths in the output folder", &given->parents, 0}},
        {TASK_FRAMES,
         {"frames", NULL, "take every image of an MJPEG stream or MPO file", &given->frames, 0}},
        {0,
         {"files-from", "FILE", "more inputs, one a line; - is standard input", &given->files_from,
          0}},
        {0, {"null", NULL, "they end with NUL bytes, as from find -print0", &given->null, '0'}},
        {0, {"quiet", NULL, "say only what went wrong", &given->quiet, 0}},
    };
    for (; own && own->name; own++)
        *flags++ = *own;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (!all[i].group || (all[i].group & groups))
            *flags++ = all[i].flag;
    }
    *flags = (cli_flag){0};
}

/* Whether an option was given. Fails if it is for another format than the output's. */
static bool is_for(const char *format, const char *flag, const char *value, const task *asked)
{
    if (value && strcmp(asked->format->name, format) != 0)
        cli_fail("--%s is for --format %s, but the output is %s", flag, format,
                 asked->format->name);
    return value;
}

static uint64_t parse_keep(const char *text)
{
    /* The first are in the order of odct_keep's bits. */
    static const char *const kinds[] = {"icc",     "exif",    "gps", "xmp",  "iptc",
                                        "comment", "density", "all", "none", NULL};
    enum { ALL = 7 };
    uint64_t keep = 0;
    char list[256];
    if (strlen(text) >= sizeof list)
        cli_fail("--keep: the list is too long");
    memcpy(list, text, strlen(text) + 1);
    for (char *rest = list; rest;) {
        const int kind = cli_choice("keep", strsep(&rest, ","), kinds);
        keep |= kind == ALL ? ODCT_KEEP_ALL : 1U << kind & ODCT_KEEP_ALL;
    }
    return keep;
}

static void choose_encoding(task *asked, const given_options *given)
{
    /* In the order of odct_subsampling. */
    static const char *const samplings[] = {"444", "422", "420", "440", "411", NULL};
    const file_format *format = asked->format;
    if (!(format->colors & 1U << asked->settings.options.format))
        cli_fail("--color %s: %s holds only %s; use --format raw or npy",
                 cli_color_names[asked->settings.options.format], format->name, format->color_list);

    asked->png_level = DEFAULT_PNG_LEVEL;
    if (is_for("png", "png-level", given->png_level, asked))
        asked->png_level = (int)cli_number("png-level", given->png_level, 0, 9);

    odct_encoding encoding = ODCT_ENCODING_INIT;
    if (is_for("jpeg", "quality", given->quality, asked))
        encoding.quality = (uint32_t)cli_number("quality", given->quality, 1, 100);
    if (is_for("jpeg", "subsampling", given->subsampling, asked))
        encoding.subsampling =
            (odct_subsampling)(ODCT_SUBSAMPLING_444 +
                               cli_choice("subsampling", given->subsampling, samplings));
    if (is_for("jpeg", "restart", given->restart, asked))
        encoding.restart_rows = (uint32_t)cli_number("restart", given->restart, 0, UINT16_MAX);
    encoding.optimize = is_for("jpeg", "optimize", given->optimize, asked);
    encoding.progressive = is_for("jpeg", "progressive", given->progressive, asked);
    encoding.keep = given->keep ? parse_keep(given->keep) : asked->usual_keep;
    if (given->keep && encoding.keep && !format->has_metadata)
        cli_fail("--keep is for --format png or jpeg, but the output is %s", format->name);
    if (!format->has_metadata)
        encoding.keep = 0;
    asked->encoding = encoding;
}

/* The dot of a hidden name starts no extension. */
static bool has_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name;
}

static const file_format *choose_format(const task *asked, const char *name, bool has_choice)
{
    const file_format *usual = format_named(asked->usual_format);
    if (name)
        return format_named(name);
    const file_format *implied =
        asked->kind == TARGET_FOLDER ? NULL : format_of_path(asked->target);
    if (!has_choice && implied && implied != usual)
        cli_fail("%s: the output is %s, which does not suit this name", asked->target, usual->name);
    if (has_choice && !implied && asked->kind == TARGET_FILE && has_extension(asked->target))
        cli_fail("%s: no format has this extension; use .png, .pnm, .raw, .npy or .jpg, or give "
                 "--format",
                 asked->target);
    return implied ? implied : usual;
}

static void choose_output(task *asked, const given_options *given, bool has_choice)
{
    if (!given->output || !*given->output)
        cli_fail("no output given; add -o FILE, -o DIR, or -o - for standard output");
    asked->target = given->output;
    asked->parents = given->parents;
    asked->skip_existing = given->skip_existing;
    asked->update = given->update;
    const bool is_image = format_of_path(asked->target);
    asked->kind = target_classify(asked->target, &asked->settings,
                                  given->files_from || given->parents || given->frames ||
                                      (asked->needs_folder && !is_image));
    if (asked->update && asked->skip_existing)
        cli_fail("give either --skip-existing or --update, not both");
    if (asked->kind == TARGET_ARCHIVE && (asked->update || asked->skip_existing))
        cli_fail("an archive is written anew, so it cannot go with --skip-existing or --update");
    asked->format = choose_format(asked, given->format, has_choice);
    choose_encoding(asked, given);
}

void task_parse(task *asked, cli_command command, unsigned groups, int argc, char **argv)
{
    given_options given = {0};
    cli_flag flags[MAX_OWN_FLAGS];
    list_flags(command.flags, groups, &given, flags);
    command.flags = flags;
    command.list = &given.files_from;
    command.groups |= CLI_DEVICE | CLI_DECODER;
    asked->settings = cli_parse(&command, argc, argv);
    asked->variant_count = 1;
    asked->variants[0].options = asked->settings.options;
    asked->quiet = given.quiet;
    asked->frames = given.frames;
    if (groups & TASK_WRITES)
        choose_output(asked, &given, groups & TASK_FORMATS);
    if (given.null && !given.files_from)
        cli_fail("-0 is for --files-from");
    if (given.files_from)
        cli_read_list(given.files_from, given.null ? '\0' : '\n', &asked->listed);
}
