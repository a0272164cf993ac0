/* Parses and checks the options that the driver's subcommands share. */
#include "task.h"

#include <string.h>

#include "encoding.h"
#include "target.h"
#include "tools/ledger.h"
#include "tools/text.h"

enum { MAX_OWN_FLAGS = 32 };

typedef struct given_options {
    const char *output, *format, *skip_existing, *update, *overwrite, *parents, *files_from, *null,
        *quiet, *frames;
    encoding_options encoding;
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
        {TASK_WRITES,
         {"skip-existing", NULL, "keep outputs that exist, to resume a run", &given->skip_existing,
          0}},
        {TASK_WRITES,
         {"update", NULL, "keep only those whose input and options are unchanged", &given->update,
          0}},
        {TASK_WRITES,
         {"overwrite", NULL,
          "in an input folder, also replace files that octodct\ndid not write, or that were "
          "changed since",
          &given->overwrite, 0}},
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
    if (groups & TASK_WRITES)
        flags = encoding_list_flags(&given->encoding, groups & TASK_FORMATS, flags);
    *flags = (cli_flag){0};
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
    const bool is_foreign = asked->kind == TARGET_FILE && names_foreign_image(asked->target);
    if (!has_choice && (is_foreign || (implied && implied != usual)))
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

/* An option counts unless it is listed here, so that --update cannot overlook a new one. The sizes
 * are left to the variants, since adding one changes nothing about the others. */
static uint64_t hash_options(const task *asked, const cli_command *command)
{
    static const char *const neutral[] = {"output",    "format",  "skip-existing", "update",
                                          "overwrite", "parents", "files-from",    "null",
                                          "quiet",     "size"};
    uint64_t hash = cli_hash_text(asked->settings.image_hash, odct_version());
    hash = cli_hash_text(cli_hash_text(hash, command->name), asked->format->name);
    for (const cli_flag *flag = command->flags; flag->name; flag++) {
        bool counts = *flag->value;
        for (size_t i = 0; i < sizeof neutral / sizeof *neutral; i++)
            counts &= strcmp(flag->name, neutral[i]) != 0;
        if (counts)
            hash = cli_hash_text(cli_hash_text(hash, flag->name), *flag->value);
    }
    return hash;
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
    if (groups & TASK_WRITES) {
        choose_output(asked, &given, groups & TASK_FORMATS);
        asked->options_hash = hash_options(asked, &command);
    }
    if (given.null && !given.files_from)
        cli_fail("-0 is for --files-from");
    if (given.files_from)
        cli_read_list(given.files_from, given.null ? '\0' : '\n', &asked->listed);
}
