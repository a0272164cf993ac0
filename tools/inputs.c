/* Walks folders. fts() and scandir() would hold a whole folder in memory, and a data set can keep
 * millions of files in one, so names are read and sorted a window at a time. */
#include "inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ledger.h"
#include "tar.h"
#include "text.h"

enum { WINDOW = 16384 };

typedef struct entry {
    char *name;
    bool is_file;   /* Known to be a regular file, which saves a stat(). */
    bool is_folder; /* Known to be one, and no link. */
} entry;

typedef struct folder {
    struct folder *parent;
    char *path;
    DIR *stream;
    bool is_outside; /* A link has led here from the operand's own tree. */
    size_t count, next;
    entry entries[WINDOW];
} folder;

struct cli_walk {
    cli_search search;
    size_t next_operand;
    uint64_t next_listed; /* An offset in the list. */
    cli_ledger excluded;

    /* Of the operand that is being searched: */
    folder *current; /* The innermost open folder, or NULL, */
    cli_tar *tar;    /* or else the archive, or NULL. */
    char *tar_path;
    char *real_root;    /* The folder's path without links, or NULL. */
    size_t root_length; /* Where paths below it start. */
    bool found;         /* It has given an input. */
    cli_ledger visited; /* The folder itself, and those outside its tree. */
};

static const char *extension_among(const char *name, const char *const *extensions)
{
    const char *dot = strrchr(name, '.');
    for (; dot && *extensions; extensions++) {
        if (strcasecmp(dot, *extensions) == 0)
            return dot;
    }
    return NULL;
}

const char *cli_jpeg_extension(const char *name)
{
    return extension_among(name, (const char *[]){".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", NULL});
}

const char *cli_pixels_extension(const char *name)
{
    return extension_among(name, (const char *[]){".png", ".pnm", ".ppm", ".pgm", ".pbm", NULL});
}

static bool is_sought(const cli_walk *walk, const char *name)
{
    return walk->search.pixels ? cli_pixels_extension(name) : cli_jpeg_extension(name);
}

static const char *nothing_found(const cli_walk *walk)
{
    return walk->search.pixels ? "no .png, .pnm, .ppm, .pgm or .pbm file in it"
                               : "no .jpg, .jpeg, .jpe, .jfif or .mpo file in it";
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* macOS keeps the attributes of "a.jpg" in "._a.jpg", which holds no image (RFC 1740). `file` is
 * where the bytes of `name` lie, from `offset` on. */
static bool is_companion(const char *name, const char *file, uint64_t offset)
{
    const int fd = strncmp(base_name(name), "._", 2) == 0 ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    char magic[4];
    const bool is_one =
        pread(fd, magic, 4, (off_t)offset) == 4 && memcmp(magic, "\0\5\26\7", 4) == 0;
    close(fd);
    return is_one;
}

/* What follows the last ".." in a path, without a leading "/" or "./". */
static const char *harmless_end(const char *path)
{
    const char *end = path;
    for (const char *part = path; *part;) {
        const size_t length = strcspn(part, "/");
        const bool is_dots = length <= 2 && strspn(part, ".") == length;
        const char *next = part + length + (part[length] == '/');
        if (is_dots && (part == end || length == 2))
            end = next;
        part = next;
    }
    return end;
}

bool cli_is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *cli_holder(const cli_input *input)
{
    return input->archive ? input->archive : input->path;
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
    *input = (cli_input){.path = path, .problem = problem, .error = error};
    if (walk->search.parents)
        input->relative = harmless_end(path);
    else if (walk->current || walk->tar)
        input->relative = harmless_end(path + walk->root_length);
    else
        input->relative = base_name(path);
    walk->found = true;
    return true;
}

/* Opens a folder, which then owns `path`. Returns 0 or an errno value. */
static int enter(cli_walk *walk, char *path, bool is_outside)
{
    DIR *stream = opendir(path);
    if (!stream)
        return errno;
    folder *entered = cli_need(malloc(sizeof *entered));
    entered->parent = walk->current;
    entered->path = path;
    entered->stream = stream;
    entered->is_outside = is_outside;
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
static int read_window(const cli_walk *walk, folder *listed)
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
        if (is_file ? is_sought(walk, name) : !is_dots)
            listed->entries[listed->count++] =
                (entry){cli_need(strdup(name)), is_file, found->d_type == DT_DIR};
    }
    qsort(listed->entries, listed->count, sizeof(entry), by_name);
    return 0;
}

static bool is_in(const cli_ledger *book, const struct stat *status)
{
    char *value = cli_ledger_find(book, cli_identify(status).text);
    const bool is_there = value;
    free(value);
    return is_there;
}

/* Whether a path is a link to somewhere in the operand's own tree, or else to somewhere outside. */
static bool is_link(const cli_walk *walk, const char *path, bool *leads_inside)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return false;
    char *real = realpath(path, NULL);
    const size_t length = walk->real_root ? strlen(walk->real_root) : 0;
    *leads_inside = real && length > 0 && strncmp(real, walk->real_root, length) == 0 &&
                    (real[length] == '/' || length == 1);
    free(real);
    return true;
}

/* Enters a folder unless it is left out or found by another way. Returns 0 if it has, an errno
 * value if it cannot, and otherwise -1. */
static int descend(cli_walk *walk, char *path, entry found, const struct stat *status)
{
    bool leads_inside = false;
    const bool is_linked = !found.is_folder && is_link(walk, path, &leads_inside);
    const bool is_outside = is_linked || walk->current->is_outside;
    if (leads_inside || is_in(&walk->excluded, status) || is_in(&walk->visited, status))
        return -1;
    if (is_outside)
        cli_ledger_add(&walk->visited, cli_identify(status).text, "");
    return enter(walk, path, is_outside);
}

/* The steps below return true if they have given an input. */

static bool step_entry(cli_walk *walk, cli_input *input)
{
    folder *parent = walk->current;
    const entry next = parent->entries[parent->next++];
    char *path = cli_format("%s%s%s", parent->path, separator_after(parent->path), next.name);
    const bool is_image = is_sought(walk, next.name);
    free(next.name);

    struct stat status = {.st_mode = S_IFREG};
    if (!next.is_file && stat(path, &status) != 0) {
        /* A broken link with another name is no loss. Anything else may hide a folder. */
        if (is_image || (errno != ENOENT && errno != ELOOP && errno != ENOTDIR))
            return give(walk, input, path, NULL, errno);
    } else if (S_ISDIR(status.st_mode)) {
        const int error = descend(walk, path, next, &status);
        if (error >= 0)
            return error != 0 && give(walk, input, path, NULL, error);
    } else if (is_image && !S_ISREG(status.st_mode)) {
        return give(walk, input, path, "not a regular file", 0);
    } else if (is_image && !is_companion(path, path, 0)) {
        return give(walk, input, path, NULL, 0);
    }
    free(path);
    return false;
}

static bool step_folder(cli_walk *walk, cli_input *input)
{
    folder *current = walk->current;
    const int error = current->next < current->count ? 0 : read_window(walk, current);
    if (error == 0 && current->next < current->count)
        return step_entry(walk, input);

    char *path = leave(walk);
    if (error != 0)
        return give(walk, input, path, NULL, error);
    if (!walk->current && !walk->found)
        return give(walk, input, path, nothing_found(walk), 0);
    free(path);
    return false;
}

static bool give_member(cli_walk *walk, cli_input *input, const cli_member *member)
{
    char *path = cli_format("%s/%s%c%s", walk->tar_path, member->name, '\0', walk->tar_path);
    const char *problem = member->size == 0 ? "the file is empty" : NULL;
    give(walk, input, path, member->is_plain ? problem : "not a regular file", 0);
    input->archive = path + strlen(path) + 1;
    input->offset = member->offset;
    input->size = member->size;
    input->modified = member->modified;
    return true;
}

static bool step_tar(cli_walk *walk, cli_input *input)
{
    cli_member member;
    const char *problem = NULL;
    if (cli_tar_next(walk->tar, &member, &problem))
        return is_sought(walk, member.name) &&
               !is_companion(member.name, walk->tar_path, member.offset) &&
               give_member(walk, input, &member);

    cli_tar_close(walk->tar);
    walk->tar = NULL;
    if (problem || !walk->found)
        return give(walk, input, walk->tar_path, problem ? problem : nothing_found(walk), 0);
    free(walk->tar_path);
    return false;
}

static bool has_operand(const cli_walk *walk)
{
    const cli_spool *listed = walk->search.listed;
    return walk->next_operand < walk->search.count || (listed && walk->next_listed < listed->size);
}

/* In the list, each name follows its size. */
static char *take_operand(cli_walk *walk)
{
    if (walk->next_operand < walk->search.count)
        return cli_need(strdup(walk->search.operands[walk->next_operand++]));
    size_t size;
    cli_spool_read(walk->search.listed, walk->next_listed, &size, sizeof size);
    char *path = cli_need(calloc(size + 1, 1));
    cli_spool_read(walk->search.listed, walk->next_listed + sizeof size, path, size);
    walk->next_listed += sizeof size + size;
    return path;
}

void cli_read_list(const char *path, char separator, cli_spool *listed)
{
    FILE *stream = cli_is_dash(path) ? stdin : fopen(path, "rb");
    char *name = NULL;
    size_t capacity = 0;
    for (ssize_t got; stream && (got = getdelim(&name, &capacity, separator, stream)) > 0;) {
        size_t size = (size_t)got - (name[got - 1] == separator);
        if (memchr(name, '\0', size))
            cli_fail("%s: the names are ended by NUL bytes; add -0", path);
        size -= separator == '\n' && size > 0 && name[size - 1] == '\r';
        if (size > 0) {
            cli_spool_append(listed, &size, sizeof size);
            cli_spool_append(listed, name, size);
        }
    }
    if (!stream || !feof(stream))
        cli_fail("%s: cannot read: %s", path, strerror(errno));
    free(name);
    if (stream != stdin)
        fclose(stream);
}

static bool step_operand(cli_walk *walk, cli_input *input)
{
    char *path = take_operand(walk);
    struct stat status = {0};
    if (!cli_is_dash(path) && stat(path, &status) != 0)
        return give(walk, input, path, NULL, errno);
    walk->found = false;
    walk->root_length = strlen(path) + strlen(separator_after(path));
    if (S_ISREG(status.st_mode) && cli_names_tar(path)) {
        const char *problem = NULL;
        walk->tar_path = path;
        walk->tar = cli_tar_open(path, &problem);
        return !walk->tar && give(walk, input, path, problem, 0);
    }
    if (!S_ISDIR(status.st_mode)) {
        give(walk, input, path, NULL, 0);
        input->is_stream = !S_ISREG(status.st_mode);
        return true;
    }

    free(walk->real_root);
    walk->real_root = realpath(path, NULL);
    cli_ledger_clear(&walk->visited);
    cli_ledger_add(&walk->visited, cli_identify(&status).text, "");
    const int error = enter(walk, path, false);
    return error != 0 && give(walk, input, path, NULL, error);
}

cli_walk *cli_walk_search(const cli_search *search)
{
    cli_walk *walk = cli_need(calloc(1, sizeof *walk));
    walk->search = *search;
    return walk;
}

cli_walk *cli_walk_open(char *const *operands, size_t count)
{
    return cli_walk_search(&(cli_search){.operands = operands, .count = count});
}

void cli_walk_exclude(cli_walk *walk, const char *folder_path)
{
    struct stat status;
    if (stat(folder_path, &status) == 0)
        cli_ledger_add(&walk->excluded, cli_identify(&status).text, "");
}

bool cli_walk_next(cli_walk *walk, cli_input *input)
{
    bool has_given = false;
    while (!has_given && (walk->current || walk->tar || has_operand(walk))) {
        if (walk->current)
            has_given = step_folder(walk, input);
        else
            has_given = walk->tar ? step_tar(walk, input) : step_operand(walk, input);
    }
    return has_given;
}

void cli_walk_close(cli_walk *walk)
{
    while (walk->current)
        free(leave(walk));
    if (walk->tar) {
        cli_tar_close(walk->tar);
        free(walk->tar_path);
    }
    free(walk->real_root);
    cli_ledger_clear(&walk->visited);
    cli_ledger_clear(&walk->excluded);
    free(walk);
}

uint64_t cli_walk_count(cli_walk *walk, uint64_t most)
{
    cli_input input;
    uint64_t total = 0;
    for (; total < most && cli_walk_next(walk, &input); total++)
        free(input.path);
    return total;
}

uint64_t cli_count_inputs(char *const *operands, size_t count)
{
    cli_walk *walk = cli_walk_open(operands, count);
    const uint64_t total = cli_walk_count(walk, UINT64_MAX);
    cli_walk_close(walk);
    return total;
}
