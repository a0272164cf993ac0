/* Reads an input into memory. */
#ifndef CLI_READ_H
#define CLI_READ_H

#include <octodct.h>

#include "inputs.h"

/* Start with all zeros, reuse it for as many files as you like, and free() `data` in the end. */
typedef struct cli_file {
    uint8_t *data; /* Not NULL after a successful read, even of an empty file. */
    size_t size, capacity;
} cli_file;

/* Reads a whole file, pipe or standard input. A file of more than `limit` bytes is refused unread,
 * and a pipe as soon as it passes the limit. The message does not repeat the input's name. */
bool cli_read(const cli_input *input, uint64_t limit, cli_file *file, odct_error *error);

/* Reads like cli_read(), but shows the start of a large file to `suffices` first, and stops there
 * if that returns true. */
typedef bool cli_head_test(const cli_file *head);
bool cli_read_head(const cli_input *input, uint64_t limit, cli_head_test *suffices, cli_file *file,
                   odct_error *error);

/* Returns a new descriptor of the file that holds an input, or -1 with errno. */
int cli_open_input(const cli_input *input);

/* Returns false with a message if the input has a problem, or if `code` is an errno value, in which
 * EFBIG stands for the limit. */
bool cli_check_read(const cli_input *input, int code, uint64_t limit, odct_error *error);

#endif
