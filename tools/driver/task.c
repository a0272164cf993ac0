/* Parses and checks the options that the driver's subcommands share. */
#include "task.h"

#include <string.h>

#include "encoding.h"
#include "target.h"
#include "tools/ledger.h"
#include "tools/text.h"
#include "tools/values.h"

typedef struct given_options {
    const char *output, *format, *skip_existing, *update, *overwrite, *parents, *files_from, *null,
        *quiet, *frames, *background, *in_place, *dry_run;
    encoding_options encoding;
} given_options;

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
    const bool is_foreign = asked->kind == TARGET_FILE && names_foreign_image(asked->target);
    if (name && is_foreign)
        cli_fail("%s: the output is %s, which does not suit this name", asked->target,
                 format_named(name)->name);
    if (name)
        return format_named(name);
    const file_format *implied =
        asked->kind == TARGET_FOLDER ? NULL : format_of_path(asked->target);
    if (!has_choice && (is_foreign || (implied && implied != usual)))
        cli_fail("%s: the output is %s, which does not suit this name", asked->target, usual->name);
    if (has_choice && !implied && asked->kind == TARGET_FILE && has_extension(asked->target))
        cli_fail("%s: no format has this extension; use .png, .pnm, .raw, .npy or .jpg%s",
                 asked->target, is_foreign ? "" : ", or give --format");
    return implied ? implied : usual;
}

/* A dry run needs no output, and then shows what --in-place would do. */
static void choose_in_place(task *asked, const given_options *given)
{
    if (given->output)
        cli_fail("give either -o or --in-place, not both");
    if (!given->in_place && !given->dry_run)
        cli_fail("no output given; give -o PATH, or --in-place to replace the inputs");
    if (given->parents || given->skip_existing || given->update || given->overwrite)
        cli_fail("--parents, --skip-existing, --update and --overwrite need -o, and cannot go with "
                 "--in-place");
    asked->kind = TARGET_IN_PLACE;
    asked->format = format_named(asked->usual_format);
    encoding_choose(asked, &given->encoding);
}

static void choose_output(task *asked, const given_options *given, bool has_choice)
{
    if (!given->output || !*given->output)
        cli_fail("no output given; add -o FILE, -o DIR, or -o - for standard output");
    asked->target = given->output;
    asked->parents = given->parents;
    asked->skip_existing = given->skip_existing;
    asked->update = given->update;
    asked->overwrite = given->overwrite;
    const bool is_image = format_of_path(asked->target);
    asked->kind = target_classify(asked->target, &asked->settings,
                                  given->files_from || given->parents || given->frames ||
                                      (asked->needs_folder && !is_image));
    if (asked->update && asked->skip_existing)
        cli_fail("give either --skip-existing or --update, not both");
    if (asked->kind == TARGET_ARCHIVE && (asked->update || asked->skip_existing))
        cli_fail("an archive is written anew, so it cannot go with --skip-existing or --update");
    asked->format = choose_format(asked, given->format, has_choice);
    encoding_choose(asked, &given->encoding);
}

void task_parse(task *asked, cli_command command, unsigned groups, int argc, char **argv)
{
    enum { PLACES = TASK_WRITES | CLI_NEUTRAL };
    given_options given = {0};
    encoding_options *coding = &given.encoding;
    const cli_flag flags[] = {
        {"output", "PATH", "a file, a folder, a .tar, or - for standard output", &given.output,
         PLACES},
        {"in-place", NULL, "replace the inputs, each only by a complete new file", &given.in_place,
         TASK_LOSSLESS | CLI_NEUTRAL},
        {"dry-run", NULL, "report what would happen, and write nothing", &given.dry_run,
         TASK_LOSSLESS | CLI_NEUTRAL},
        {"format", "NAME", "png, pnm, raw, npy or jpeg", &given.format, TASK_FORMATS | CLI_NEUTRAL},
        {"skip-existing", NULL, "keep outputs that exist, to resume a run", &given.skip_existing,
         PLACES},
        {"update", NULL, "keep only those whose input and options are unchanged", &given.update,
         PLACES},
        {"overwrite", NULL,
         "in an output folder, also replace files that octodct\n"
         "did not write, or that were changed since",
         &given.overwrite, PLACES},
        {"parents", NULL, "keep the inputs' paths in the output folder", &given.parents, PLACES},
        {"frames", NULL, "take every image of an MJPEG stream or MPO file", &given.frames,
         TASK_FRAMES},
        {"files-from", "FILE", "more inputs, one a line; - is standard input", &given.files_from,
         CLI_MORE_INPUTS | CLI_NEUTRAL},
        {"null", NULL, "they end with NUL bytes, as from find -print0", &given.null, CLI_NEUTRAL},
        {"quiet", NULL, "say only what went wrong", &given.quiet, CLI_NEUTRAL},
        {"background", "COLOUR",
         "behind what is transparent: white (default), black\nor RRGGBB in hexadecimal",
         &given.background, TASK_BITMAPS},
        {"png-level", "N", "0 to 9, from fastest to smallest (default: 1)", &coding->png_level,
         TASK_FORMATS},
        {"keep", "LIST",
         "the metadata to carry over: all, or some of icc,\n"
         "exif, gps, serial, xmp, iptc, comment, density and\n"
         "copyright; none turns the pixels and keeps nothing",
         &coding->keep, TASK_LOSSY},
        {"keep", "LIST",
         "all (default), none, or some of icc, exif, gps, serial,\n"
         "xmp, iptc, comment, density, copyright, other and\n"
         "trailer; all,-gps is all but the location",
         &coding->keep, TASK_LOSSLESS},
        {"quality", "N", "of JPEG output, 1 to 100 (default: 90)", &coding->quality, TASK_LOSSY},
        {"max-bytes", "SIZE",
         "the highest quality, up to --quality or 100, at\nwhich the file is no larger",
         &coding->max_bytes, TASK_LOSSY},
        {"subsampling", "NAME", "444, 422, 420 (default), 440 or 411", &coding->subsampling,
         TASK_LOSSY},
        {"optimize", NULL, "make Huffman tables for each image", &coding->optimize, TASK_WRITES},
        {"progressive", NULL, "write progressive JPEG", &coding->progressive, TASK_WRITES},
        {"restart", "ROWS", "a restart marker every so many rows of MCUs", &coding->restart,
         TASK_WRITES},
        {0},
    };
    command.task_flags = flags;
    asked->is_lossless = groups & TASK_LOSSLESS;
    if (groups & TASK_WRITES && !asked->is_lossless)
        groups |= TASK_LOSSY;
    command.groups |= groups | CLI_DEVICE | CLI_DECODER | CLI_MORE_INPUTS;
    command.groups |= asked->sought & CLI_SEEK_BITMAPS ? TASK_BITMAPS : 0;
    asked->settings = cli_parse(&command, argc, argv);
    cli_color("background", given.background ? given.background : "white", asked->background);
    asked->quiet = given.quiet;
    asked->frames = given.frames;
    asked->dry_run = given.dry_run;
    if (asked->is_lossless && (given.in_place || !given.output)) {
        choose_in_place(asked, &given);
    } else if (groups & TASK_WRITES) {
        choose_output(asked, &given, groups & TASK_FORMATS);
        const uint64_t hash = cli_hash_text(asked->settings.hash, odct_version());
        asked->options_hash = cli_hash_text(cli_hash_text(hash, command.name), asked->format->name);
    }
    asked->variant_count = 1;
    asked->variants[0].options = asked->settings.options;
    if (given.null && !given.files_from)
        cli_fail("-0 is for --files-from");
    if (given.files_from)
        cli_read_list(given.files_from, given.null ? '\0' : '\n', &asked->listed);
}

cli_search task_search(const task *asked)
{
    return (cli_search){.operands = asked->settings.inputs,
                        .count = asked->settings.input_count,
                        .listed = &asked->listed,
                        .sought = asked->sought,
                        .parents = asked->parents};
}

char *task_path(const task *asked, const char *folder)
{
    const bool has_slash = asked->target[strlen(asked->target) - 1] == '/';
    return cli_format("%s%s%s", asked->target, has_slash ? "" : "/", folder);
}
