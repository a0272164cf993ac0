/* Spreads a loop over threads. */
#ifndef ODCT_DIAGNOSTICS_PARALLEL_H
#define ODCT_DIAGNOSTICS_PARALLEL_H

#include <stddef.h>

/* Calls `step` for every index below `count`, on up to `threads` threads, and waits for them. */
void parallel_for(unsigned threads, size_t count, void (*step)(void *context, size_t index),
                  void *context);

#endif
