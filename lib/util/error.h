/* Reporting a failure to the caller. */
#ifndef ODCT_UTIL_ERROR_H
#define ODCT_UTIL_ERROR_H

#include "octodct.h"

/* Writes the message, if `error` is not NULL. */
void odct_say(odct_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes the message and evaluates to `status`: `return ODCT_FAIL(error, status, "...")`. */
#define ODCT_FAIL(error, status, ...) (odct_say(error, __VA_ARGS__), (status))

#define ODCT_NO_MEMORY(error) ODCT_FAIL(error, ODCT_ERR_MEMORY, "out of host memory")

#endif
