/* Finding blocks in an odct_quantized. */
#include "kernels/coding.h"
#include "kernels/common.cl"

/* The first row of a block's tokens. The next is ODCT_SHELF_BLOCKS further. */
INLINE global uint2 *rows_of(global uchar *arena, odct_offset shelves, uint block)
{
    const uint place = block % ODCT_SHELF_BLOCKS;
    return AT(uint2, shelves + (block - place) * ODCT_TOKEN_BYTES) + place;
}

/* One block of some consecutive MCUs. */
typedef struct seat {
    uint component; /* Past the last for a work-item that has no block. */
    uint mcu;       /* Counted from the first of them. */
    uint slot;      /* Among its component's blocks in the MCU. */
} seat;

/* Work-items take the blocks by component, so that neighbours have about as many terms. The first
 * component has 2^`shift` in each of the `mcus`. */
INLINE seat my_seat(uint mcus, uint shift)
{
    const uint item = get_local_id(0), later = item - (mcus << shift);
    if (item < mcus << shift)
        return (seat){0, item >> shift, item & ((1 << shift) - 1)};
    const uint skipped = (later >= mcus) + (later >= 2 * mcus) + (later >= 3 * mcus);
    return (seat){1 + skipped, later - skipped * mcus, 0};
}

/* Its number among the blocks of `mcus` MCUs, of which it is in number `mcu`. */
INLINE uint block_number(seat at, uint mcu, uint mcus, uint shift)
{
    return at.component ? (mcus << shift) + (at.component - 1) * mcus + mcu
                        : (mcu << shift) + at.slot;
}
