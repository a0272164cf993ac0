/* Pairs inputs with outputs. */
#include "plan.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "draft.h"
#include "tools/text.h"

enum { MAX_LINKS = 40 };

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

static cli_walk *open_walk(const task *asked)
{
    cli_walk *walk = cli_walk_search(&(cli_search){.operands = asked->settings.inputs,
                                                   .count = asked->settings.input_count,
                                                   .listed = &asked->listed,
                                                   .pixels = asked->reads_pixels,
                                                   .parents = asked->parents});
    for (size_t i = 0; feeds_itself(asked) && i <= asked->variant_count; i++) {
        char *folder = in_target(asked, i < asked->variant_count ? asked->variants[i].folder : "");
        cli_walk_exclude(walk, folder);
        free(folder);
    }
    return walk;
}

/* Of the file that holds an input. */
static bool stat_input(const cli_input *input, struct stat *status)
{
    if (cli_is_dash(input->path))
        return fstat(STDIN_FILENO, status) == 0;
    return stat(cli_holder(input), status) == 0;
}

/* Notes the identity of every input, so that no link or other spelling of a path can hide one. */
static void list_inputs(plan *outline)
{
    cli_walk *walk = open_walk(outline->asked);
    struct stat status, last = {0};
    for (cli_input input; cli_walk_next(walk, &input); free(input.path)) {
        if (!stat_input(&input, &status) || cli_same_file(&status, &last))
            continue;
        cli_ledger_add(&outline->inputs, cli_identify(&status).text, cli_holder(&input));
        last = status;
    }
    cli_walk_close(walk);
    outline->knows_inputs = true;
}

char *plan_protect_inputs(plan *outline, const char *output, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return NULL;
    if (!outline->knows_inputs)
        list_inputs(outline);
    char *input = cli_ledger_find(&outline->inputs, cli_identify(status).text);
    char *refusal =
        input ? cli_format("the output %s would overwrite the input %s", output, input) : NULL;
    free(input);
    return refusal;
}

/* Adds one name to a path without links. If that is a link, it returns where the link leads. */
static char *follow(char **real, const char *name, int length)
{
    char *next = cli_format("%s/%.*s", *real, length, name), link[PATH_MAX];
    const ssize_t size = readlink(next, link, sizeof link);
    if (size <= 0) {
        free(*real);
        *real = next;
        return NULL;
    }
    free(next);
    if (link[0] == '/')
        **real = '\0';
    return cli_format("%.*s", (int)size, link);
}

/* As realpath(), but also for a folder that is yet to be made, or a link to one. The root is "". */
static char *resolve(const char *folder)
{
    char *real = folder[0] == '/' ? NULL : realpath(".", NULL), *rest = cli_format("%s", folder);
    if (!real || strcmp(real, "/") == 0) {
        free(real);
        real = cli_need(calloc(1, 1));
    }
    const char *name = rest;
    for (int links = 0; *name && links < MAX_LINKS;) {
        const size_t length = strcspn(name, "/");
        const bool is_dots = length <= 2 && strspn(name, ".") == length;
        char *link = is_dots ? NULL : follow(&real, name, (int)length);
        if (is_dots && length == 2 && *real)
            *strrchr(real, '/') = '\0';
        name += length + (name[length] == '/');
        if (link) {
            char *longer = cli_format("%s/%s", link, name);
            free(rest);
            name = rest = longer;
            links++;
        }
        free(link);
    }
    free(rest);
    return real;
}

/* Returns the path with no link among its folders, from malloc(). */
static char *real_path(plan *outline, known_folder *known, const char *path)
{
    const char *slash = strrchr(path, '/');
    const size_t length = slash ? (size_t)(slash - path) + 1 : 0;
    if (!known->given || strlen(known->given) != length ||
        strncmp(known->given, path, length) != 0) {
        free(known->given);
        free(known->real);
        known->given = cli_format("%.*s", (int)length, path);
        known->real = resolve(known->given);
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

static bool is_older(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool may_stay(const task *asked, const cli_input *input, const struct stat *output)
{
    struct stat status;
    if (!(asked->skip_existing || asked->update) || !S_ISREG(output->st_mode) ||
        !stat_input(input, &status) || cli_same_file(&status, output))
        return false;
    if (input->archive)
        status.st_mtim = (struct timespec){.tv_sec = input->modified};
    return asked->skip_existing ||
           (!input->is_stream && !is_older(output->st_mtim, status.st_mtim));
}

static void check_existing(plan *outline, product *made)
{
    struct stat status;
    if (stat(made->path, &status) != 0)
        return;
    made->existing = status.st_mode;
    made->is_skipped = !made->rival && may_stay(outline->asked, &made->owner->input, &status);
    char *refusal = made->is_skipped ? NULL : plan_protect_inputs(outline, made->path, &status);
    if (refusal)
        job_fail(made->owner, refusal);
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
    if (may_exist)
        check_existing(outline, made);
    if (made->claim && !made->rival) {
        char *owner = cli_format("%c%s", made->existing ? '=' : '+', made->owner->input.path);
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

static bool next_frame(plan *outline, cli_input *input, cli_file *copy)
{
    while (!outline->frames || !frames_next(outline->frames, input, copy)) {
        if (!next_file(outline, input))
            return false;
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
    cli_walk *walk = open_walk(outline->asked);
    const uint64_t total = cli_walk_count(walk, most);
    cli_walk_close(walk);
    return total;
}

void plan_start(plan *outline, const task *asked)
{
    *outline = (plan){.asked = asked};
    for (size_t i = 0; asked->kind == TARGET_FOLDER && i < asked->variant_count; i++) {
        char *folder = in_target(asked, asked->variants[i].folder);
        free(real_path(outline, &outline->output_folders[i], folder)); /* Notes if it is new. */
        const int error = make_parents(folder);
        free(folder);
        if (error != 0)
            cli_fail("cannot create the folder %s: %s", asked->target, strerror(error));
    }
    outline->walk = open_walk(asked);
}

static void forget(known_folder *known)
{
    free(known->given);
    free(known->real);
}

void plan_close(plan *outline)
{
    cli_walk_close(outline->walk);
    frames_close(outline->frames);
    forget(&outline->input_folder);
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        forget(&outline->output_folders[i]);
    cli_ledger_clear(&outline->created);
    cli_ledger_clear(&outline->claims);
    cli_ledger_clear(&outline->inputs);
}
