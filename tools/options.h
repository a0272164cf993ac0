/* The command line of a subcommand: the options that several share, plus its own. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include <octodct.h>

#include "flags.h"

/* A subcommand takes the options of its groups, and those of no group. */
enum {
    CLI_DEVICE = 1 << 0,      /* --device */
    CLI_DECODER = 1 << 1,     /* --route, --idct, --threads and the limits */
    CLI_FILE_SIZE = 1 << 2,   /* --max-file-size */
    CLI_SAMPLES = 1 << 3,     /* --color, --scale and --no-smooth */
    CLI_GEOMETRY = 1 << 4,    /* --orient, --crop, --resize, --fit, --mirror and --bottom-up */
    CLI_FILTER = 1 << 5,      /* --filter and --pillow */
    CLI_STRICT = 1 << 6,      /* --strict */
    CLI_CONTAINER = 1 << 7,   /* --tables, --colorspace and --plain-cmyk */
    CLI_MORE_INPUTS = 1 << 8, /* An option that can stand in for the operands. */
    CLI_SRGB = 1 << 9,        /* --srgb */
    CLI_IMAGE = CLI_SAMPLES | CLI_GEOMETRY | CLI_FILTER | CLI_STRICT,
    /* This is no group. It marks an option that cannot change an output's bytes, so that --update
     * counts any new option unless it is told otherwise. */
    CLI_NEUTRAL = 1 << 10
};

typedef struct cli_command {
    const char *name;
    const char *operands;  /* Such as "INPUT...", of which it then needs one. NULL: takes none. */
    const char *summary;   /* For --help: whole lines. */
    const char *examples;  /* For --help: whole lines, indented by two spaces. */
    const cli_flag *flags; /* May be NULL. */
    const cli_flag *task_flags; /* Those that driver/task.c adds, or NULL. */
    unsigned groups;
    odct_route route;    /* The default of --route. */
    bool rgb_is_default; /* The default of --color is "rgb" instead of "auto". */
} cli_command;

typedef struct cli_settings {
    odct_decoder_params params; /* `max_file_size` and `max_pixels` are never 0. */
    odct_options options;
    unsigned given_groups; /* The groups of which an option was given. */
    uint64_t hash;         /* A hash of the options that were given, but for the neutral ones. */
    bool json;
    char **inputs; /* The operands, inside argv. */
    size_t input_count;
} cli_settings;

/* Parses the arguments of a subcommand, whose name is argv[0]. Ends the process after --help or
 * bad usage. */
cli_settings cli_parse(const cli_command *command, int argc, char **argv);

/* The number of host threads that the settings ask for. */
unsigned cli_threads(const cli_settings *settings);

#endif
