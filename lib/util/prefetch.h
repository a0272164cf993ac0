/* Asking for memory early. Per image, the host waits far longer for its caches than it computes. */
#ifndef ODCT_UTIL_PREFETCH_H
#define ODCT_UTIL_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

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

/* The same for what lies `distance` bytes after `base`, which need not be memory at all. */
static inline void odct_prefetch_beyond(const void *base, size_t distance, size_t size)
{
    odct_prefetch((const void *)((uintptr_t)base + distance), size); /* NOLINT(*-int-to-ptr) */
}

#endif
