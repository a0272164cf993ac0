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

bool feeds_itself(const task *asked)
{
    return asked->kind == TARGET_FOLDER && cli_extension(asked->format->extension, asked->sought);
}

void exclude_outputs(const task *asked, cli_walk *walk)
{
    for (size_t i = 0; feeds_itself(asked) && i <= asked->variant_count; i++) {
        char *folder = task_path(asked, i < asked->variant_count ? asked->variants[i].folder : "");
        cli_walk_exclude(walk, folder);
        free(folder);
    }
}

static void list_inputs(originals *known)
{
    cli_search search = task_search(known->asked);
    search.parents = false;
    cli_walk *walk = cli_walk_search(&search);
    exclude_outputs(known->asked, walk);
    struct stat status, last = {0};
    for (cli_input input; cli_walk_next(walk, &input); free(input.path)) {
        if (!stat_input(&input, &status) || cli_same_file(&status, &last))
            continue;
        cli_ledger_add(&known->inputs, cli_identify(&status).text, cli_holder(&input));
        last = status;
    }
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

static bool is_operand(const task *asked, const char *path, size_t length)
{
    const cli_settings *settings = &asked->settings;
    struct stat status, operand;
    char *folder = cli_format("%.*s/", (int)length, path);
    const bool exists = stat(folder, &status) == 0;
    free(folder);
    for (size_t i = 0; exists && i < settings->input_count; i++)
        if (stat(settings->inputs[i], &operand) == 0 && cli_same_file(&status, &operand))
            return true;
    return false;
}

/* Whether an absolute path, or a part of it up to a slash, is an input folder. The parts before a
 * ".." do not count, since the path leaves them again. */
static bool has_input_folder_along(const task *asked, const char *path)
{
    bool is_inside = false;
    for (const char *end = path;; end += 1 + strcspn(end + 1, "/")) {
        is_inside = is_inside || is_operand(asked, path, (size_t)(end - path));
        if (!*end)
            return is_inside;
        if (strncmp(end, "/../", 4) == 0)
            is_inside = false;
    }
}

bool is_in_input_folder(const task *asked, const char *folder)
{
    char *real = resolve_folder(folder), *current = resolve_folder("");
    char *spelled = cli_format("%s/%s", folder[0] == '/' ? "" : current, folder);
    const bool is_inside =
        has_input_folder_along(asked, real) || has_input_folder_along(asked, spelled);
    free(spelled);
    free(current);
    free(real);
    return is_inside;
}

void originals_clear(originals *known)
{
    cli_ledger_clear(&known->inputs);
}
