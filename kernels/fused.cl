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

/* AMD's compiler would keep all 64 factors in registers from block to block, and then spill. */
INLINE uint8 factors_of_row(local const uint8 *factors, uint row)
{
#ifdef __AMDGCN__
    return ((volatile local const uint8 *)factors)[row];
#else
    return factors[row];
#endif
}

/* Dequantises and transforms a row. It joins the terms and the results to `joined`, raised as
 * all_within() wants them. The results there are not yet shifted. */
INLINE int8 transform_row(local const local_block *block, local const uint8 *factors, uint row,
                          uint2 *joined)
{
    const uint8 terms =
        as_uint8(convert_int8(block_row(block, row))) * factors_of_row(factors, row);
    const uint8 raised = transform8(terms, (ODCT_TERM_RANGE << 11) + (1 << 10));
    *joined |= (uint2)(join8(terms + ODCT_TERM_RANGE), join8(raised));
    return (as_int8(raised) >> 11) - ODCT_TERM_RANGE;
}

/* Returns whether the block stayed in range. */
INLINE bool transform_block(local const local_block *block, local const uint8 *factors,
                            global uchar *samples, uint pitch)
{
    /* With two rows to a register, half as many work-items again fit a compute unit. */
    uint halfway[4][8];
    uint2 joined = 0;
#pragma unroll
    for (uint pair = 0; pair < 4; pair++) {
        int upper[8], lower[8];
        vstore8(transform_row(block, factors, 2 * pair, &joined), 0, upper);
        vstore8(transform_row(block, factors, 2 * pair + 1, &joined), 0, lower);
#pragma unroll
        for (uint y = 0; y < 8; y++)
            halfway[pair][y] = pack_halves(upper[y], lower[y]);
    }
    uint results_joined = 0;
#pragma unroll
    for (uint y = 0; y < 8; y++) {
        const uint4 pairs = (uint4)(halfway[0][y], halfway[1][y], halfway[2][y], halfway[3][y]);
        int8 terms;
        terms.even = as_int4(pairs << 16) >> 16;
        terms.odd = as_int4(pairs) >> 16;
        const uint8 raised = transform8(as_uint8(terms), (ODCT_RESULT_RANGE << 18) + (1 << 17));
        results_joined |= join8(raised);
        const int8 out = (as_int8(raised) >> 18) - (ODCT_RESULT_RANGE - 128);
        *(global uint2 *)(samples + y * pitch) =
            (uint2)(pack_clamped(out.lo), pack_clamped(out.hi));
    }
    return all_within(joined.x | joined.y >> 11, ODCT_TERM_RANGE) &&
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
        const uint bytes = pack_clamped(out + 128);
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

/* Where a plane's samples go. Kernels read it before their loops, in which a load of it would have
 * to wait for others that are under way. */
typedef struct sample_grid {
    odct_offset samples, flags;
    uint pitch, size;
} sample_grid;

INLINE sample_grid grid_of(global const odct_plane *plane)
{
    return (sample_grid){plane->samples, plane->flags, plane->pitch, plane->size};
}

/* `x` and `y` give the block's place among those of the plane. */
INLINE void fuse_block(global uchar *arena, sample_grid grid, local const local_block *block,
                       local const uint8 *factors, uint x, uint y)
{
    const uint pitch = grid.pitch, size = grid.size;
    global uchar *samples = AT(uchar, grid.samples + size * (y * pitch + x));
    const bool is_in_range = size == 8   ? transform_block(block, factors, samples, pitch)
                             : size == 4 ? shrink_block(block, factors, samples, pitch, 4)
                             : size == 2 ? shrink_block(block, factors, samples, pitch, 2)
                                         : shrink_block(block, factors, samples, pitch, 1);
    if (!is_in_range)
        flag_out_of_range(arena, grid.flags);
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
