/* The inputs as the target. Each file is replaced once, however many names the inputs give it. */
#ifndef CLI_DRIVER_IN_PLACE_H
#define CLI_DRIVER_IN_PLACE_H

#include <pthread.h>

#include "job.h"
#include "tools/ledger.h"

typedef struct in_place {
    pthread_mutex_t lock;
    /* From the key of each old and new file to its first path, after a + if it is old and has been
     * replaced, and otherwise a =. */
    cli_ledger files;
    uint64_t links_left; /* The other names of replaced files that still lead to the old ones. */
} in_place;
#define IN_PLACE_INIT ((in_place){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Notes the state of a job's file before it is read. It skips the job if the file has been met
 * before, and fails it if the input is no file. */
void in_place_check(in_place *book, job *next);

/* Writes the new file beside the old one, or fails the job and returns false. */
bool in_place_write(job *done, const odct_result *result);

/* Puts any new file in its place, or fails the job. For a job that has been skipped, all earlier
 * ones must have come this far. */
void in_place_finish(in_place *book, job *done);

/* Says how many hard links have been left behind, if any. */
void in_place_close(in_place *book);

#endif
