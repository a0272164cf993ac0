/* Upsampling and colour conversion of eight pixels in a row, for any samplings and conversion.
 *
 * Loads are aligned, and may take in up to 16 samples beside those that are needed. */
#include "kernels/common.cl"
#include "kernels/pixels.h"

INLINE int8 load_samples(global uchar *arena, odct_offset at)
{
    return unpack_eight(*AT(uint2, at));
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

INLINE int8 average8(global uchar *arena, odct_samples from, uint x, uint y)
{
    const uint top = y * from.y_ratio, bottom = min(top + from.y_ratio, from.height) - 1;
    const odct_offset upper = from.origin + top * from.pitch,
                      lower = from.origin + bottom * from.pitch;
    int values[8];
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        const uint left = min((x + i) * from.x_ratio, from.width - 1);
        const uint right = min(left + from.x_ratio, from.width) - 1;
        values[i] = *AT(uchar, upper + left) + *AT(uchar, upper + right) +
                    *AT(uchar, lower + left) + *AT(uchar, lower + right);
    }
    return (vload8(0, values) + 2) >> 2;
}

/* A component's values for the eight pixels from (x, y) on. */
INLINE int8 upsample8(global uchar *arena, odct_samples from, uint x, uint y)
{
    const uint method = from.upsampling;
    if (method == ODCT_COPY)
        return load_samples(arena, from.origin + y * from.pitch + x);
    if (method == ODCT_FANCY_H2V1) {
        const int8 in = load_with_neighbours(arena, from.origin + y * from.pitch, x / 2);
        return widen(in, x / 2, from.width, 1, 2, 2);
    }
    if (method >= ODCT_AVERAGE)
        return method == ODCT_AVERAGE ? average8(arena, from, x, y) : (int8)128;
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

/* Eight pixels, each with its first channel in the lowest byte. */
INLINE uint8 make_pixels(global uchar *arena, global const odct_coloring *job, uint x, uint y)
{
    global const odct_samples *from = job->from;
    const uint steps = job->conversion, components = job->components;
    int8 a = 0, b = 0, c = 0, black = 255;
#pragma unroll 1
    for (uint i = components; i-- > 0;) {
        black = components == 4 ? c : black;
        c = b;
        b = a;
        a = upsample8(arena, from[i], x, y);
    }
    if (components == 1)
        b = c = a;
    if (steps & ODCT_YCC_TO_RGB) {
        const int8 luma = (a << 16) + 32768, cb = b - 128, cr = c - 128;
        a = CLAMP_TO_BYTE(int8, (luma + 91881 * cr) >> 16);
        b = CLAMP_TO_BYTE(int8, (luma - 22554 * cb - 46802 * cr) >> 16);
        c = CLAMP_TO_BYTE(int8, (luma + 116130 * cb) >> 16);
    }
    if (components == 4) {
        if (steps & ODCT_INVERT) {
            a = 255 - a;
            b = 255 - b;
            c = 255 - c;
        }
        if (steps & ODCT_CMYK_TO_RGB) {
            const int flip = steps & ODCT_PLAIN_INK ? 255 : 0;
            a = ((a ^ flip) * (black ^ flip) + 127) / 255;
            b = ((b ^ flip) * (black ^ flip) + 127) / 255;
            c = ((c ^ flip) * (black ^ flip) + 127) / 255;
            black = 255;
        }
    }
    if (steps & ODCT_RGB_TO_GRAY)
        a = (19595 * a + 38470 * b + 7471 * c + 32768) >> 16;
    const uint8 pixels = as_uint8(b << 8 | black << 24) |
                         as_uint8(steps & ODCT_SWAP_RED_BLUE ? c | a << 16 : a | c << 16);
    return steps & ODCT_ALPHA_FIRST ? pixels << 8 | 255 : pixels;
}
