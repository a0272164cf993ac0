/* Files and folders are known by device and inode, so that no link or other spelling of a path can
 * hide one. */
#include "originals.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "tools/text.h"

bool stat_input(const cli_input *input, struct stat *status)
{
    if (cli_is_dash(input->path))
        return fstat(STDIN_FILENO, status) == 0;
    return stat(cli_holder(input), status) == 0;
}

/* Adds the folder that the first `length` bytes of a path name. With 0 that is the current one. */
static void add_folder(cli_ledger *folders, const char *path, size_t length)
{
    struct stat status;
    char *folder = cli_format("%.*s%s", (int)length, path, length > 0 ? "/." : ".");
    if (stat(folder, &status) == 0)
        cli_ledger_add(folders, cli_identify(&status).text, "");
    free(folder);
}

static bool has_folder(const cli_ledger *folders, const char *path, size_t length)
{
    struct stat status;
    char *folder = cli_format("%.*s/", (int)length, path);
    const bool is_there =
        stat(folder, &status) == 0 && cli_ledger_peek(folders, cli_identify(&status).text) >= 0;
    free(folder);
    return is_there;
}

void originals_exclude(originals *known, const char *folder)
{
    add_folder(&known->unsearched, folder, strlen(folder));
}

/* Adds the folders from the operand down to an input. Returns false if the run's own search does
 * not come this way, because one of them is an output folder. */
static bool add_folders_of(originals *known, const cli_input *input)
{
    const char *path = input->path;
    bool is_searched = true;
    add_folder(&known->folders, path, (size_t)(input->relative - path));
    for (const char *slash = input->relative; (slash = strchr(slash, '/')); slash++) {
        add_folder(&known->folders, path, (size_t)(slash - path));
        if (known->unsearched.index && has_folder(&known->unsearched, path, (size_t)(slash - path)))
            is_searched = false;
    }
    return is_searched;
}

/* An input that is a link also makes an input folder of the one that it leads to. */
static bool stat_through_link(originals *known, const char *path, struct stat *status)
{
    if (lstat(path, status) != 0)
        return false;
    if (!S_ISLNK(status->st_mode))
        return true;
    char *real = realpath(path, NULL);
    const bool is_found = stat(path, status) == 0;
    if (real && is_found && S_ISREG(status->st_mode))
        add_folder(&known->folders, real, folder_length(real));
    free(real);
    return is_found;
}

/* This search enters the output folders too, since a link may make one a part of an input tree. */
static void list_inputs(originals *known)
{
    cli_search search = task_search(known->asked);
    search.parents = false;
    cli_walk *walk = cli_walk_search(&search);
    cli_input noted = {0}; /* The last input whose folders were added. */
    bool is_searched = true;
    struct stat status, last = {0};
    for (cli_input input; cli_walk_next(walk, &input); free(input.path)) {
        const bool is_file = !input.archive && !input.is_stream && !input.problem && !input.error;
        if (is_file && !(noted.path && have_same_folder(noted.path, input.path) &&
                         noted.relative - noted.path == input.relative - input.path)) {
            is_searched = add_folders_of(known, &input);
            free(noted.path);
            noted.path = cli_format("%s", input.path);
            noted.relative = noted.path + (input.relative - input.path);
        }
        const bool is_found = is_file ? is_searched && stat_through_link(known, input.path, &status)
                                      : stat_input(&input, &status);
        if (!is_found || cli_same_file(&status, &last))
            continue;
        /* A folder is given as an input if it holds none, or cannot be listed. */
        cli_ledger_add(S_ISDIR(status.st_mode) ? &known->folders : &known->inputs,
                       cli_identify(&status).text, cli_holder(&input));
        last = status;
    }
    free(noted.path);
    cli_walk_close(walk);
    known->knows_inputs = true;
}

char *originals_find_input(originals *known, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return NULL;
    if (!known->knows_inputs)
        list_inputs(known);
    return cli_ledger_find(&known->inputs, cli_identify(status).text);
}

/* Whether an absolute path, or a part of it up to a slash, is an input folder. The parts before a
 * ".." do not count, since the path leaves them again. */
static bool has_input_folder_along(originals *known, const char *path)
{
    bool is_inside = false;
    for (const char *end = path;; end += 1 + strcspn(end + 1, "/")) {
        char *part = cli_format("%.*s", (int)(end - path), path);
        const int answer = cli_ledger_peek(&known->answers, part);
        const bool is_input =
            answer < 0 ? has_folder(&known->folders, part, strlen(part)) : answer == 'y';
        if (answer < 0)
            cli_ledger_add(&known->answers, part, is_input ? "y" : "n");
        free(part);
        is_inside |= is_input;
        if (!*end)
            return is_inside;
        if (strncmp(end, "/../", 4) == 0)
            is_inside = false;
    }
}

void originals_add_operands(originals *known)
{
    const cli_settings *settings = &known->asked->settings;
    for (size_t i = 0; i < settings->input_count; i++) {
        if (*settings->inputs[i])
            add_folder(&known->folders, settings->inputs[i], strlen(settings->inputs[i]));
    }
}

bool originals_surround(originals *known, const char *folder, const char *real)
{
    if (known->asked->kind == TARGET_FOLDER && !known->knows_inputs)
        list_inputs(known);
    if (has_input_folder_along(known, real))
        return true;
    char *current = resolve_folder("");
    char *spelled = cli_format("%s/%s", folder[0] == '/' ? "" : current, folder);
    const bool is_inside = has_input_folder_along(known, spelled);
    free(spelled);
    free(current);
    return is_inside;
}

void originals_clear(originals *known)
{
    cli_ledger_clear(&known->unsearched);
    cli_ledger_clear(&known->inputs);
    cli_ledger_clear(&known->folders);
    cli_ledger_clear(&known->answers);
}
