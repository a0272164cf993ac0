/* The host's clock. */
#ifndef ODCT_UTIL_CLOCK_H
#define ODCT_UTIL_CLOCK_H

#include <time.h>

/* Seconds since some moment in the past. */
static inline double odct_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
