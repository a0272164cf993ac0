/* Decides what becomes of the files at the outputs' paths, and refuses outputs that would lose
 * data. */
#ifndef CLI_DRIVER_GUARD_H
#define CLI_DRIVER_GUARD_H

#include "job.h"
#include "originals.h"
#include "record.h"

/* The folder of the last path that was resolved, which the next usually shares. */
typedef struct known_folder {
    char *given, *real; /* From malloc(). */
    bool is_new;        /* It holds nothing but what this run writes. */
} known_folder;

typedef struct guard {
    const task *asked;
    known_folder input_folder, output_folders[MAX_VARIANTS];
    cli_ledger created; /* The folders that did not exist when they were first named. */
    /* From each claim to its input, after a + if the file there is octodct's own or else a =. */
    cli_ledger claims;
    originals known;
    record *written;        /* NULL for a stream, and if nothing is written. */
    struct timespec start;  /* When the run began, by the clock that dates files. */
    bool is_archive_inside; /* The target is an archive in an input folder. */
} guard;

/* Creates the task's folders, or fails. */
void guard_start(guard *keeper, const task *asked);

/* Whether an input is an output of this run. A large folder is listed while it is written to. */
bool guard_is_output(guard *keeper, const cli_input *input);

/* Claims a product's path. If a file is there, it may skip the product or fail its job. */
void guard_check(guard *keeper, product *made);

/* Returns why an existing output must not be written, from malloc(), or NULL. */
char *guard_protect_inputs(guard *keeper, const char *output, const struct stat *status);

/* Likewise for the archive that is the target, which may also be one of the user's originals. */
char *guard_protect_archive(guard *keeper, const struct stat *status);

/* A hash of what a product is made of: its input's state and the options. It is 0 if that state is
 * unknown. The thread that has the job may call it. */
uint64_t guard_stamp(const guard *keeper, const product *made);

void guard_close(guard *keeper);

#endif
