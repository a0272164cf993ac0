/* Turns the operands of a subcommand into input files, one at a time. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "spool.h"

typedef struct cli_input {
    char *path; /* From malloc(); the caller frees it. "-" is standard input. */
    /* The end of `path` that names its output: below the folder or archive that was given, or else
     * the base name. It never starts with a slash or has a ".." in it. */
    const char *relative;
    const char *problem; /* A static phrase if it cannot be an input, or NULL. */
    int error;           /* Likewise an errno value, or 0. Reading the input reports both. */
    bool is_stream;      /* Standard input, a pipe or a device: it can be read only once. */

    /* For a member of an archive, whose path this is. It is freed with `path`. Otherwise NULL. */
    const char *archive;
    uint64_t offset, size;
    time_t modified;
} cli_input;

/* What to search. All that it points to must outlast the walk. */
typedef struct cli_search {
    char *const *operands;
    size_t count;
    const cli_spool *listed; /* More operands, from cli_read_list(). May be NULL. */
    bool pixels;             /* Seek PNG and PNM files instead of JPEG files. */
    bool parents;            /* `relative` is all of the path that it can be. */
} cli_search;

typedef struct cli_walk cli_walk;

/* Starts on files, folders, tar archives and "-". Folders are searched recursively by extension, in
 * the order of names and through symbolic links, but each only once for an operand. Memory does not
 * grow with the number of files. */
cli_walk *cli_walk_search(const cli_search *search);

/* The same for JPEG files among these operands. */
cli_walk *cli_walk_open(char *const *operands, size_t count);

/* Leaves out this folder wherever the search meets it below an operand. */
void cli_walk_exclude(cli_walk *walk, const char *folder_path);

/* Gives the next input, or returns false. An operand that is missing or holds no file of the kind,
 * and a folder that cannot be listed, each give an input that fails to read. */
bool cli_walk_next(cli_walk *walk, cli_input *input);

/* Runs a walk to its end or for `most` inputs, and returns their number. */
uint64_t cli_walk_count(cli_walk *walk, uint64_t most);

void cli_walk_close(cli_walk *walk);

/* Counts the inputs that a walk would give, for a progress bar. */
uint64_t cli_count_inputs(char *const *operands, size_t count);

/* Reads the names in a file or "-", each ended by `separator`, or fails. */
void cli_read_list(const char *path, char separator, cli_spool *listed);

/* The dot of the name's extension if it is one of JPEG, or of PNG or PNM, and otherwise NULL. */
const char *cli_jpeg_extension(const char *name);
const char *cli_pixels_extension(const char *name);

/* Whether a path stands for standard input or output. */
bool cli_is_dash(const char *path);

/* The path of the file that holds an input: its archive, or its own. */
const char *cli_holder(const cli_input *input);

bool cli_same_file(const struct stat *a, const struct stat *b);

#endif
