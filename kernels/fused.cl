/* The last step for a block that a work-item has decoded into local memory: either out to global
 * memory for the two-pass IDCT, or through both passes of size 8, 4, 2 or 1 at once, in
 * registers. */
#include "kernels/idct.cl"

/* In zigzag order. The spare terms take stores past the end, and spread the blocks over the banks
 * of local memory. */
typedef struct __attribute__((aligned(4))) local_block {
    short term[ODCT_LOCAL_BLOCK_TERMS];
} local_block;

INLINE void clear_block(local local_block *block)
{
#pragma unroll
    for (uint k = 0; k < 64; k++)
        block->term[k] = 0;
}

/* Row `row` of the transposed block. */
INLINE short8 block_row(local const local_block *block, uint row)
{
    constant uchar *place = odct_zigzag + row;
    local const short *term = block->term;
    return (short8)(term[place[0]], term[place[8]], term[place[16]], term[place[24]],
                    term[place[32]], term[place[40]], term[place[48]], term[place[56]]);
}

/* transform8() of values that are all ODCT_TERM_RANGE too high. The range check wants them so. */
INLINE uint8 transform_raised(uint8 raised, uint bias)
{
    return transform8(raised, 0) + (bias - transform8(ODCT_TERM_RANGE, 0));
}

/* AMD's compiler would keep all 64 factors in registers from block to block, and then spill. */
INLINE uint8 factors_of_row(local const uint8 *factors, uint row)
{
#ifdef __AMDGCN__
    return ((volatile local const uint8 *)factors)[row];
#else
    return factors[row];
#endif
}

/* Returns whether the block stayed in range. */
INLINE bool transform_block(local const local_block *block, local const uint8 *factors,
                            global uchar *samples, uint pitch)
{
    uint halfway[64];
    uint terms_joined = 0, results_joined = 0;
#pragma unroll
    for (uint row = 0; row < 8; row++) {
        const uint8 terms =
            as_uint8(convert_int8(block_row(block, row))) * factors_of_row(factors, row) +
            ODCT_TERM_RANGE;
        const uint8 out =
            as_uint8(as_int8(transform_raised(terms, (ODCT_TERM_RANGE << 11) + (1 << 10))) >> 11);
        terms_joined |= join8(terms | out);
        vstore8(out, row, halfway);
    }
#pragma unroll
    for (uint y = 0; y < 8; y++) {
        const uint8 terms =
            (uint8)(halfway[y], halfway[y + 8], halfway[y + 16], halfway[y + 24], halfway[y + 32],
                    halfway[y + 40], halfway[y + 48], halfway[y + 56]);
        const uint8 raised = transform_raised(terms, (ODCT_RESULT_RANGE << 18) + (1 << 17));
        results_joined |= join8(raised);
        const int8 out = CLAMP_TO_BYTE(int8, (as_int8(raised) >> 18) - (ODCT_RESULT_RANGE - 128));
        *(global uint2 *)(samples + y * pitch) = (uint2)(pack_bytes(out.lo), pack_bytes(out.hi));
    }
    return all_within(terms_joined, ODCT_TERM_RANGE) &&
           all_within(results_joined >> 18, ODCT_RESULT_RANGE);
}

/* All outputs of the 1-D transform of size 4, 2 or 1, repeated to make four. */
INLINE int4 transform_to_few(int8 terms, uint size, uint shift)
{
    return size == 4 ? transform_whole(terms, 4, shift).lo
                     : transform_pair(terms, size, 0, shift).xyxy;
}

INLINE uint join4(int4 values, uint range)
{
    const uint4 raised = as_uint4(values) + range;
    return raised.x | raised.y | raised.z | raised.w;
}

/* Like transform_block(), for a `size` of 4, 2 or 1, which is a constant. */
INLINE bool shrink_block(local const local_block *block, local const uint8 *factors,
                         global uchar *samples, uint pitch, uint size)
{
    int halfway[32];
    uint terms_joined = 0, results_joined = 0;
#pragma unroll
    for (uint row = 0; row < 8; row++) {
        const int8 terms =
            convert_int8(block_row(block, row)) * as_int8(factors_of_row(factors, row));
        const int4 out = transform_to_few(terms, size, ODCT_ROW_SHIFT(size));
        terms_joined |= join8(as_uint8(terms) + ODCT_TERM_RANGE) | join4(out, ODCT_TERM_RANGE);
        vstore4(out, row, halfway);
    }
#pragma unroll
    for (uint y = 0; y < size; y++) {
        const int8 terms =
            (int8)(halfway[y], halfway[y + 4], halfway[y + 8], halfway[y + 12], halfway[y + 16],
                   halfway[y + 20], halfway[y + 24], halfway[y + 28]);
        const int4 out = transform_to_few(terms, size, ODCT_COLUMN_SHIFT(size));
        results_joined |= join4(out, ODCT_RESULT_RANGE);
        const uint bytes = pack_bytes(CLAMP_TO_BYTE(int4, out + 128));
        if (size == 4)
            *(global uint *)(samples + y * pitch) = bytes;
        else if (size == 2)
            *(global ushort *)(samples + y * pitch) = bytes;
        else
            *samples = bytes;
    }
    return all_within(terms_joined, ODCT_TERM_RANGE) &&
           all_within(results_joined, ODCT_RESULT_RANGE);
}

/* The whole group must call it, and then meet at a barrier. */
INLINE void load_factors(local uint8 *factors, global const odct_plane *plane)
{
    if (get_local_id(0) < 8)
        factors[get_local_id(0)] = convert_uint8(vload8(get_local_id(0), plane->quantizer));
}

/* `x` and `y` give the block's place among those of the plane. */
INLINE void fuse_block(global uchar *arena, global const odct_plane *plane,
                       local const local_block *block, local const uint8 *factors, uint x, uint y)
{
    const uint pitch = plane->pitch, size = plane->size;
    global uchar *samples = AT(uchar, plane->samples + size * (y * pitch + x));
    const bool is_in_range = size == 8   ? transform_block(block, factors, samples, pitch)
                             : size == 4 ? shrink_block(block, factors, samples, pitch, 4)
                             : size == 2 ? shrink_block(block, factors, samples, pitch, 2)
                                         : shrink_block(block, factors, samples, pitch, 1);
    if (!is_in_range)
        flag_out_of_range(arena, plane->flags);
}

/* Stores the group's blocks, which are those from `first` to below `end`, a work-item per row: so
 * neighbours store together. The whole group must call it. */
INLINE void store_blocks(global uchar *arena, global const odct_plane *plane,
                         local const local_block *blocks, uint first, uint end)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    global short8 *rows = AT(short8, plane->coefficients) + 8 * first;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint row = item; row < 8 * min(end - first, items); row += items)
        rows[row] = block_row(blocks + row / 8, item % 8);
    barrier(CLK_LOCAL_MEM_FENCE);
}
