/* Walks folders. fts() and scandir() would hold a whole folder in memory, and a data set can keep
 * millions of files in one, so names are read and sorted a window at a time. */
#include "inputs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "text.h"

enum { WINDOW = 16384 };

typedef struct entry {
    char *name;
    bool is_file; /* Known to be a regular file, which saves a stat(). */
} entry;

typedef struct folder {
    struct folder *parent;
    char *path;
    DIR *stream;
    struct stat identity;
    size_t count, next;
    entry entries[WINDOW];
} folder;

struct cli_walk {
    char *const *operands;
    size_t operand_count, next_operand;
    folder *current;    /* The innermost open folder, or NULL between operands. */
    size_t root_length; /* Where paths below the folder operand start. */
    bool found;         /* The folder operand has given an input. */
    bool excludes;
    struct stat excluded;
};

const char *cli_jpeg_extension(const char *name)
{
    static const char *const extensions[] = {".jpg", ".jpeg", ".jpe", ".jfif"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < sizeof extensions / sizeof *extensions; i++) {
        if (strcasecmp(dot, extensions[i]) == 0)
            return dot;
    }
    return NULL;
}

bool cli_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *separator_after(const char *path)
{
    return path[strlen(path) - 1] == '/' ? "" : "/";
}

/* Fills in an input that owns `path`. Returns true, as its callers do once they have one. */
static bool give(cli_walk *walk, cli_input *input, char *path, const char *problem, int error)
{
    const char *slash = strrchr(path, '/');
    *input = (cli_input){.path = path, .problem = problem, .error = error};
    if (walk->current)
        input->relative = path + walk->root_length;
    else
        input->relative = slash ? slash + 1 : path;
    walk->found = true;
    return true;
}

/* Opens a folder, which then owns `path`. Returns 0 or an errno value. */
static int enter(cli_walk *walk, char *path, const struct stat *identity)
{
    DIR *stream = opendir(path);
    if (!stream)
        return errno;
    folder *entered = cli_need(malloc(sizeof *entered));
    entered->parent = walk->current;
    entered->path = path;
    entered->stream = stream;
    entered->identity = *identity;
    entered->count = entered->next = 0;
    walk->current = entered;
    return 0;
}

/* Closes the innermost folder and returns its path. */
static char *leave(cli_walk *walk)
{
    folder *left = walk->current;
    char *path = left->path;
    walk->current = left->parent;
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
static int read_window(folder *listed)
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
        if (is_file ? cli_jpeg_extension(name) != NULL : !is_dots)
            listed->entries[listed->count++] = (entry){cli_need(strdup(name)), is_file};
    }
    qsort(listed->entries, listed->count, sizeof(entry), by_name);
    return 0;
}

/* A link back to an open folder is a loop; its files are found anyway. */
static bool is_left_out(const cli_walk *walk, const struct stat *identity)
{
    for (const folder *open = walk->current; open; open = open->parent) {
        if (cli_same_file(&open->identity, identity))
            return true;
    }
    return walk->excludes && cli_same_file(&walk->excluded, identity);
}

/* The steps below return true if they have given an input. */

static bool step_entry(cli_walk *walk, cli_input *input)
{
    folder *parent = walk->current;
    const entry next = parent->entries[parent->next++];
    char *path = cli_format("%s%s%s", parent->path, separator_after(parent->path), next.name);
    const bool is_jpeg = cli_jpeg_extension(next.name) != NULL;
    free(next.name);
    if (next.is_file)
        return give(walk, input, path, NULL, 0);

    struct stat status;
    if (stat(path, &status) != 0) {
        /* A broken link with another name is no loss. Anything else may hide a folder. */
        if (is_jpeg || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
            return give(walk, input, path, NULL, errno);
    } else if (!S_ISDIR(status.st_mode)) {
        if (is_jpeg)
            return give(walk, input, path, S_ISREG(status.st_mode) ? NULL : "not a regular file",
                        0);
    } else if (!is_left_out(walk, &status)) {
        const int error = enter(walk, path, &status);
        return error != 0 && give(walk, input, path, NULL, error);
    }
    free(path);
    return false;
}

static bool step_folder(cli_walk *walk, cli_input *input)
{
    folder *current = walk->current;
    const int error = current->next < current->count ? 0 : read_window(current);
    if (error == 0 && current->next < current->count)
        return step_entry(walk, input);

    char *path = leave(walk);
    if (error != 0)
        return give(walk, input, path, NULL, error);
    if (!walk->current && !walk->found)
        return give(walk, input, path, "no .jpg, .jpeg, .jpe or .jfif file in this folder", 0);
    free(path);
    return false;
}

static bool step_operand(cli_walk *walk, cli_input *input)
{
    char *path = cli_need(strdup(walk->operands[walk->next_operand++]));
    struct stat status;
    const bool is_dash = strcmp(path, "-") == 0;
    if (!is_dash && stat(path, &status) != 0)
        return give(walk, input, path, NULL, errno);
    if (is_dash || !S_ISDIR(status.st_mode)) {
        give(walk, input, path, NULL, 0);
        input->is_stream = is_dash || !S_ISREG(status.st_mode);
        return true;
    }

    walk->found = false;
    walk->root_length = strlen(path) + strlen(separator_after(path));
    const int error = enter(walk, path, &status);
    return error != 0 && give(walk, input, path, NULL, error);
}

cli_walk *cli_walk_open(char *const *operands, size_t count)
{
    cli_walk *walk = cli_need(calloc(1, sizeof *walk));
    walk->operands = operands;
    walk->operand_count = count;
    return walk;
}

void cli_walk_exclude(cli_walk *walk, const char *folder_path)
{
    walk->excludes = stat(folder_path, &walk->excluded) == 0;
}

bool cli_walk_next(cli_walk *walk, cli_input *input)
{
    while (walk->current || walk->next_operand < walk->operand_count) {
        if (walk->current ? step_folder(walk, input) : step_operand(walk, input))
            return true;
    }
    return false;
}

void cli_walk_close(cli_walk *walk)
{
    while (walk->current)
        free(leave(walk));
    free(walk);
}

uint64_t cli_walk_count(cli_walk *walk)
{
    cli_input input;
    uint64_t total = 0;
    for (; cli_walk_next(walk, &input); total++)
        free(input.path);
    return total;
}

uint64_t cli_count_inputs(char *const *operands, size_t count)
{
    cli_walk *walk = cli_walk_open(operands, count);
    const uint64_t total = cli_walk_count(walk);
    cli_walk_close(walk);
    return total;
}
