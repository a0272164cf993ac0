/* A tar archive as the target. It also takes the members of input archives that are no images. */
#ifndef CLI_DRIVER_ARCHIVE_H
#define CLI_DRIVER_ARCHIVE_H

#include "plan.h"
#include "report.h"

/* One thread at a time may use it. */
typedef struct new_archive new_archive;

/* Starts the task's archive under a hidden name, or fails. `path` is where its links lead, and
 * must outlast it. */
new_archive *archive_start(plan *outline, const char *path);

/* Adds an image and the other members of its sample. Returns 0, or an errno value after which the
 * archive cannot be finished. If the sample cannot be added whole, it adds nothing, fails the job
 * and returns ECANCELED. */
int archive_add_sample(new_archive *out, const product *made, const void *bytes, size_t size);

/* Adds the members that belong to no image, reports those that cannot be added, and frees the
 * archive. It gets its name only if the run is complete, and replaces an earlier archive only if
 * nothing has failed. Returns whether it has, and otherwise says why. */
bool archive_finish(new_archive *out, bool is_complete, report *tally);

#endif
