/* Copying the public structs that start with `struct_size`, whose callers may have been built with
 * a shorter or a longer layout than ours. */
#ifndef ODCT_UTIL_SIZED_H
#define ODCT_UTIL_SIZED_H

#include "octodct.h"

#include <stdbool.h>

/* Whether a caller's struct is there and has been initialised. */
bool odct_sized_valid(const void *theirs);

/* Fills `ours` from the caller's struct, or with zeros from NULL. Fields that the caller lacks
 * become zero. Fails if it is uninitialised, or sets a field that this version does not know. */
odct_status odct_sized_read(void *ours, size_t size, const void *theirs, const char *type,
                            odct_error *error);

/* Fills a valid caller's struct from `ours`, as far as both reach, and zeroes the rest of it. */
void odct_sized_write(void *theirs, const void *ours, size_t size);

#endif
