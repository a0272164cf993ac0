/* The entries of a record of outputs: their text, and finding the one for a file. */
#ifndef CLI_DRIVER_ENTRIES_H
#define CLI_DRIVER_ENTRIES_H

#include <limits.h>
#include <stdio.h>

#include "record.h"
#include "tools/ledger.h"

/* Room for an entry. The name is a path, and the fields before it are numbers. */
enum { ENTRY_SIZE = PATH_MAX + 96 };

/* The entries of the log so far, in a form that can be searched. */
typedef struct entries {
    FILE *stream;
    cli_ledger by_key, by_name; /* Each leads to the text of the latest such entry. */
} entries;

/* Returns the size with the NUL byte, or 0 if the name is too long to be a path. */
size_t entry_format(char *text, const char *name, const struct stat *status, origin made);

/* As record_find(), for the file of this name. It reads on if the entries so far do not know it. */
record_match entries_find(entries *from, const char *name, const struct stat *status, origin *made);

/* Copies those entries in the stream's first `end` bytes that still hold for the files in `folder`.
 * Returns 0 or an errno value. */
int entries_copy_current(entries *from, const char *folder, off_t end, FILE *to);

void entries_close(entries *from);

#endif
