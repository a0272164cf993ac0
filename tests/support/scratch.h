/* An empty folder for each test. It is also $XDG_CONFIG_HOME, so that no test reads or replaces the
 * user's tuning. */
#ifndef ODCT_TESTS_SCRATCH_H
#define ODCT_TESTS_SCRATCH_H

#include <limits.h>
#include <stddef.h>

typedef struct path {
    char text[PATH_MAX];
} path;

void scratch_open(void);

/* Removes the folder, and restores the variables that set_variable() changed. */
void scratch_close(void);

path scratch_path(const char *name);

/* Sets an environment variable, or with NULL removes it, until the test ends. */
void set_variable(const char *name, const char *value);

void write_file(const char *name, const void *data, size_t size);

/* From malloc(), and followed by a zero byte. */
char *read_file(const char *name, size_t *size);

#endif
