/* Decides where each input's image goes, and refuses outputs that would lose data. */
#ifndef CLI_DECODE_PLAN_H
#define CLI_DECODE_PLAN_H

#include "formats.h"
#include "ledger.h"
#include "tools/options.h"

typedef enum target_kind {
    TARGET_FILE,
    TARGET_FOLDER,
    TARGET_STREAM /* Standard output, a pipe or a device: it takes all images, in order. */
} target_kind;

typedef struct plan {
    const cli_settings *settings;
    const file_format *format;
    bool skip_existing;
    target_kind kind;
    const char *target; /* As the user gave it. */
    char *resolved;     /* TARGET_FILE: where its symbolic links lead, or NULL if it is new. */
    FILE *stream;       /* TARGET_STREAM. */

    cli_walk *walk;
    ledger *outputs; /* From each output in the folder to its input. */
    ledger *inputs;  /* From device and inode to the input. Made when an output first exists. */
    int inputs_error;
} plan;

/* Works out what `target` is, and fails if it cannot take these inputs. Nothing is created yet.
 * `format` may be NULL, for the one that the name implies. */
plan plan_prepare(const cli_settings *settings, const char *target, const file_format *format,
                  bool skip_existing);

/* Opens the stream or creates the folder, or fails. */
void plan_start(plan *outline);

/* The number of jobs that plan_next() will give. It lists every folder. */
uint64_t plan_count(const plan *outline);

/* Returns the next job, from malloc(), or NULL. It is pending unless it is refused or skipped. */
job *plan_next(plan *outline);

void plan_close(plan *outline);

#endif
