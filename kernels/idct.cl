/* The two-pass IDCT over 8x8 blocks in global memory, to any size from 1 to 16. A work-group takes
 * a tile of blocks.
 *
 *   odct_import        a work-item per row transposes blocks that come from the host
 *   odct_idct_rows     a work-item per row dequantises and transforms it
 *   odct_idct_columns  a work-item per column transforms it, and writes a row of samples
 *
 * Each work-item writes only its own values. Sums are unsigned, so that input outside the exact
 * range wraps around instead of being undefined; such an image is flagged. */
#include "kernels/common.cl"
#include "kernels/planes.h"
#include "kernels/tables.h"

/* Values are in range if `value + range` is below twice the range, which is a power of two. So
 * these sums can be joined by OR and tested once. */
INLINE bool all_within(uint joined, uint range)
{
    return joined < 2 * range;
}

INLINE void flag_out_of_range(global uchar *arena, odct_offset flags)
{
    atomic_or(&AT(odct_flags, flags)->out_of_range, 1);
}

/* The end of the blocks of a tile. */
INLINE uint tile_end(odct_tile tile, global const odct_plane *plane)
{
    return min((tile.number + 1) * ODCT_BLOCK_TILE, plane->blocks);
}

/* Outputs `i` and `size - 1 - i` of the 1-D transform, rounded by `shift` bits. */
INLINE int2 transform_pair(int8 terms, uint size, uint i, uint shift)
{
    const uint8 parts =
        as_uint8(terms) * as_uint8(vload8(0, odct_idct_matrices[ODCT_IDCT_FIRST_ROW(size) + i]));
    const uint even = parts.s0 + parts.s2 + parts.s4 + parts.s6 + (1u << (shift - 1));
    const uint odd = parts.s1 + parts.s3 + parts.s5 + parts.s7;
    return as_int2((uint2)(even + odd, even - odd)) >> (int)shift;
}

/* The matrix of size 8, factorised as Loeffler, Ligtenberg and Moschytz do, with `bias` added to
 * each output. Nothing is rounded inside, so the result is exactly the matrix's. */
INLINE uint8 transform8(uint8 x, uint bias)
{
    const uint first = multiply_add(8192, x.s0, bias);
    const uint sum = multiply_add(8192, x.s4, first), difference = multiply_add(-8192, x.s4, first);
    const uint outer = multiply_add(10703, x.s2, multiply_add(4433, x.s6, sum));
    const uint inner = multiply_add(4433, x.s2, multiply_add(-10704, x.s6, difference));
    const uint4 even = (uint4)(outer, inner, 2 * difference - inner, 2 * sum - outer);

    const uint p = multiply_add(9633, x.s3 + x.s7, 6437 * (x.s1 + x.s5));
    const uint q = multiply_add(9633, x.s1 + x.s5, -6436 * (x.s3 + x.s7));
    const uint r = x.s1 + x.s7, s = x.s3 + x.s5;
    const uint4 odd = (uint4)(multiply_add(12299, x.s1, multiply_add(-7373, r, p)),
                              multiply_add(25172, x.s3, multiply_add(-20995, s, q)),
                              multiply_add(16819, x.s5, multiply_add(-20995, s, p)),
                              multiply_add(2446, x.s7, multiply_add(-7373, r, q)));
    return (uint8)(even + odd, (even - odd).wzyx);
}

/* All outputs of the 1-D transform, for sizes 4 and 8. Those of size 4 come twice. */
INLINE int8 transform_whole(int8 terms, uint size, uint shift)
{
    if (size == 8)
        return as_int8(transform8(as_uint8(terms), 1u << (shift - 1))) >> (int)shift;
    const int2 outer = transform_pair(terms, 4, 0, shift),
               inner = transform_pair(terms, 4, 1, shift);
    const int4 all = (int4)(outer.x, inner, outer.y);
    return (int8)(all, all);
}

INLINE uint join8(uint8 values)
{
    const uint4 half_joined = values.lo | values.hi;
    return half_joined.x | half_joined.y | half_joined.z | half_joined.w;
}

kernel void odct_import(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    global const short *source = AT(short, plane->source);
    global short8 *rows = AT(short8, plane->coefficients);
    const uint wide = plane->blocks_wide, stride = plane->source_count;
    const uint corner = plane->top * stride + plane->left, end = 8 * tile_end(tile, plane);
    for (uint row = 8 * tile.number * ODCT_BLOCK_TILE + get_local_id(0); row < end;
         row += get_local_size(0)) {
        const uint block = row / 8;
        global const short *in = source + 64 * (corner + block / wide * stride + block % wide);
        in += row % 8;
        rows[row] = (short8)(in[0], in[8], in[16], in[24], in[32], in[40], in[48], in[56]);
    }
}

/* Here and below, `whole` is a constant: the size if it is 4 or 8, whose rows are stored at once,
 * and otherwise 0. They return their values joined, for all_within(). */
INLINE uint pass_rows(global uchar *arena, global const odct_plane *plane, odct_tile tile,
                      uint whole)
{
    global const short8 *rows = AT(short8, plane->coefficients);
    global short *halfway = AT(short, plane->halfway);
    const uint size = whole ? whole : plane->size, end = 8 * tile_end(tile, plane);
    /* The group's size is a multiple of 8, so a work-item keeps to one row of the quantiser. */
    const int8 factors = convert_int8(vload8(get_local_id(0) % 8, plane->quantizer));

    uint joined = 0;
    uint row = 8 * tile.number * ODCT_BLOCK_TILE + get_local_id(0);
    const uint step = get_local_size(0);
    /* Loads run two turns ahead, to hide their latency. */
    short8 next = rows[min(row, end - 1)], after_next = rows[min(row + step, end - 1)];
    for (; row < end; row += step) {
        const int8 terms = convert_int8(next) * factors;
        next = after_next;
        after_next = rows[min(row + 2 * step, end - 1)];
        joined |= join8(as_uint8(terms) + ODCT_TERM_RANGE);
        global short *out = halfway + row * size;
        if (whole) {
            const int8 values = transform_whole(terms, size, ODCT_ROW_SHIFT(size));
            joined |= join8(as_uint8(values) + ODCT_TERM_RANGE);
            if (size == 8)
                *(global short8 *)out = convert_short8(values);
            else
                *(global short4 *)out = convert_short4(values.lo);
        }
        for (uint i = 0; !whole && 2 * i < size; i++) {
            const int2 pair = transform_pair(terms, size, i, ODCT_ROW_SHIFT(size));
            joined |= (pair.x + ODCT_TERM_RANGE) | (pair.y + ODCT_TERM_RANGE);
            out[i] = pair.x;
            out[size - 1 - i] = pair.y;
        }
    }
    return joined;
}

kernel void odct_idct_rows(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const uint joined = plane->size == 8   ? pass_rows(arena, plane, tile, 8)
                        : plane->size == 4 ? pass_rows(arena, plane, tile, 4)
                                           : pass_rows(arena, plane, tile, 0);
    if (!all_within(joined, ODCT_TERM_RANGE))
        flag_out_of_range(arena, plane->flags);
}

INLINE int8 load_column(global const short *halfway, uint column, uint size)
{
    global const short *in = halfway + 8 * size * (column / size) + column % size;
    return (int8)(in[0], in[size], in[2 * size], in[3 * size], in[4 * size], in[5 * size],
                  in[6 * size], in[7 * size]);
}

INLINE uint pass_columns(global uchar *arena, global const odct_plane *plane, odct_tile tile,
                         uint whole)
{
    global const short *halfway = AT(short, plane->halfway);
    global uchar *samples = AT(uchar, plane->samples);
    const uint size = whole ? whole : plane->size, wide = plane->blocks_wide, pitch = plane->pitch;
    const uint end = size * tile_end(tile, plane);
    const bool residuals = plane->residuals;

    uint joined = 0;
    uint column = size * tile.number * ODCT_BLOCK_TILE + get_local_id(0);
    int8 next = load_column(halfway, min(column, end - 1), size);
    for (; column < end; column += get_local_size(0)) {
        const uint block = column / size, y = column % size;
        const int8 terms = next;
        next = load_column(halfway, min(column + (uint)get_local_size(0), end - 1), size);
        global uchar *row = samples + (block / wide * size + y) * pitch;
        const uint left = block % wide * size, right = left + size - 1;
        if (whole) {
            const int8 values = transform_whole(terms, size, ODCT_COLUMN_SHIFT(size));
            const int8 bytes = CLAMP_TO_BYTE(int8, values + 128);
            joined |= join8(as_uint8(values) + ODCT_RESULT_RANGE);
            if (size == 8)
                *(global uint2 *)(row + left) = (uint2)(pack_bytes(bytes.lo), pack_bytes(bytes.hi));
            else
                *(global uint *)(row + left) = pack_bytes(bytes.lo);
        }
        for (uint i = 0; !whole && 2 * i < size; i++) {
            const int2 pair = transform_pair(terms, size, i, ODCT_COLUMN_SHIFT(size));
            joined |= (pair.x + ODCT_RESULT_RANGE) | (pair.y + ODCT_RESULT_RANGE);
            if (residuals) {
                ((global short *)row)[left + i] = clamp(pair.x, -256, 255);
                ((global short *)row)[right - i] = clamp(pair.y, -256, 255);
            } else {
                row[left + i] = clamp(pair.x + 128, 0, 255);
                row[right - i] = clamp(pair.y + 128, 0, 255);
            }
        }
    }
    return joined;
}

kernel void odct_idct_columns(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const uint size = plane->residuals ? 0 : plane->size;
    const uint joined = size == 8   ? pass_columns(arena, plane, tile, 8)
                        : size == 4 ? pass_columns(arena, plane, tile, 4)
                                    : pass_columns(arena, plane, tile, 0);
    if (!all_within(joined, ODCT_RESULT_RANGE))
        flag_out_of_range(arena, plane->flags);
}
