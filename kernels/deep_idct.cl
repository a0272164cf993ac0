/* The two-pass IDCT of 12-bit files, to any size from 1 to 16. A work-group takes a tile of blocks.
 *
 *   odct_deep_rows     a work-item per row dequantises and transforms it
 *   odct_deep_columns  a work-item per column transforms it, and writes a row of samples
 *
 * Like libjpeg-turbo it sums in 64 bits and keeps 32 between the passes, so it is exact for any
 * coefficients. At size 8 a block keeps the left halves of its rows before the right ones, so that
 * neighbouring work-items store side by side. */
#include "kernels/common.cl"
#include "kernels/planes.h"
#include "kernels/tables.h"

/* Outputs `i` and `size - 1 - i` of the 1-D transform, rounded by `shift` bits and cut to 32. */
INLINE int2 transform_widely(int8 terms, uint size, uint i, uint shift)
{
    const long8 parts = convert_long8(terms) *
                        convert_long8(vload8(0, odct_idct_matrices[ODCT_IDCT_FIRST_ROW(size) + i]));
    const long even = parts.s0 + parts.s2 + parts.s4 + parts.s6 + (1 << (shift - 1));
    const long odd = parts.s1 + parts.s3 + parts.s5 + parts.s7;
    return as_int2((uint2)((uint)((even + odd) >> shift), (uint)((even - odd) >> shift)));
}

/* All outputs, for size 8. */
INLINE int8 transform_eight(int8 terms, uint shift)
{
    const int2 a = transform_widely(terms, 8, 0, shift), b = transform_widely(terms, 8, 1, shift);
    const int2 c = transform_widely(terms, 8, 2, shift), d = transform_widely(terms, 8, 3, shift);
    return (int8)(a.x, b.x, c.x, d.x, d.y, c.y, b.y, a.y);
}

/* The first pass keeps one bit of fraction less than for 8-bit samples. */
#define DEEP_ROW_SHIFT(size) (ODCT_ROW_SHIFT(size) + 1)
#define DEEP_COLUMN_SHIFT(size) (ODCT_COLUMN_SHIFT(size) - 1)

/* libjpeg-turbo looks the low 14 bits of a result up in a table. */
#define DEEP_SAMPLES(type, results)                                                                \
    CLAMP_UP_TO(type, ((((results)&16383) ^ 8192) - 8192) + 2048, 4095)

kernel void odct_deep_rows(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    global const short8 *rows = AT(short8, plane->coefficients);
    global int *halfway = AT(int, plane->halfway);
    const uint first = tile.number * ODCT_BLOCK_TILE, size = plane->size, step = get_local_size(0);
    const uint end = 8 * min(first + ODCT_BLOCK_TILE, plane->blocks);
    /* The group's size is a multiple of 8, so a work-item keeps to one row of the quantiser. */
    const int8 factors = convert_int8(vload8(get_local_id(0) % 8, plane->quantizer));

    uint row = 8 * first + get_local_id(0);
    short8 next = rows[min(row, end - 1)]; /* Loads run a turn ahead, to hide their latency. */
    for (; row < end; row += step) {
        const int8 terms = convert_int8(next) * factors;
        next = rows[min(row + step, end - 1)];
        global int *out = halfway + row * size;
        if (size == 8) {
            const int8 values = transform_eight(terms, DEEP_ROW_SHIFT(8));
            global int4 *halves = (global int4 *)halfway + (row + row / 8 * 8);
            halves[0] = values.lo;
            halves[8] = values.hi;
        }
        for (uint i = 0; size != 8 && 2 * i < size; i++) {
            const int2 pair = transform_widely(terms, size, i, DEEP_ROW_SHIFT(size));
            out[i] = pair.x;
            out[size - 1 - i] = pair.y;
        }
    }
}

INLINE int8 load_deep_column(global const int *halfway, uint column, uint size)
{
    const uint step = size == 8 ? 4 : size;
    global const int *in = halfway + 8 * step * (column / step) + column % step;
    return (int8)(in[0], in[step], in[2 * step], in[3 * step], in[4 * step], in[5 * step],
                  in[6 * step], in[7 * step]);
}

/* `is_eight` is a constant: whether that is the size. */
INLINE void pass_deep_columns(global uchar *arena, global const odct_plane *plane, uint first,
                              bool is_eight)
{
    global const int *halfway = AT(int, plane->halfway);
    const odct_offset samples = plane->samples;
    const uint size = is_eight ? 8 : plane->size, wide = plane->blocks_wide, pitch = plane->pitch;
    const uint end = size * min(first + ODCT_BLOCK_TILE, plane->blocks), step = get_local_size(0);

    uint column = size * first + get_local_id(0);
    int8 next = load_deep_column(halfway, min(column, end - 1), size);
    for (; column < end; column += step) {
        const int8 terms = next;
        next = load_deep_column(halfway, min(column + step, end - 1), size);
        const uint block = column / size, y = block / wide * size + column % size;
        global ushort *out = SAMPLE_AT(samples + y * pitch, block % wide * size);
        if (is_eight) {
            const int8 results = transform_eight(terms, DEEP_COLUMN_SHIFT(8));
            *(global ushort8 *)out = convert_ushort8(DEEP_SAMPLES(int8, results));
        }
        for (uint i = 0; !is_eight && 2 * i < size; i++) {
            const int2 results = transform_widely(terms, size, i, DEEP_COLUMN_SHIFT(size));
            const int2 pair = DEEP_SAMPLES(int2, results);
            out[i] = pair.x;
            out[size - 1 - i] = pair.y;
        }
    }
}

kernel void odct_deep_columns(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    if (plane->size == 8)
        pass_deep_columns(arena, plane, tile.number * ODCT_BLOCK_TILE, true);
    else
        pass_deep_columns(arena, plane, tile.number * ODCT_BLOCK_TILE, false);
}
