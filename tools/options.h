/* The command line of a subcommand: the options that several share, plus its own. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include <octodct.h>

/* The groups of shared options. Every subcommand takes --json and --help. */
enum {
    CLI_DEVICE = 1,     /* --device */
    CLI_DECODER = 2,    /* --route, --idct, --threads and the limits */
    CLI_IMAGE = 4,      /* --color, --scale and the rest of odct_options */
    CLI_RESIZING = 8,   /* Of those, --filter and --pillow, */
    CLI_STRICT = 16,    /* and --strict. */
    CLI_CONTAINER = 32, /* --tables, --colorspace and --plain-cmyk */
};

/* An option of one subcommand. Convert its value with the functions of values.h. */
typedef struct cli_flag {
    const char *name;     /* Without the dashes. NULL ends a list. */
    const char *argument; /* What --help calls its value. NULL: it takes none. */
    const char *help;
    const char **value; /* Receives the value, or "" if it takes none. Untouched if not given. */
    char letter;        /* Its short form, or 0. */
} cli_flag;

typedef struct cli_command {
    const char *name;
    const char *operands;  /* Such as "INPUT...", of which it then needs one. NULL: takes none. */
    const char *summary;   /* For --help: whole lines. */
    const char *examples;  /* Likewise, indented by two spaces. */
    const cli_flag *flags; /* May be NULL. */
    unsigned groups;
    odct_route route;        /* The default of --route. */
    const char *const *list; /* An option's value that can stand in for the operands, or NULL. */
    bool rgb_is_default;     /* The default of --color is "rgb" instead of "auto". */
} cli_command;

typedef struct cli_settings {
    odct_decoder_params params; /* `max_file_size` and `max_pixels` are never 0. */
    odct_options options;
    unsigned given_groups; /* Those of which an option was given. */
    uint64_t image_hash;   /* Of the image and container options that were given. */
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
