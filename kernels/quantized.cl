/* What the kernels share that write and read an odct_quantized. */
#include "kernels/coding.h"
#include "kernels/common.cl"

/* The first row of a block's tokens. The next is ODCT_SHELF_BLOCKS further. */
INLINE global uint2 *rows_of(global uchar *arena, odct_offset shelves, uint block)
{
    const uint place = block % ODCT_SHELF_BLOCKS;
    return AT(uint2, shelves + (block - place) * ODCT_TOKEN_BYTES) + place;
}

/* The group that `is_chosen` zeroes the counts of the symbols. */
INLINE void clear_counts(global uchar *arena, odct_quantized blocks, bool is_chosen)
{
#pragma unroll 1
    for (uint i = get_local_id(0); is_chosen && i < blocks.count_words; i += get_local_size(0))
        AT(uint, blocks.counts)[i] = 0;
}

/* One block of some consecutive MCUs. Work-items take those by component, so that neighbours have
 * about as many terms. */
typedef struct seat {
    uint component; /* It is past the last component if the work-item has no block. */
    uint mcu;       /* Counted from the first of the consecutive MCUs. */
    uint slot;      /* The block's place among those of its component in the MCU. */
} seat;
