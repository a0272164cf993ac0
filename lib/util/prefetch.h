/* Asking for memory early. Per image, the host waits far longer for its caches than it computes. */
#ifndef ODCT_UTIL_PREFETCH_H
#define ODCT_UTIL_PREFETCH_H

#include <stddef.h>

/* Accepts NULL. */
static inline void odct_prefetch(const void *start, size_t size)
{
    if (!start || !size)
        return;
    for (size_t done = 0; done < size; done += 64)
        __builtin_prefetch((const char *)start + done);
    __builtin_prefetch((const char *)start + size - 1);
    /* GCC takes a function that only prefetches to have no effect, and drops the calls to it. */
    __asm__ volatile("");
}

#endif
