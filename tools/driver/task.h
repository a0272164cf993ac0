/* What `decode`, `encode`, `thumbnail`, `transform` or `check` has been asked to do. They share the
 * options that fill it, and the driver that runs it. */
#ifndef CLI_DRIVER_TASK_H
#define CLI_DRIVER_TASK_H

#include "formats.h"
#include "tools/inputs.h"
#include "tools/options.h"

enum { MAX_VARIANTS = 16 };

/* A side of a thumbnail's box that no image reaches. */
enum { FREE_SIDE = UINT16_MAX + 1 };

/* The groups of options that a subcommand takes, besides those for finding inputs. */
enum {
    TASK_WRITES = CLI_NEUTRAL << 1,   /* -o, --optimize and so on. */
    TASK_FORMATS = CLI_NEUTRAL << 2,  /* --format and --png-level */
    TASK_BITMAPS = CLI_NEUTRAL << 3,  /* --background, for any task that seeks them */
    TASK_FRAMES = CLI_NEUTRAL << 4,   /* --frames */
    TASK_LOSSLESS = CLI_NEUTRAL << 5, /* --in-place and --dry-run */
    TASK_LOSSY = CLI_NEUTRAL << 6     /* --quality and so on. Any other task that writes has it. */
};

/* One of the images that are made of each input. */
typedef struct variant {
    odct_options options;
    char folder[24]; /* Below the target, with its slash, or "". */
} variant;

typedef enum target_kind {
    TARGET_NONE,
    TARGET_FILE,
    TARGET_FOLDER,
    TARGET_ARCHIVE,
    TARGET_IN_PLACE,
    TARGET_STREAM /* Standard output, a pipe or a device: it takes all images, in order. */
} target_kind;

typedef struct task {
    /* The subcommand sets these first. */
    const char *verb;         /* For the progress bar. */
    const char *usual_format; /* Unless an option or the target's name says otherwise. */
    uint64_t usual_keep;      /* Unless there is a --keep. */
    unsigned sought; /* The kinds of input: a combination of CLI_SEEK_JPEG and CLI_SEEK_BITMAPS. */
    bool needs_folder; /* A new target is a folder, even for a single input. */

    cli_settings settings;
    cli_spool listed;
    const char *target;        /* As the user gave it. */
    const file_format *format; /* NULL with TARGET_NONE. */
    odct_encoding encoding;
    target_kind kind;
    uint8_t background[3]; /* The red, green and blue behind what is transparent. */
    bool quiet, parents, skip_existing, update, overwrite;
    /* A hash of all that shapes an output, besides its input and its size. */
    uint64_t options_hash;
    bool is_lossless; /* Its outputs are made of the coefficients of its inputs. */
    bool dry_run;
    bool frames;          /* Every image of an input is an input. */
    size_t variant_count; /* task_parse() makes one, of the image options. */
    variant variants[MAX_VARIANTS];
} task;

/* Parses a subcommand's own options and those of `groups`, or fails. Nothing is created yet. */
void task_parse(task *asked, cli_command command, unsigned groups, int argc, char **argv);

/* The search for its inputs, without the other members of archives. */
cli_search task_search(const task *asked);

/* Returns the path of a folder below the target, from malloc(). `folder` ends in a slash or is "".
 */
char *task_path(const task *asked, const char *folder);

/* Returns the exit code. */
int task_run(task *asked);

#endif
