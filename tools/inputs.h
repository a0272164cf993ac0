/* Turns the operands of a subcommand into input files, one at a time. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct cli_input {
    char *path;           /* From malloc(); the caller frees it. "-" is standard input. */
    const char *relative; /* The end of `path`: below the folder operand, or else the base name. */
    const char *problem;  /* A static phrase if it cannot be an input, or NULL. */
    int error;            /* Likewise an errno value, or 0. Reading the input reports both. */
    bool is_stream;       /* Standard input, a pipe or a device: it can be read only once. */
} cli_input;

typedef struct cli_walk cli_walk;

/* Starts on files, folders and "-". Folders are searched recursively for JPEG extensions, in the
 * order of names and through symbolic links. Memory does not grow with the number of files. */
cli_walk *cli_walk_open(char *const *operands, size_t count);

/* Leaves out this folder wherever the search meets it below an operand. */
void cli_walk_exclude(cli_walk *walk, const char *folder_path);

/* Gives the next input, or returns false. An operand that is missing or is a folder without any
 * JPEG file, and a folder that cannot be listed, each give an input that fails to read. */
bool cli_walk_next(cli_walk *walk, cli_input *input);

/* Runs a walk to its end, and returns the number of inputs. */
uint64_t cli_walk_count(cli_walk *walk);

void cli_walk_close(cli_walk *walk);

/* Counts the inputs that a walk would give, for a progress bar. */
uint64_t cli_count_inputs(char *const *operands, size_t count);

/* The dot of the name's .jpg, .jpeg, .jpe or .jfif in any letter case, or NULL. */
const char *cli_jpeg_extension(const char *name);

bool cli_same_file(const struct stat *a, const struct stat *b);

#endif
