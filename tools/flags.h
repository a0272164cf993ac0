/* Reads the options on a command line, and prints their help, both from one list. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include <stddef.h>

/* An option. Convert its value with the functions of values.h. */
typedef struct cli_flag {
    const char *name;     /* Without the dashes. NULL ends a list. */
    const char *argument; /* What --help calls its value. NULL: it takes none. */
    const char *help;
    const char **value; /* Receives the value, or "" if it takes none. Untouched if not given. */
    unsigned groups;    /* See options.h. */
} cli_flag;

/* Stores the value of each option among the arguments of the subcommand argv[0], or fails. It moves
 * the operands to argv[1] and on, ends them with NULL, and returns their number. */
size_t cli_read_flags(const cli_flag *flags, int argc, char **argv);

void cli_print_flags(const cli_flag *flags);

#endif
