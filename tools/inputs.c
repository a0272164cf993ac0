/* Goes through the operands, and hands folders and archives to their searches. */
#include "inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inputs/archive.h"
#include "inputs/folder.h"
#include "ledger.h"
#include "tar.h"
#include "text.h"

struct cli_walk {
    cli_search search;
    struct timespec started;
    size_t next_operand;
    uint64_t next_listed; /* An offset in the list. */
    cli_ledger excluded;
    cli_census passed_over; /* The files passed over in the operands that are finished. */
    cli_strays strays;

    /* The folder or archive that is being searched. Its path is NULL if there is none. */
    struct {
        char *path;
        cli_folder_search *folder;
        cli_archive_search *archive;
        bool has_given;
        cli_census passed_over;
    } operand;
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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

/* Settles `relative` in an input that a search has given. */
static void name_found(const cli_walk *walk, cli_input *input)
{
    input->relative = harmless_end(walk->search.parents ? input->path : input->relative);
}

/* Fills in an input for an operand itself, which owns `path`. Returns true. */
static bool give_operand(const cli_walk *walk, cli_input *input, char *path, int error)
{
    const char *relative = walk->search.parents ? harmless_end(path) : base_name(path);
    *input = (cli_input){.path = path, .relative = relative, .error = error};
    return true;
}

static void finish_operand(cli_walk *walk)
{
    cli_folder_close(walk->operand.folder);
    cli_archive_close(walk->operand.archive);
    free(walk->operand.path);
    cli_census_add(&walk->passed_over, &walk->operand.passed_over);
    memset(&walk->operand, 0, sizeof walk->operand);
}

/* Goes on with the folder or archive. Returns true if it has given an input. */
static bool step_search(cli_walk *walk, cli_input *input)
{
    if (walk->operand.folder ? cli_folder_next(walk->operand.folder, input)
                             : cli_archive_next(walk->operand.archive, input)) {
        name_found(walk, input);
        for (size_t i = 0; i < input->companion_count; i++)
            name_found(walk, &input->companions[i]);
        walk->operand.has_given = true;
        return true;
    }
    const bool is_empty = !walk->operand.has_given;
    if (is_empty) {
        char *problem = cli_nothing_found(&walk->operand.passed_over, walk->search.sought);
        give_operand(walk, input, cli_format("%s%c%s", walk->operand.path, '\0', problem), 0);
        input->problem = input->path + strlen(input->path) + 1;
        free(problem);
    }
    finish_operand(walk);
    return is_empty;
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

/* Starts on the next operand. Returns true if it has given an input. */
static bool step_operand(cli_walk *walk, cli_input *input)
{
    char *path = take_operand(walk);
    struct stat status = {0};
    if (!cli_is_dash(path) && stat(path, &status) != 0)
        return give_operand(walk, input, path, errno);

    if (S_ISDIR(status.st_mode)) {
        const cli_folder_rules rules = {.sought = walk->search.sought,
                                        .excluded = &walk->excluded,
                                        .passed_over = &walk->operand.passed_over,
                                        .started = walk->started};
        walk->operand.folder = cli_folder_open(path, &status, &rules);
        if (!walk->operand.folder)
            return give_operand(walk, input, path, errno);
    } else if (S_ISREG(status.st_mode) && cli_names_tar(path)) {
        const cli_archive_rules rules = {.sought = walk->search.sought,
                                         .passed_over = &walk->operand.passed_over,
                                         .strays = walk->search.strays ? &walk->strays : NULL,
                                         .companions = walk->search.companions};
        walk->operand.archive = cli_archive_open(path, &rules);
    } else {
        give_operand(walk, input, path, 0);
        input->is_stream = !S_ISREG(status.st_mode);
        return true;
    }
    walk->operand.path = path;
    return false;
}

cli_walk *cli_walk_search(const cli_search *search)
{
    cli_walk *walk = cli_need(calloc(1, sizeof *walk));
    walk->search = *search;
    clock_gettime(CLOCK_REALTIME, &walk->started);
    return walk;
}

cli_walk *cli_walk_open(char *const *operands, size_t count)
{
    return cli_walk_search(
        &(cli_search){.operands = operands, .count = count, .sought = CLI_SEEK_JPEG});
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
    while (!has_given && (walk->operand.path || has_operand(walk)))
        has_given = walk->operand.path ? step_search(walk, input) : step_operand(walk, input);
    return has_given;
}

bool cli_walk_next_stray(cli_walk *walk, cli_input *stray)
{
    const bool has_given = cli_strays_next(&walk->strays, stray);
    if (has_given)
        name_found(walk, stray);
    return has_given;
}

char *cli_walk_passed_over(const cli_walk *walk)
{
    cli_census total = walk->passed_over;
    cli_census_add(&total, &walk->operand.passed_over);
    return cli_census_words(&total);
}

void cli_walk_close(cli_walk *walk)
{
    finish_operand(walk);
    cli_spool_clear(&walk->strays.records);
    cli_ledger_clear(&walk->excluded);
    free(walk);
}

uint64_t cli_walk_count(cli_walk *walk, uint64_t most)
{
    cli_input input;
    uint64_t total = 0;
    for (; total < most && cli_walk_next(walk, &input); total++)
        free(input.path);
    cli_walk_close(walk);
    return total;
}
