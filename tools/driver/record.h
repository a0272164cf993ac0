/* The hidden file in an output folder that says which files octodct wrote there, and from what.
 * docs/formats.md describes its format. */
#ifndef CLI_DRIVER_RECORD_H
#define CLI_DRIVER_RECORD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct record record;

/* How an output was made. */
typedef struct origin {
    uint64_t stamp;   /* A hash of the input's state and of the options, or 0 if unknown. */
    bool had_warning; /* The input was damaged. */
} origin;

typedef enum record_match {
    RECORD_UNKNOWN,  /* Nothing links the file to octodct. */
    RECORD_EDITED,   /* octodct wrote a file of this name, which has been changed since. */
    RECORD_SHORTER,  /* The same, and it is now shorter. */
    RECORD_UNCHANGED /* The file is as octodct wrote it. */
} record_match;

/* Prepares to use the record of `folder`, which ends in a slash or is "". No file is touched until
 * it is needed. Unless `may_create` is set, only a record that exists is added to. */
record *record_open(const char *folder, bool may_create);

/* In the functions below, `path` starts with that folder. */

/* Looks up the file with this status, and fills in `made` unless it is unknown. One thread at a
 * time may call it. */
record_match record_find(record *book, const char *path, const struct stat *status, origin *made);

/* Adds the closed file `temporary` that is about to be renamed to `path`. In that order, a killed
 * run leaves no output out. The first failure is reported, and stops nothing. Any thread may call
 * it. */
void record_add(record *book, const char *path, const char *temporary, origin made);

/* Accepts NULL. */
void record_close(record *book);

static inline bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

#endif
