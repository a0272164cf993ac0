/* The last step for a block that a work-item has decoded into local memory: either out to global
 * memory for the two-pass IDCT, or through both passes of size 8 at once, in registers. */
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

/* Returns whether the block stayed in range. */
INLINE bool transform_block(local const local_block *block, local const uint8 *factors,
                            global uchar *samples, uint pitch)
{
    int halfway[64];
    uint terms_joined = 0, results_joined = 0;
#pragma unroll
    for (uint row = 0; row < 8; row++) {
        const uint8 terms = as_uint8(convert_int8(block_row(block, row))) * factors[row];
        const int8 out = as_int8(transform8(terms, 1 << 10)) >> 11;
        terms_joined |= join8((terms + ODCT_TERM_RANGE) | (as_uint8(out) + ODCT_TERM_RANGE));
        vstore8(out, row, halfway);
    }
#pragma unroll
    for (uint y = 0; y < 8; y++) {
        const int8 terms =
            (int8)(halfway[y], halfway[y + 8], halfway[y + 16], halfway[y + 24], halfway[y + 32],
                   halfway[y + 40], halfway[y + 48], halfway[y + 56]);
        const uint8 raised = transform8(as_uint8(terms), (ODCT_RESULT_RANGE << 18) + (1 << 17));
        results_joined |= join8(raised);
        const int8 out = CLAMP_TO_BYTE(int8, (as_int8(raised) >> 18) - (ODCT_RESULT_RANGE - 128));
        *(global uint2 *)(samples + y * pitch) = (uint2)(pack_bytes(out.lo), pack_bytes(out.hi));
    }
    return all_within(terms_joined, ODCT_TERM_RANGE) &&
           all_within(results_joined >> 18, ODCT_RESULT_RANGE);
}

/* The whole group must call it, and then meet at a barrier. */
INLINE void load_factors(local uint8 *factors, global const odct_plane *plane)
{
    if (get_local_id(0) < 8)
        factors[get_local_id(0)] = convert_uint8(vload8(get_local_id(0), plane->quantizer));
}

/* `number` counts the plane's blocks, and `x` and `y` give its place among them. */
INLINE void emit_block(global uchar *arena, global const odct_plane *plane,
                       local const local_block *block, local const uint8 *factors, uint number,
                       uint x, uint y)
{
    if (plane->fused) {
        const uint pitch = plane->pitch;
        if (!transform_block(block, factors, AT(uchar, plane->samples + 8 * (y * pitch + x)),
                             pitch))
            flag_out_of_range(arena, plane->flags);
        return;
    }
    global short8 *rows = AT(short8, plane->coefficients) + 8 * number;
#pragma unroll
    for (uint row = 0; row < 8; row++)
        rows[row] = block_row(block, row);
}
