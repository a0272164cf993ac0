/* Running the IDCT alone, on the caller's own blocks. */
#ifndef ODCT_SCHED_TRANSFORM_H
#define ODCT_SCHED_TRANSFORM_H

#include "sched/decoder.h"

/* Transforms `count` blocks, which `blocks->plane.blocks` need not count, and waits for them. The
 * blocks and the values are both in host memory or both in buffers. Returns as odct_idct(). */
odct_status odct_transform(odct_decoder *decoder, const odct_blocks *blocks, size_t count,
                           odct_place values, odct_error *error);

#endif
