/* Replacing an input by a complete new file that is like it in all but its contents. */
#ifndef CLI_DRIVER_REPLACE_H
#define CLI_DRIVER_REPLACE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "draft.h"

typedef struct replacement {
    char *path;       /* From malloc(): a name of the file that is no symbolic link. */
    struct stat old;  /* The file's status before it was read. */
    struct stat made; /* The new file's status, once it is written. */
    draft file;
} replacement;

/* The functions below return NULL, or from malloc() why the file stays as it is. */

/* Writes the new file beside the old one, and has the system start to store it. Call
 * replacement_finish() once all files of a batch have come this far. */
char *replacement_write(replacement *next, const void *bytes, size_t size);

/* Waits until the new file is on the disk, and puts it in the place of the old one. */
char *replacement_finish(replacement *next);

/* For a further hard link to a file: makes it one to what has replaced that file at `first`. */
char *replacement_link(const replacement *next, const char *first);

#endif
