/* What -o names, and writing images to it. */
#ifndef CLI_DRIVER_TARGET_H
#define CLI_DRIVER_TARGET_H

#include "archive.h"
#include "draft.h"
#include "queue.h"

typedef struct target {
    const task *asked;
    plan *outline;
    char *resolved;       /* Where the links to a file or an archive lead, or NULL if it is new. */
    FILE *stream;         /* For TARGET_STREAM. */
    new_archive *archive; /* For TARGET_ARCHIVE. */
} target;

/* Works out what `path` is, and fails if it cannot take the inputs. */
target_kind target_classify(const char *path, const cli_settings *settings, bool needs_folder);

/* Opens the task's stream or archive, or fails. */
void target_open(target *out, const task *asked, plan *outline);

/* Writes one product, or fails its job. Returns false if so, or if the run has been stopped. */
bool target_write(target *out, queue *line, product *made, const odct_result *result);

/* Finishes the target, or says why it cannot and returns false. See archive_finish(). */
bool target_close(target *out, bool is_complete, report *tally);

#endif
