/* The two-pass IDCT over 8x8 blocks in global memory, to any size from 1 to 16. A work-group takes
 * a tile of blocks.
 *
 *   odct_import        a work-item per row transposes blocks that come from the host
 *   odct_idct_rows     a work-item per row dequantises and transforms it
 *   odct_idct_columns  a work-item per column transforms it, and writes a row of samples
 *
 * Each work-item writes only its own values. Sums are unsigned, so that input outside the exact
 * range wraps around instead of being undefined; such an image is flagged. */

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

INLINE uint join8(uint8 values)
{
    const uint4 half_joined = values.lo | values.hi;
    return half_joined.x | half_joined.y | half_joined.z | half_joined.w;
}

kernel void odct_import(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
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

kernel void odct_idct_rows(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    global const short8 *rows = AT(short8, plane->coefficients);
    global short *halfway = AT(short, plane->halfway);
    const uint size = plane->size, end = 8 * tile_end(tile, plane);
    /* The group's size is a multiple of 8, so a work-item keeps to one row of the quantiser. */
    const int8 factors = convert_int8(vload8(get_local_id(0) % 8, plane->quantizer));

    uint joined = 0;
    for (uint row = 8 * tile.number * ODCT_BLOCK_TILE + get_local_id(0); row < end;
         row += get_local_size(0)) {
        const int8 terms = convert_int8(rows[row]) * factors;
        joined |= join8(as_uint8(terms) + ODCT_TERM_RANGE);
        global short *out = halfway + row * size;
        for (uint i = 0; 2 * i < size; i++) {
            const int2 pair = transform_pair(terms, size, i, ODCT_ROW_SHIFT(size));
            joined |= (pair.x + ODCT_TERM_RANGE) | (pair.y + ODCT_TERM_RANGE);
            out[i] = pair.x;
            out[size - 1 - i] = pair.y;
        }
    }
    if (!all_within(joined, ODCT_TERM_RANGE))
        flag_out_of_range(arena, plane->flags);
}

kernel void odct_idct_columns(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    global const short *halfway = AT(short, plane->halfway);
    global uchar *samples = AT(uchar, plane->samples);
    const uint size = plane->size, wide = plane->blocks_wide, pitch = plane->pitch;
    const uint end = size * tile_end(tile, plane);
    const bool residuals = plane->residuals;

    uint joined = 0;
    for (uint column = size * tile.number * ODCT_BLOCK_TILE + get_local_id(0); column < end;
         column += get_local_size(0)) {
        const uint block = column / size, y = column % size;
        global const short *in = halfway + 8 * size * block + y;
        const int8 terms = (int8)(in[0], in[size], in[2 * size], in[3 * size], in[4 * size],
                                  in[5 * size], in[6 * size], in[7 * size]);
        global uchar *row = samples + (block / wide * size + y) * pitch;
        const uint left = block % wide * size, right = left + size - 1;
        for (uint i = 0; 2 * i < size; i++) {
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
    if (!all_within(joined, ODCT_RESULT_RANGE))
        flag_out_of_range(arena, plane->flags);
}
