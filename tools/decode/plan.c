/* Pairs inputs with outputs. */
#include "plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "draft.h"
#include "tools/text.h"

enum { IDENTITY_TEXT = 48 };

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

static void identity_key(const struct stat *status, char key[IDENTITY_TEXT])
{
    snprintf(key, IDENTITY_TEXT, "%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* Notes the identity of every input, so that no link or other spelling of a path can hide one. */
static int list_inputs(const cli_settings *settings, ledger *inputs)
{
    cli_walk *walk = cli_walk_open(settings->inputs, settings->input_count);
    cli_input input;
    int error = 0;
    while (error == 0 && cli_walk_next(walk, &input)) {
        struct stat status;
        if ((is_dash(input.path) ? fstat(STDIN_FILENO, &status) : stat(input.path, &status)) == 0) {
            char key[IDENTITY_TEXT];
            identity_key(&status, key);
            error = ledger_add(inputs, key, input.path);
        }
        free(input.path);
    }
    cli_walk_close(walk);
    return error;
}

/* Returns why an existing output must not be written, from malloc(), or NULL. */
static char *protect_inputs(plan *outline, const char *output, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return NULL;
    if (!outline->inputs) {
        outline->inputs = ledger_create();
        outline->inputs_error = list_inputs(outline->settings, outline->inputs);
    }

    char key[IDENTITY_TEXT];
    identity_key(status, key);
    char *input = NULL;
    int error = outline->inputs_error;
    if (error == 0)
        error = ledger_find(outline->inputs, key, &input);
    if (error != 0)
        return cli_format("cannot keep the list of inputs in a temporary file: %s",
                          strerror(error));

    char *refusal = NULL;
    if (input)
        refusal = cli_format("the output %s would overwrite the input %s", output, input);
    free(input);
    return refusal;
}

/* Reserves a job's output. Returns why it cannot have it, from malloc(), or NULL. */
static char *claim_output(plan *outline, const job *next)
{
    const char *key = next->output + strlen(outline->target);
    char *owner;
    int error = ledger_find(outline->outputs, key, &owner);
    if (error == 0 && !owner)
        error = ledger_add(outline->outputs, key, next->input.path);
    if (error != 0)
        return cli_format("cannot keep the list of outputs in a temporary file: %s",
                          strerror(error));

    char *refusal = NULL;
    if (owner)
        refusal = cli_format("%s is already the output of %s", next->output, owner);
    free(owner);
    return refusal;
}

static char *name_output(const plan *outline, const cli_input *input)
{
    const char *target = outline->target;
    if (outline->kind != TARGET_FOLDER)
        return cli_need(strdup(target));

    const char *name = is_dash(input->path) ? "stdin" : input->relative;
    const char *extension = cli_jpeg_extension(name);
    const int stem = (int)(extension ? (size_t)(extension - name) : strlen(name));
    return cli_format("%s%s%.*s%s", target, target[strlen(target) - 1] == '/' ? "" : "/", stem,
                      name, outline->format->extension);
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && cli_same_file(&status, other);
}

static void check_output(plan *outline, job *next)
{
    if (outline->kind == TARGET_FOLDER)
        next->message = claim_output(outline, next);

    struct stat status;
    if (!next->message && stat(next->output, &status) == 0) {
        next->existing = status.st_mode;
        if (outline->skip_existing && S_ISREG(status.st_mode) &&
            !is_same_file(next->input.path, &status)) {
            next->outcome = JOB_SKIPPED;
            return;
        }
        next->message = protect_inputs(outline, next->output, &status);
    }
    if (next->message)
        next->outcome = JOB_FAILED;
}

job *plan_next(plan *outline)
{
    cli_input input;
    if (!cli_walk_next(outline->walk, &input))
        return NULL;

    job *next = cli_need(calloc(1, sizeof *next));
    next->input = input;
    next->output = name_output(outline, &input);
    if (outline->kind != TARGET_STREAM && !input.error && !input.problem)
        check_output(outline, next);
    return next;
}

static cli_walk *open_walk(const plan *outline)
{
    cli_walk *walk = cli_walk_open(outline->settings->inputs, outline->settings->input_count);
    /* JPEG outputs below an input folder must not be taken for inputs. */
    if (outline->kind == TARGET_FOLDER && cli_jpeg_extension(outline->format->extension))
        cli_walk_exclude(walk, outline->target);
    return walk;
}

uint64_t plan_count(const plan *outline)
{
    cli_walk *walk = open_walk(outline);
    const uint64_t total = cli_walk_count(walk);
    cli_walk_close(walk);
    return total;
}

static bool has_many_inputs(const cli_settings *settings)
{
    const char *first = settings->inputs[0];
    struct stat status;
    return settings->input_count > 1 ||
           (!is_dash(first) && stat(first, &status) == 0 && S_ISDIR(status.st_mode));
}

/* "-", or a link such as /dev/stdout, which must not be replaced even if it leads to a file. */
static bool is_standard_output(const char *target)
{
    struct stat link, own;
    if (is_dash(target))
        return true;
    return lstat(target, &link) == 0 && S_ISLNK(link.st_mode) && fstat(STDOUT_FILENO, &own) == 0 &&
           is_same_file(target, &own);
}

static target_kind classify(const cli_settings *settings, const char *target)
{
    if (is_standard_output(target))
        return TARGET_STREAM;
    struct stat status;
    const bool exists = stat(target, &status) == 0;
    if (exists ? S_ISDIR(status.st_mode) : target[strlen(target) - 1] == '/')
        return TARGET_FOLDER;
    if (exists && !S_ISREG(status.st_mode))
        return TARGET_STREAM;
    if (!has_many_inputs(settings))
        return TARGET_FILE;
    if (exists)
        cli_fail("%s is a file, but a folder or several inputs need a folder", target);
    if (format_of_path(target))
        cli_fail("a folder or several inputs need a folder; to create one, write -o %s/", target);
    return TARGET_FOLDER;
}

static void open_stream(plan *outline)
{
    const char *target = outline->target;
    const bool is_standard = is_standard_output(target);
    if (is_standard && outline->settings->json)
        cli_fail("--json and the images cannot both go to standard output");

    /* A stream of its own leaves the errors of `stdout` to the reports. */
    outline->stream = is_standard ? fdopen(dup(STDOUT_FILENO), "wb") : fopen(target, "wb");
    struct stat status;
    if (!outline->stream || fstat(fileno(outline->stream), &status) != 0)
        cli_fail("cannot write %s: %s", target, strerror(errno));
    if (isatty(fileno(outline->stream)))
        cli_fail("not writing an image to a terminal; redirect it, or give -o FILE");
    const char *refusal = protect_inputs(outline, target, &status);
    if (refusal)
        cli_fail("%s", refusal);
}

static void create_folder(const char *target)
{
    char *path = cli_format("%s/", target);
    const int error = make_parents(path);
    free(path);
    if (error != 0)
        cli_fail("cannot create the folder %s: %s", target, strerror(error));
}

/* The dot of a hidden name starts no extension. */
static bool has_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return dot && dot != name;
}

plan plan_prepare(const cli_settings *settings, const char *target, const file_format *format,
                  bool skip_existing)
{
    plan outline = {.settings = settings,
                    .format = format,
                    .skip_existing = skip_existing,
                    .kind = classify(settings, target),
                    .target = target};
    if (!outline.format && outline.kind != TARGET_FOLDER)
        outline.format = format_of_path(target);
    if (!outline.format && outline.kind == TARGET_FILE && has_extension(target))
        cli_fail("%s: no format has this extension; use .png, .pnm, .raw, .npy or .jpg, or give "
                 "--format",
                 target);
    if (!outline.format)
        outline.format = format_named("png");
    return outline;
}

void plan_start(plan *outline)
{
    switch (outline->kind) {
    case TARGET_FILE:
        outline->resolved = realpath(outline->target, NULL);
        break;
    case TARGET_FOLDER:
        create_folder(outline->target);
        outline->outputs = ledger_create();
        break;
    case TARGET_STREAM:
        open_stream(outline);
        break;
    }
    outline->walk = open_walk(outline);
}

void plan_close(plan *outline)
{
    /* Each image has been flushed, and its failure reported. */
    if (outline->stream)
        fclose(outline->stream);
    cli_walk_close(outline->walk);
    ledger_destroy(outline->outputs);
    ledger_destroy(outline->inputs);
    free(outline->resolved);
}
