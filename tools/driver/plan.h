/* Decides where each input's images go, and refuses outputs that would lose data. */
#ifndef CLI_DRIVER_PLAN_H
#define CLI_DRIVER_PLAN_H

#include "frames.h"
#include "job.h"
#include "originals.h"
#include "record.h"
#include "task.h"
#include "tools/ledger.h"

/* The folder of the last path that was resolved, which the next usually shares. */
typedef struct known_folder {
    char *given, *real; /* From malloc(). */
    bool is_new;        /* It holds nothing but what this run writes. */
    bool is_placed;     /* `is_inside` has been worked out. */
    bool is_inside;     /* It is an input folder, or lies below one. */
} known_folder;

typedef struct plan {
    const task *asked;
    cli_walk *walk;
    frames *frames;           /* With --frames: of the last input. */
    cli_spool set_aside;      /* With --frames: a cli_input for each companion of the inputs. */
    uint64_t set_aside_taken; /* The bytes of it that have been given as strays. */
    known_folder input_folder, output_folders[MAX_VARIANTS];
    cli_ledger created; /* The folders that did not exist when they were first named. */
    /* From each claim to its input, after a + if the file there is octodct's own or else a =. */
    cli_ledger claims;
    originals known;
    record *written;        /* NULL for a stream, and if nothing is written. */
    struct timespec start;  /* When the run began, by the clock that dates files. */
    bool is_archive_inside; /* The target is an archive in an input folder. */
} plan;

/* Creates the task's folders, or fails. */
void plan_start(plan *outline, const task *asked);

/* The number of jobs that plan_next() will give, or `most` if that is less. It lists the folders.
 */
uint64_t plan_count(const plan *outline, uint64_t most);

/* Returns the next job, or NULL. It is pending unless it is refused or skipped. */
job *plan_next(plan *outline);

/* After the last job, gives the next member of the input archives that travels with no image, or
 * returns false. There are some only if the target is an archive. The caller frees `path`. */
bool plan_next_stray(plan *outline, cli_input *stray);

/* Returns why an existing output must not be written, from malloc(), or NULL. */
char *plan_protect_inputs(plan *outline, const char *output, const struct stat *status);

/* Likewise for the archive that is the target, which may also be one of the user's originals. */
char *plan_protect_archive(plan *outline, const struct stat *status);

/* A hash of what a product is made of: its input's state and the options. It is 0 if that state is
 * unknown. The thread that has the job may call it. */
uint64_t plan_stamp(const plan *outline, const product *made);

void plan_close(plan *outline);

#endif
