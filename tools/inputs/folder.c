/* Walks folders. fts() and scandir() would hold a whole folder in memory, and a data set can keep
 * millions of files in one, so names are read and sorted a window at a time. */
#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

enum { WINDOW = 16384 };

typedef struct entry {
    char *name;
    bool is_file;   /* Known to be a regular file, which saves a stat(). */
    bool is_folder; /* Known to be a folder, and not a link. */
} entry;

typedef struct folder {
    struct folder *parent;
    char *path;
    DIR *stream;
    bool is_outside; /* A link has led here from the searched tree. */
    size_t count, next;
    entry entries[WINDOW];
} folder;

struct cli_folder_search {
    cli_folder_rules rules;
    folder *current;    /* The innermost open folder, or NULL at the end. */
    char *real_root;    /* The outermost folder's path without links, or NULL. */
    size_t root_length; /* Where paths below the outermost folder start. */
    cli_ledger visited; /* The outermost folder, and those outside its tree. */
};

static const char *separator_after(const char *path)
{
    return path[strlen(path) - 1] == '/' ? "" : "/";
}

static char *path_in(const folder *parent, const char *name)
{
    return cli_format("%s%s%s", parent->path, separator_after(parent->path), name);
}

/* Counts a regular file that the search does not take, unless it is hidden and no image. */
static void pass_over(const cli_folder_search *search, const char *path)
{
    const cli_kind kind = cli_kind_of(path + search->root_length);
    if (kind == CLI_KIND_OTHER) { /* A data set has millions of these, so they get no stat(). */
        search->rules.passed_over->counts[kind] += strrchr(path, '/')[1] != '.';
        return;
    }
    const struct timespec started = search->rules.started;
    struct stat status;
    if (stat(path, &status) != 0 || cli_is_apple_double(path, path, 0))
        return;
    const bool is_new = status.st_ctim.tv_sec != started.tv_sec
                            ? status.st_ctim.tv_sec > started.tv_sec
                            : status.st_ctim.tv_nsec > started.tv_nsec;
    search->rules.passed_over->counts[kind] += !is_new;
}

/* Opens a folder, which then owns `path`. Returns 0 or an errno value. */
static int enter(cli_folder_search *search, char *path, bool is_outside)
{
    DIR *stream = opendir(path);
    if (!stream)
        return errno;
    folder *entered = cli_need(malloc(sizeof *entered));
    entered->parent = search->current;
    entered->path = path;
    entered->stream = stream;
    entered->is_outside = is_outside;
    entered->count = entered->next = 0;
    search->current = entered;
    return 0;
}

/* Closes the innermost folder and returns its path. */
static char *leave(cli_folder_search *search)
{
    folder *left = search->current;
    char *path = left->path;
    search->current = left->parent;
    for (size_t i = left->next; i < left->count; i++)
        free(left->entries[i].name);
    closedir(left->stream);
    free(left);
    return path;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

/* Reads the next names that may be inputs or folders. Returns 0 or an errno value. */
static int read_window(const cli_folder_search *search, folder *listed)
{
    listed->count = listed->next = 0;
    while (listed->count < WINDOW) {
        errno = 0;
        const struct dirent *found = readdir(listed->stream);
        if (!found && errno != 0)
            return errno;
        if (!found)
            break;

        const char *name = found->d_name;
        const bool is_file = found->d_type == DT_REG;
        const bool is_dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
        const cli_kind kind = cli_kind_of(name);
        if (is_file ? cli_is_sought(kind, search->rules.sought) : !is_dots) {
            listed->entries[listed->count++] =
                (entry){cli_need(strdup(name)), is_file, found->d_type == DT_DIR};
        } else if (is_file) {
            char *path = path_in(listed, name);
            pass_over(search, path);
            free(path);
        }
    }
    qsort(listed->entries, listed->count, sizeof(entry), by_name);
    return 0;
}

static bool is_in(const cli_ledger *book, const struct stat *status)
{
    return cli_ledger_peek(book, cli_identify(status).text) >= 0;
}

/* Whether a path is a link to somewhere in the searched tree, or else to somewhere outside. */
static bool is_link(const cli_folder_search *search, const char *path, bool *leads_inside)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return false;
    char *real = realpath(path, NULL);
    const size_t length = search->real_root ? strlen(search->real_root) : 0;
    *leads_inside = real && length > 0 && strncmp(real, search->real_root, length) == 0 &&
                    (real[length] == '/' || length == 1);
    free(real);
    return true;
}

/* Enters a folder unless it is left out or found by another way. Returns 0 if it has, an errno
 * value if it cannot, and otherwise -1. */
static int descend(cli_folder_search *search, char *path, entry found, const struct stat *status)
{
    bool leads_inside = false;
    const bool is_linked = !found.is_folder && is_link(search, path, &leads_inside);
    const bool is_outside = is_linked || search->current->is_outside;
    if (leads_inside || is_in(search->rules.excluded, status) || is_in(&search->visited, status))
        return -1;
    if (is_outside)
        cli_ledger_add(&search->visited, cli_identify(status).text, "");
    return enter(search, path, is_outside);
}

/* Fills in an input that owns `path`. Returns true, as its callers do once they have one. */
static bool give(const cli_folder_search *search, cli_input *input, char *path, const char *problem,
                 int error)
{
    const char *relative = path + (search->current ? search->root_length : strlen(path));
    *input = (cli_input){.path = path, .relative = relative, .problem = problem, .error = error};
    return true;
}

/* Looks at the next name of the window. Returns true if it has given an input. */
static bool step_entry(cli_folder_search *search, cli_input *input)
{
    folder *parent = search->current;
    const entry next = parent->entries[parent->next++];
    char *path = path_in(parent, next.name);
    free(next.name);
    const bool is_image =
        cli_is_sought(cli_kind_of(path + search->root_length), search->rules.sought);

    struct stat status = {.st_mode = S_IFREG};
    if (!next.is_file && stat(path, &status) != 0) {
        /* A broken link with another name is no loss. Anything else may hide a folder. */
        if (is_image || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
            return give(search, input, path, NULL, errno);
    } else if (S_ISDIR(status.st_mode)) {
        const int error = descend(search, path, next, &status);
        if (error >= 0)
            return error != 0 && give(search, input, path, NULL, error);
    } else if (is_image && !S_ISREG(status.st_mode)) {
        return give(search, input, path, "not a regular file", 0);
    } else if (is_image && !cli_is_apple_double(path, path, 0)) {
        return give(search, input, path, NULL, 0);
    } else if (!is_image && S_ISREG(status.st_mode)) {
        pass_over(search, path);
    }
    free(path);
    return false;
}

bool cli_folder_next(cli_folder_search *search, cli_input *input)
{
    while (search->current) {
        folder *current = search->current;
        const int error = current->next < current->count ? 0 : read_window(search, current);
        if (error != 0)
            return give(search, input, leave(search), NULL, error);
        if (current->next == current->count)
            free(leave(search));
        else if (step_entry(search, input))
            return true;
    }
    return false;
}

cli_folder_search *cli_folder_open(const char *path, const struct stat *status,
                                   const cli_folder_rules *rules)
{
    cli_folder_search *search = cli_need(calloc(1, sizeof *search));
    char *root = cli_need(strdup(path));
    const int error = enter(search, root, false);
    if (error != 0) {
        free(root);
        free(search);
        errno = error;
        return NULL;
    }
    search->rules = *rules;
    search->real_root = realpath(path, NULL);
    search->root_length = strlen(path) + strlen(separator_after(path));
    cli_ledger_add(&search->visited, cli_identify(status).text, "");
    return search;
}

void cli_folder_close(cli_folder_search *search)
{
    if (!search)
        return;
    while (search->current)
        free(leave(search));
    free(search->real_root);
    cli_ledger_clear(&search->visited);
    free(search);
}
