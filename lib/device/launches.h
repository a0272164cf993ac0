/* The launches of a chunk: which images share one, and in what order they are sent. */
#ifndef ODCT_DEVICE_LAUNCHES_H
#define ODCT_DEVICE_LAUNCHES_H

#include "device/chunk.h"

/* Once the device jobs have their places, gives each of their step lists its own. */
void odct_arrange_step_lists(odct_chunk *chunk);

/* Enqueues the chunk's next kernels. Returns whether they were its last. */
bool odct_launch_chunk(odct_chunk *chunk);

#endif
