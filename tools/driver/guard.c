/* Files are known by the record of outputs and by their identities, and paths by their claims. */
#include "guard.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "draft.h"
#include "paths.h"
#include "tools/text.h"

char *guard_protect_inputs(guard *keeper, const char *output, const struct stat *status)
{
    char *input = originals_find_input(&keeper->known, status);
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

/* Returns why a file that may be one of the user's originals must stay, from malloc(), or NULL. */
static char *protect_original(const char *path, record_match match)
{
    if (match == RECORD_UNCHANGED)
        return NULL;
    return cli_format("the output %s exists, and %s; --overwrite replaces it", path,
                      match == RECORD_UNKNOWN ? "is not known to be from octodct"
                                              : "has been changed since octodct wrote it");
}

char *guard_protect_archive(guard *keeper, const struct stat *status)
{
    const char *path = keeper->asked->target;
    char *refusal = guard_protect_inputs(keeper, path, status);
    if (refusal || !keeper->is_archive_inside || keeper->asked->overwrite || !has_content(status))
        return refusal;
    origin made;
    return protect_original(path, record_find(keeper->written, path, status, &made));
}

/* Returns the path with no link among its folders, from malloc(). */
static char *real_path(guard *keeper, known_folder *known, const char *path)
{
    const size_t length = folder_length(path);
    if (!known->given || strlen(known->given) != length ||
        strncmp(known->given, path, length) != 0) {
        free(known->given);
        free(known->real);
        known->given = cli_format("%.*s", (int)length, path);
        known->real = resolve_folder(known->given);
        const bool was_new = cli_ledger_peek(&keeper->created, known->real) >= 0;
        known->is_new =
            was_new || (length > 0 && access(known->given, F_OK) != 0 && errno == ENOENT);
        if (known->is_new && !was_new)
            cli_ledger_add(&keeper->created, known->real, "");
    }
    return cli_format("%s/%s", known->real, path + length);
}

/* Any write to a file, and any file that takes its place, changes one of these values. A file that
 * has changed since the run began may not be the one that was read, so its state is unknown. */
static uint64_t hash_input(const guard *keeper, const job *source)
{
    const cli_input *input = &source->input;
    struct stat status;
    if (input->is_stream || (keeper->asked->frames && source->file.data) ||
        !stat_input(input, &status) || is_earlier(keeper->start, status.st_ctim))
        return 0;
    const uint64_t state[] = {status.st_ino,
                              (uint64_t)status.st_size,
                              (uint64_t)status.st_mtim.tv_sec,
                              (uint64_t)status.st_mtim.tv_nsec,
                              (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec,
                              input->offset,
                              input->size};
    return cli_hash(keeper->asked->options_hash, state, sizeof state);
}

uint64_t guard_stamp(const guard *keeper, const product *made)
{
    job *source = made->owner;
    if (source->input_hash == 0)
        source->input_hash = hash_input(keeper, source);
    const odct_options *options = &made->wanted->options;
    const uint32_t size[] = {options->width, options->height};
    return source->input_hash == 0 ? 0 : cli_hash(source->input_hash, size, sizeof size);
}

/* What is at an output's path already. */
typedef struct occupant {
    struct stat status;
    record_match match; /* RECORD_UNKNOWN also if nothing depends on it. */
    origin made;
} occupant;

/* A power cut can leave only the start of an output, which is no edit that anyone would miss. */
static bool is_cut_short(const product *made, const occupant *old)
{
    return old->match == RECORD_SHORTER && format_is_cut_short(made->path, old->status.st_size);
}

static bool may_stay(const guard *keeper, const product *made, const occupant *old)
{
    const task *asked = keeper->asked;
    if (!(asked->skip_existing || asked->update) || !S_ISREG(old->status.st_mode) ||
        old->status.st_size == 0 || is_cut_short(made, old))
        return false;
    if (asked->update)
        return old->made.stamp != 0 && old->made.stamp == guard_stamp(keeper, made);
    struct stat status;
    return stat_input(&made->owner->input, &status) && !cli_same_file(&status, &old->status);
}

/* Whether octodct wrote a file beside its input under another extension, as a.jpg beside a.JPG. A
 * second run finds such a file among the inputs. */
static bool is_own_sibling(guard *keeper, const product *made, const occupant *old)
{
    const cli_input *input = &made->owner->input;
    struct stat status;
    if (old->match != RECORD_UNCHANGED || !feeds_itself(keeper->asked) || input->archive ||
        input->is_stream)
        return false;
    char *real = real_path(keeper, &keeper->input_folder, input->path);
    const bool is_beside = have_same_folder(real, made->claim);
    free(real);
    return is_beside && stat_input(input, &status) && !cli_same_file(&status, &old->status);
}

/* Skips a product or fails its job if its path is taken. Returns whether the search for inputs
 * should pass over the file at that path. */
static bool check_existing(guard *keeper, product *made)
{
    const task *asked = keeper->asked;
    occupant old = {0};
    if (lstat(made->path, &old.status) != 0)
        return true;
    const bool is_dangling = S_ISLNK(old.status.st_mode) && stat(made->path, &old.status) != 0;
    made->existing = is_dangling ? 0 : old.status.st_mode;

    const bool may_skip = asked->update || asked->skip_existing;
    if (may_skip)
        old.match = record_find(keeper->written, made->path, &old.status, &old.made);
    if (!made->rival && may_stay(keeper, made, &old)) {
        made->is_kept = true;
        made->is_skipped = !old.made.had_warning;
        return is_own_sibling(keeper, made, &old);
    }

    const bool is_guarded = asked->kind == TARGET_FOLDER && has_content(&old.status);
    if (is_guarded && !may_skip)
        old.match = record_find(keeper->written, made->path, &old.status, &old.made);
    if (is_own_sibling(keeper, made, &old))
        return true;
    char *refusal = guard_protect_inputs(keeper, made->path, &old.status);
    if (!refusal && is_guarded && !asked->overwrite && !is_cut_short(made, &old))
        refusal = protect_original(made->path, old.match);
    if (refusal)
        job_fail(made->owner, refusal);
    return false;
}

/* A job whose claim is not the first is still decoded, since its rival may fail. */
void guard_check(guard *keeper, product *made)
{
    known_folder *folder = &keeper->output_folders[made - made->owner->products];
    const target_kind kind = keeper->asked->kind;
    bool may_exist = kind == TARGET_FILE;
    if (kind == TARGET_FOLDER || kind == TARGET_ARCHIVE) {
        made->claim = kind == TARGET_FOLDER ? real_path(keeper, folder, made->path)
                                            : cli_need(strdup(made->path));
        char *first = cli_ledger_find(&keeper->claims, made->claim);
        made->rival = first ? cli_need(strdup(first + 1)) : NULL;
        may_exist = kind == TARGET_FOLDER && !folder->is_new && !(first && first[0] == '+');
        free(first);
    }
    const bool is_own = !may_exist || check_existing(keeper, made);
    if (made->claim && !made->rival) {
        char *owner = cli_format("%c%s", is_own ? '+' : '=', made->owner->input.path);
        cli_ledger_add(&keeper->claims, made->claim, owner);
        free(owner);
    }
}

bool guard_is_output(guard *keeper, const cli_input *input)
{
    if (!feeds_itself(keeper->asked) || input->archive || input->error)
        return false;
    char *real = real_path(keeper, &keeper->input_folder, input->path);
    const bool is_own = cli_ledger_peek(&keeper->claims, real) == '+';
    free(real);
    return is_own;
}

/* A file or an archive starts a record beside itself only where a later run would need one. */
static void open_record(guard *keeper)
{
    const task *asked = keeper->asked;
    char *folder = asked->kind == TARGET_FOLDER
                       ? task_path(asked, "")
                       : cli_format("%.*s", (int)folder_length(asked->target), asked->target);
    keeper->is_archive_inside = asked->kind == TARGET_ARCHIVE && is_in_input_folder(asked, folder);
    keeper->written = record_open(folder, asked->kind == TARGET_FOLDER || asked->update ||
                                              asked->skip_existing || keeper->is_archive_inside);
    free(folder);
}

void guard_start(guard *keeper, const task *asked)
{
    *keeper = (guard){.asked = asked, .known.asked = asked};
    clock_gettime(CLOCK_REALTIME, &keeper->start);
    for (size_t i = 0; asked->kind == TARGET_FOLDER && i < asked->variant_count; i++) {
        char *folder = task_path(asked, asked->variants[i].folder);
        free(real_path(keeper, &keeper->output_folders[i], folder)); /* Notes if it is new. */
        const int error = asked->dry_run ? 0 : make_parents(folder);
        free(folder);
        if (error != 0)
            cli_fail("cannot create the folder %s: %s", asked->target, strerror(error));
    }
    if (asked->target && asked->kind != TARGET_STREAM)
        open_record(keeper);
}

static void forget(known_folder *known)
{
    free(known->given);
    free(known->real);
}

void guard_close(guard *keeper)
{
    forget(&keeper->input_folder);
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        forget(&keeper->output_folders[i]);
    cli_ledger_clear(&keeper->created);
    cli_ledger_clear(&keeper->claims);
    originals_clear(&keeper->known);
    record_close(keeper->written);
}
