/* Decides where each input's images go, and refuses outputs that would lose data. */
#ifndef CLI_DRIVER_PLAN_H
#define CLI_DRIVER_PLAN_H

#include "frames.h"
#include "job.h"
#include "task.h"
#include "tools/ledger.h"

/* The folder of the last path that was resolved, which the next usually shares. */
typedef struct known_folder {
    char *given, *real; /* From malloc(). */
    bool is_new;        /* It holds nothing but what this run writes. */
} known_folder;

typedef struct plan {
    const task *asked;
    cli_walk *walk;
    frames *frames; /* With --frames: of the last input. */
    known_folder input_folder, output_folders[MAX_VARIANTS];
    cli_ledger created; /* The folders that did not exist when they were first named. */
    cli_ledger claims; /* From each claim to its input, after a + if the file is new or else a =. */
    cli_ledger inputs; /* From identity to input. Filled when an output first exists. */
    bool knows_inputs;
} plan;

/* Creates the task's folders, or fails. */
void plan_start(plan *outline, const task *asked);

/* The number of jobs that plan_next() will give, or `most` if that is less. It lists the folders.
 */
uint64_t plan_count(const plan *outline, uint64_t most);

/* Returns the next job, or NULL. It is pending unless it is refused or skipped. */
job *plan_next(plan *outline);

/* Returns why an existing output must not be written, from malloc(), or NULL. */
char *plan_protect_inputs(plan *outline, const char *output, const struct stat *status);

void plan_close(plan *outline);

#endif
