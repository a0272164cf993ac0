/* The descriptors of what is made of a component's blocks. */
#ifndef ODCT_KERNELS_PLANES_H
#define ODCT_KERNELS_PLANES_H

#include "kernels/arena.h"

enum { ODCT_BLOCK_SIZE = 128 };       /* Bytes of coefficients. */
enum { ODCT_BLOCK_TILE = 512 };       /* Blocks in a tile. */
enum { ODCT_LOCAL_BLOCK_TERMS = 66 }; /* A block takes this many int16_t of local memory. */

/* The blocks of one component that the output needs.
 *
 * libjpeg-turbo transforms columns first, and the order changes the rounding. So blocks and
 * quantisers are kept transposed: our row pass is its column pass. */
typedef struct odct_plane {
    uint16_t quantizer[64];
    odct_offset flags;
    uint32_t component;
    uint32_t left, top, blocks_wide, blocks;
    /* odct_membership[source_count], or libjpeg-turbo's blocks, `source_count` to a row. */
    odct_offset source;
    uint32_t source_count;
    uint32_t fused; /* Blocks go straight to `samples`, without `coefficients` or `halfway`. */
    odct_offset coefficients; /* int16_t[blocks][8][8] */
    odct_offset halfway;      /* int16_t[blocks][8][size], between the passes; deep: int32_t. */
    odct_offset samples;      /* The blocks side by side. Aligned to a size of 2, 4 or 8. */
    uint32_t pitch;
    uint32_t size;      /* Each block becomes `size` by `size` samples. */
    uint32_t residuals; /* Write int16_t without level shift. */
    uint32_t unused;    /* Keeps `quantizer` aligned to 16 bytes in an array. */
} odct_plane;

/* The `coefficients` of a plane, as seen by an output that turns them and has no IDCT. */
typedef struct odct_turned_blocks {
    odct_offset flags;
    odct_offset corner;      /* The block at the output's top left. */
    uint32_t x_step, y_step; /* In bytes, modulo 2^32. */
    uint32_t blocks_wide, blocks_high;
    uint32_t transposes, flips_x, flips_y; /* The flips follow the transposition. */
} odct_turned_blocks;

/* Describes how turned blocks are written out in libjpeg-turbo's layout, one after another. */
typedef struct odct_exporting {
    int64_t to;
    uint32_t external; /* `to` counts from the start of the application's buffer. */
    odct_turned_blocks from;
} odct_exporting;

#endif
