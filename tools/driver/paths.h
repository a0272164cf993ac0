/* Works out where paths lead. */
#ifndef CLI_DRIVER_PATHS_H
#define CLI_DRIVER_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* The length of a path up to and including its last slash, or 0. */
size_t folder_length(const char *path);

/* Whether two paths are the same up to their last slashes. */
bool have_same_folder(const char *a, const char *b);

/* As realpath(), but also for a folder that is yet to be made, or a link to one. The result is from
 * malloc(), and is "" for the root. */
char *resolve_folder(const char *folder);

#endif
