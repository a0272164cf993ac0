/* Pairs inputs with outputs. */
#include "plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "draft.h"
#include "paths.h"
#include "tools/text.h"

static char *in_target(const task *asked, const char *folder)
{
    const char *target = asked->target;
    return cli_format("%s%s%s", target, target[strlen(target) - 1] == '/' ? "" : "/", folder);
}

/* Whether a search could take the run's outputs for inputs. */
static bool feeds_itself(const task *asked)
{
    return asked->kind == TARGET_FOLDER && !asked->reads_pixels &&
           cli_jpeg_extension(asked->format->extension);
}

/* `known` is NULL for a search that only counts. */
static cli_walk *open_walk(const task *asked, originals *known)
{
    cli_walk *walk =
        cli_walk_search(&(cli_search){.operands = asked->settings.inputs,
                                      .count = asked->settings.input_count,
                                      .listed = &asked->listed,
                                      .pixels = asked->reads_pixels,
                                      .parents = asked->parents,
                                      .companions = known && asked->kind == TARGET_ARCHIVE});
    for (size_t i = 0; feeds_itself(asked) && i <= asked->variant_count; i++) {
        char *folder = in_target(asked, i < asked->variant_count ? asked->variants[i].folder : "");
        cli_walk_exclude(walk, folder);
        if (known)
            originals_exclude(known, folder);
        free(folder);
    }
    return walk;
}

char *plan_protect_inputs(plan *outline, const char *output, const struct stat *status)
{
    char *input = originals_find_input(&outline->known, status);
    char *refusal =
        input ? cli_format("the output %s would overwrite the input %s", output, input) : NULL;
    free(input);
    return refusal;
}

/* An empty file has nothing to lose, and a pipe or a device is not replaced. */
static bool has_content(const struct stat *status)
{
    return (S_ISREG(status->st_mode) && status->st_size > 0) || S_ISLNK(status->st_mode);
}

/* Returns why a file in an input folder must stay, from malloc(), or NULL. */
static char *protect_original(const char *path, record_match match)
{
    if (match == RECORD_UNCHANGED)
        return NULL;
    return cli_format("the output %s is in an input folder, and %s; --overwrite replaces it", path,
                      match == RECORD_EDITED ? "has been changed since octodct wrote it"
                                             : "is not known to be from octodct");
}

char *plan_protect_archive(plan *outline, const struct stat *status)
{
    const char *path = outline->asked->target;
    char *refusal = plan_protect_inputs(outline, path, status);
    if (refusal || !outline->is_archive_inside || outline->asked->overwrite || !has_content(status))
        return refusal;
    origin made;
    return protect_original(path, record_find(outline->written, path, status, &made));
}

/* Returns the path with no link among its folders, from malloc(). */
static char *real_path(plan *outline, known_folder *known, const char *path)
{
    const size_t length = folder_length(path);
    if (!known->given || strlen(known->given) != length ||
        strncmp(known->given, path, length) != 0) {
        free(known->given);
        free(known->real);
        known->given = cli_format("%.*s", (int)length, path);
        known->real = resolve_folder(known->given);
        known->is_placed = false;
        char *created = cli_ledger_find(&outline->created, known->real);
        known->is_new =
            created || (length > 0 && access(known->given, F_OK) != 0 && errno == ENOENT);
        if (known->is_new && !created)
            cli_ledger_add(&outline->created, known->real, "");
        free(created);
    }
    return cli_format("%s/%s", known->real, path + length);
}

static char *name_output(const task *asked, const variant *made, const cli_input *input)
{
    if (asked->kind != TARGET_FOLDER && asked->kind != TARGET_ARCHIVE)
        return cli_need(strdup(asked->target));

    const char *name = cli_is_dash(input->path) ? "stdin" : input->relative;
    const char *extension =
        asked->reads_pixels ? cli_pixels_extension(name) : cli_jpeg_extension(name);
    const int stem = (int)(extension ? (size_t)(extension - name) : strlen(name));
    char *folder = in_target(asked, made->folder);
    char *path = cli_format("%s%.*s%s", folder, stem, name, asked->format->extension);
    free(folder);
    return path;
}

/* Any write to a file, and any file that takes its place, changes one of these values. A file that
 * has changed since the run began may not be the one that was read, so its state is unknown. */
static uint64_t hash_input(const plan *outline, const job *source)
{
    const cli_input *input = &source->input;
    struct stat status;
    if (input->is_stream || source->copy.data || !stat_input(input, &status) ||
        is_earlier(outline->start, status.st_ctim))
        return 0;
    const uint64_t state[] = {status.st_ino,
                              (uint64_t)status.st_size,
                              (uint64_t)status.st_mtim.tv_sec,
                              (uint64_t)status.st_mtim.tv_nsec,
                              (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec,
                              input->offset,
                              input->size};
    return cli_hash(outline->asked->options_hash, state, sizeof state);
}

uint64_t plan_stamp(const plan *outline, const product *made)
{
    job *source = made->owner;
    if (source->input_hash == 0)
        source->input_hash = hash_input(outline, source);
    const odct_options *options = &outline->asked->variants[made - source->products].options;
    const uint32_t size[] = {options->width, options->height};
    return source->input_hash == 0 ? 0 : cli_hash(source->input_hash, size, sizeof size);
}

/* What is at an output's path already. */
typedef struct occupant {
    struct stat status;
    record_match match; /* RECORD_UNKNOWN also if nothing depends on it. */
    origin made;
} occupant;

static bool may_stay(const plan *outline, const product *made, const occupant *old)
{
    const task *asked = outline->asked;
    if (!(asked->skip_existing || asked->update) || !S_ISREG(old->status.st_mode) ||
        old->status.st_size == 0)
        return false;
    if (old->match == RECORD_EDITED && format_is_cut_short(made->path, old->status.st_size))
        return false;
    if (asked->update)
        return old->made.stamp != 0 && old->made.stamp == plan_stamp(outline, made);
    struct stat status;
    return stat_input(&made->owner->input, &status) && !cli_same_file(&status, &old->status);
}

static bool is_in_input_folder(plan *outline, known_folder *folder)
{
    if (!folder->is_placed)
        folder->is_inside = originals_surround(&outline->known, folder->given, folder->real);
    folder->is_placed = true;
    return folder->is_inside;
}

/* Whether octodct wrote a file beside its input under another extension, as a.jpg beside a.JPG. A
 * second run finds such a file among the inputs. */
static bool is_own_sibling(plan *outline, const product *made, const occupant *old)
{
    const cli_input *input = &made->owner->input;
    struct stat status;
    if (old->match != RECORD_UNCHANGED || !feeds_itself(outline->asked) || input->archive ||
        input->is_stream)
        return false;
    char *real = real_path(outline, &outline->input_folder, input->path);
    const bool is_beside = have_same_folder(real, made->claim);
    free(real);
    return is_beside && stat_input(input, &status) && !cli_same_file(&status, &old->status);
}

/* Skips a product or fails its job if its path is taken. Returns whether the search for inputs
 * should pass over the file at that path. */
static bool check_existing(plan *outline, product *made, known_folder *folder)
{
    const task *asked = outline->asked;
    occupant old = {0};
    if (lstat(made->path, &old.status) != 0)
        return true;
    const bool is_dangling = S_ISLNK(old.status.st_mode) && stat(made->path, &old.status) != 0;
    made->existing = is_dangling ? 0 : old.status.st_mode;

    const bool may_skip = asked->update || asked->skip_existing;
    if (may_skip)
        old.match = record_find(outline->written, made->path, &old.status, &old.made);
    if (!made->rival && may_stay(outline, made, &old)) {
        made->is_kept = true;
        made->is_skipped = !old.made.had_warning;
        return is_own_sibling(outline, made, &old);
    }

    const bool is_guarded = asked->kind == TARGET_FOLDER && has_content(&old.status) &&
                            is_in_input_folder(outline, folder);
    if (is_guarded && !may_skip)
        old.match = record_find(outline->written, made->path, &old.status, &old.made);
    if (is_own_sibling(outline, made, &old))
        return true;
    char *refusal = plan_protect_inputs(outline, made->path, &old.status);
    if (!refusal && is_guarded && !asked->overwrite)
        refusal = protect_original(made->path, old.match);
    if (refusal)
        job_fail(made->owner, refusal);
    return false;
}

/* A job whose claim is not the first is still decoded, since its rival may fail. */
static void check_output(plan *outline, product *made, known_folder *folder)
{
    const target_kind kind = outline->asked->kind;
    bool may_exist = kind == TARGET_FILE;
    if (kind == TARGET_FOLDER || kind == TARGET_ARCHIVE) {
        made->claim = kind == TARGET_FOLDER ? real_path(outline, folder, made->path)
                                            : cli_need(strdup(made->path));
        char *first = cli_ledger_find(&outline->claims, made->claim);
        made->rival = first ? cli_need(strdup(first + 1)) : NULL;
        may_exist = kind == TARGET_FOLDER && !folder->is_new && !(first && first[0] == '+');
        free(first);
    }
    const bool is_own = !may_exist || check_existing(outline, made, folder);
    if (made->claim && !made->rival) {
        char *owner = cli_format("%c%s", is_own ? '+' : '=', made->owner->input.path);
        cli_ledger_add(&outline->claims, made->claim, owner);
        free(owner);
    }
}

/* A large folder is listed while it is being written to. */
static bool is_own_output(plan *outline, const cli_input *input)
{
    if (!feeds_itself(outline->asked) || input->archive || input->error)
        return false;
    char *real = real_path(outline, &outline->input_folder, input->path);
    char *owner = cli_ledger_find(&outline->claims, real);
    const bool is_own = owner && owner[0] == '+';
    free(owner);
    free(real);
    return is_own;
}

static bool next_file(plan *outline, cli_input *input)
{
    for (; cli_walk_next(outline->walk, input); free(input->path))
        if (!is_own_output(outline, input))
            return true;
    return false;
}

/* The frames of an input have a folder of their own, so its companions follow none of them. */
static void set_companions_aside(plan *outline, const cli_input *whole)
{
    for (size_t i = 0; i < whole->companion_count; i++) {
        const cli_input *member = &whole->companions[i];
        cli_input copy = *member;
        copy.path = cli_format("%s%c%s%c%s", member->path, '\0', member->archive, '\0',
                               member->problem ? member->problem : "");
        copy.relative = copy.path + (member->relative - member->path);
        copy.archive = copy.path + strlen(copy.path) + 1;
        copy.problem = member->problem ? copy.archive + strlen(copy.archive) + 1 : NULL;
        cli_spool_append(&outline->set_aside, &copy, sizeof copy);
    }
}

static bool next_set_aside(plan *outline, cli_input *stray)
{
    if (outline->set_aside_taken == outline->set_aside.size)
        return false;
    cli_spool_read(&outline->set_aside, outline->set_aside_taken, stray, sizeof *stray);
    outline->set_aside_taken += sizeof *stray;
    return true;
}

bool plan_next_stray(plan *outline, cli_input *stray)
{
    return next_set_aside(outline, stray) || cli_walk_next_stray(outline->walk, stray);
}

static bool next_frame(plan *outline, cli_input *input, cli_file *copy)
{
    while (!outline->frames || !frames_next(outline->frames, input, copy)) {
        if (!next_file(outline, input))
            return false;
        set_companions_aside(outline, input);
        frames_close(outline->frames);
        outline->frames = frames_open(*input, outline->asked->settings.params.max_file_size);
    }
    return true;
}

job *plan_next(plan *outline)
{
    const task *asked = outline->asked;
    cli_input input;
    cli_file copy = {0};
    if (!(asked->frames ? next_frame(outline, &input, &copy) : next_file(outline, &input)))
        return NULL;

    job *next = job_create(input, asked->variant_count);
    next->copy = copy;
    size_t skipped = 0;
    for (size_t i = 0; i < asked->variant_count && asked->kind != TARGET_NONE; i++) {
        product *made = &next->products[i];
        made->path = name_output(asked, &asked->variants[i], &input);
        if (!input.error && !input.problem)
            check_output(outline, made, &outline->output_folders[i]);
        skipped += made->is_skipped;
    }
    if (skipped == asked->variant_count)
        next->outcome = JOB_SKIPPED;
    return next;
}

uint64_t plan_count(const plan *outline, uint64_t most)
{
    cli_walk *walk = open_walk(outline->asked, NULL);
    const uint64_t total = cli_walk_count(walk, most);
    cli_walk_close(walk);
    return total;
}

/* A file or an archive starts a record beside itself only where a later run would need one. */
static void open_record(plan *outline)
{
    const task *asked = outline->asked;
    char *folder = asked->kind == TARGET_FOLDER
                       ? in_target(asked, "")
                       : cli_format("%.*s", (int)folder_length(asked->target), asked->target);
    if (asked->kind == TARGET_ARCHIVE) {
        char *real = resolve_folder(folder);
        originals_add_operands(&outline->known);
        outline->is_archive_inside = originals_surround(&outline->known, folder, real);
        free(real);
    }
    outline->written = record_open(folder, asked->kind == TARGET_FOLDER || asked->update ||
                                               asked->skip_existing || outline->is_archive_inside);
    free(folder);
}

void plan_start(plan *outline, const task *asked)
{
    *outline = (plan){.asked = asked, .known.asked = asked};
    clock_gettime(CLOCK_REALTIME, &outline->start);
    for (size_t i = 0; asked->kind == TARGET_FOLDER && i < asked->variant_count; i++) {
        char *folder = in_target(asked, asked->variants[i].folder);
        free(real_path(outline, &outline->output_folders[i], folder)); /* Notes if it is new. */
        const int error = make_parents(folder);
        free(folder);
        if (error != 0)
            cli_fail("cannot create the folder %s: %s", asked->target, strerror(error));
    }
    if (asked->kind != TARGET_NONE && asked->kind != TARGET_STREAM)
        open_record(outline);
    outline->walk = open_walk(asked, &outline->known);
}

static void forget(known_folder *known)
{
    free(known->given);
    free(known->real);
}

void plan_close(plan *outline)
{
    for (cli_input stray; next_set_aside(outline, &stray);)
        free(stray.path);
    cli_spool_clear(&outline->set_aside);
    cli_walk_close(outline->walk);
    frames_close(outline->frames);
    forget(&outline->input_folder);
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        forget(&outline->output_folders[i]);
    cli_ledger_clear(&outline->created);
    cli_ledger_clear(&outline->claims);
    originals_clear(&outline->known);
    record_close(outline->written);
}
