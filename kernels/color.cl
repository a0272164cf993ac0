/* Upsampling and colour conversion. A work-group takes a tile, a few rows at a time. A work-item
 * makes eight pixels in local memory, and then those of a row store it together, in aligned
 * 16-byte words whatever the alignment of the row.
 *
 * Loads are aligned, and may take in up to 16 samples beside those that are needed. */
#include "kernels/surface.cl"

#define ROW_ITEMS (ODCT_COLOR_TILE_WIDTH / 8)
#define ROW_WORDS (ODCT_COLOR_TILE_WIDTH + 2)

INLINE int8 load_samples(global uchar *arena, odct_offset at)
{
    const uint2 words = *AT(uint2, at);
    return (int8)(unpack_bytes(words.x), unpack_bytes(words.y));
}

/* Four samples from `x` on, and in s4 and s5 their neighbours to the left and right. */
INLINE int8 load_with_neighbours(global uchar *arena, odct_offset row, uint x)
{
    global const uchar *at = AT(uchar, row + x);
    return (int8)(unpack_bytes(*(global const uint *)at), at[x ? -1 : 0], at[4], 0, 0);
}

/* Doubles four samples along the row: each output is three parts its sample and one part the
 * nearer neighbour, which at the plane's edge is the sample itself. */
INLINE int8 widen(int8 in, uint x, uint width, int even_bias, int odd_bias, int shift)
{
    const int4 at_edge = (int4)(1, 2, 3, 4) + (int)x >= (int)width;
    const int4 even = (3 * in.lo + in.s4012 + even_bias) >> shift;
    const int4 odd = (3 * in.lo + select(in.s1235, in.lo, at_edge) + odd_bias) >> shift;
    return (int8)(even.x, odd.x, even.y, odd.y, even.z, odd.z, even.w, odd.w);
}

/* A component's values for the eight pixels from (x, y) on. */
INLINE int8 upsample8(global uchar *arena, odct_samples from, uint method, uint x, uint y)
{
    if (method == ODCT_COPY)
        return load_samples(arena, from.origin + y * from.pitch + x);
    if (method == ODCT_FANCY_H2V1) {
        const int8 in = load_with_neighbours(arena, from.origin + y * from.pitch, x / 2);
        return widen(in, x / 2, from.width, 1, 2, 2);
    }
    if (method == ODCT_REPLICATE) {
        const odct_offset row = from.origin + y / from.y_ratio * from.pitch;
        int values[8];
#pragma unroll
        for (uint i = 0; i < 8; i++)
            values[i] = *AT(uchar, row + (x + i) / from.x_ratio);
        return vload8(0, values);
    }
    const uint far_y = clamp((int)(y / 2) + (y & 1 ? 1 : -1), 0, (int)from.height - 1);
    const odct_offset near_row = from.origin + y / 2 * from.pitch;
    const odct_offset far_row = from.origin + far_y * from.pitch;
    if (method == ODCT_FANCY_H1V2) {
        const int8 sum = 3 * load_samples(arena, near_row + x) + load_samples(arena, far_row + x);
        return (sum + 1 + (int)(y & 1)) >> 2;
    }
    const int8 sum = 3 * load_with_neighbours(arena, near_row, x / 2) +
                     load_with_neighbours(arena, far_row, x / 2);
    return widen(sum, x / 2, from.width, 8, 7, 4);
}

/* The same for full-size luma and two chroma components. With `method` a constant there is no
 * branch between their loads, so all of them wait for memory at once. */
INLINE void upsample_usual(global uchar *arena, global const odct_samples *from, uint method,
                           uint x, uint y, int8 *a, int8 *b, int8 *c)
{
    *a = upsample8(arena, from[0], ODCT_COPY, x, y);
    *b = upsample8(arena, from[1], method, x, y);
    *c = upsample8(arena, from[2], method, x, y);
}

/* Eight pixels, each with its first channel in the lowest byte. */
INLINE uint8 make_pixels(global uchar *arena, global const odct_coloring *job, uint x, uint y)
{
    global const odct_samples *from = job->from;
    const uint steps = job->conversion, components = job->components, usual = job->usual_chroma;
    int8 a, b, c, black = 255;
    if (usual == ODCT_FANCY_H2V2) {
        upsample_usual(arena, from, ODCT_FANCY_H2V2, x, y, &a, &b, &c);
    } else if (usual == ODCT_FANCY_H2V1) {
        upsample_usual(arena, from, ODCT_FANCY_H2V1, x, y, &a, &b, &c);
    } else if (usual == ODCT_COPY) {
        upsample_usual(arena, from, ODCT_COPY, x, y, &a, &b, &c);
    } else {
        a = b = c = upsample8(arena, from[0], from[0].upsampling, x, y);
        if (components > 1) {
            b = upsample8(arena, from[1], from[1].upsampling, x, y);
            c = upsample8(arena, from[2], from[2].upsampling, x, y);
        }
    }
    if (steps & ODCT_YCC_TO_RGB) {
        const int8 luma = (a << 16) + 32768, cb = b - 128, cr = c - 128;
        a = CLAMP_TO_BYTE(int8, (luma + 91881 * cr) >> 16);
        b = CLAMP_TO_BYTE(int8, (luma - 22554 * cb - 46802 * cr) >> 16);
        c = CLAMP_TO_BYTE(int8, (luma + 116130 * cb) >> 16);
    }
    if (components == 4) {
        black = upsample8(arena, from[3], from[3].upsampling, x, y);
        if (steps & ODCT_INVERT) {
            a = 255 - a;
            b = 255 - b;
            c = 255 - c;
        }
        if (steps & ODCT_CMYK_TO_RGB) {
            a = (a * black + 127) / 255;
            b = (b * black + 127) / 255;
            c = (c * black + 127) / 255;
            black = 255;
        }
    }
    if (steps & ODCT_RGB_TO_GRAY)
        a = (19595 * a + 38470 * b + 7471 * c + 32768) >> 16;
    if (steps & ODCT_SWAP_RED_BLUE)
        return as_uint8(c | b << 8 | a << 16 | black << 24);
    return as_uint8(a | b << 8 | c << 16 | black << 24);
}

/* Writes eight pixels to local memory with no gaps. */
INLINE void stage_pixels(local uint *to, uint8 pixels, uint channels)
{
    if (channels == 4) {
        vstore8(pixels, 0, to);
    } else if (channels == 3) {
        vstore3(pack_triples(pixels.lo), 0, to);
        vstore3(pack_triples(pixels.hi), 1, to);
    } else {
        const int8 gray = as_int8(pixels & 255);
        vstore2((uint2)(pack_bytes(gray.lo), pack_bytes(gray.hi)), 0, to);
    }
}

/* Copies `count` bytes from byte `first` of `staged`. The work-items of a row share the work. */
INLINE void store_packed(global uchar *to, local const uint *staged, uint first, uint count,
                         uint lane)
{
    local const uchar *bytes = (local const uchar *)staged + first;
    const uint head = min((uint)(-(size_t)to % 16), count), tail = count - (count - head) % 16;
    if (lane < head)
        to[lane] = bytes[lane];
    if (tail + lane < count)
        to[tail + lane] = bytes[tail + lane];
    const uint shift = (first + head) % 4 * 8;
    for (uint at = head + 16 * lane; at < tail; at += 16 * ROW_ITEMS) {
        local const uint *in = staged + (first + at) / 4;
        const uint4 low = vload4(0, in), high = (uint4)(low.yzw, in[4]);
        *(global uint4 *)(to + at) = convert_uint4(upsample(high, low) >> shift);
    }
}

/* The same for `count` pixels of a flipped or planar surface. */
INLINE_EXCEPT_ON_POCL void store_scattered(global uchar *to, odct_surface surface,
                                           local const uint *staged, uint first, uint count,
                                           uint lane)
{
    local const uchar *bytes = (local const uchar *)staged + first * surface.channels;
    for (uint x = lane; x < count; x += ROW_ITEMS)
        for (uint c = 0; c < surface.channels; c++)
            to[x * surface.x_step + c * surface.channel_step] = bytes[x * surface.channels + c];
}

kernel void odct_color(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local uint rows[ODCT_MAX_GROUP / ROW_ITEMS][ROW_WORDS];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coloring *job = AT(odct_coloring, tile.descriptor);
    if (!is_exact(arena, job->flags))
        return;
    const odct_surface surface = job->to;
    const uint channels = surface.channels, left = job->left, top = job->top;
    const uint lane = get_local_id(0) % ROW_ITEMS, row = get_local_id(0) / ROW_ITEMS;

    const uint tile_x = left / 8 * 8 + tile.number % job->tiles_wide * ODCT_COLOR_TILE_WIDTH;
    const uint tile_y = tile.number / job->tiles_wide * ODCT_COLOR_TILE_HEIGHT;
    const uint begin_x = max(tile_x, left);
    const uint end_x = min(tile_x + ODCT_COLOR_TILE_WIDTH, left + job->width);
    const uint end_y = min(tile_y + ODCT_COLOR_TILE_HEIGHT, job->height);
    for (uint first_y = tile_y; first_y < end_y; first_y += get_local_size(0) / ROW_ITEMS) {
        const uint x = tile_x + 8 * lane, y = first_y + row;
        if (x < end_x && y < end_y)
            stage_pixels(rows[row] + 2 * channels * lane, make_pixels(arena, job, x, top + y),
                         channels);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y < end_y) {
            global uchar *to = surface_at(arena, external, surface, begin_x - left, y);
            const uint first = begin_x - tile_x, count = end_x - begin_x;
            if (surface.x_step == channels && surface.channel_step == 1)
                store_packed(to, rows[row], first * channels, count * channels, lane);
            else
                store_scattered(to, surface, rows[row], first, count, lane);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
