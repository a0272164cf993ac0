/* Upsampling and colour conversion of eight pixels in a row, for any samplings and conversion.
 *
 * Loads are aligned, and may take in up to 16 samples beside those that are needed. */
#include "kernels/common.cl"
#include "kernels/pixels.h"

/* The largest sample, and the one of no colour. Only 12-bit samples are converted among deep ones.
 */
enum { TOP = SAMPLE_SIZE == 2 ? 4095 : 255, NEUTRAL = (TOP + 1) / 2 };

INLINE int8 load_samples(global uchar *arena, odct_offset row, uint x)
{
#ifdef ODCT_DEEP
    return convert_int8(*(global const ushort8 *)SAMPLE_AT(row, x));
#else
    return unpack_eight(*AT(uint2, row + x));
#endif
}

/* Four samples from `x` on, and in s4 and s5 their neighbours to the left and right. */
INLINE int8 load_with_neighbours(global uchar *arena, odct_offset row, uint x)
{
    global const stored_sample *at = SAMPLE_AT(row, x);
#ifdef ODCT_DEEP
    const int4 four = convert_int4(*(global const ushort4 *)at);
#else
    const int4 four = unpack_bytes(*(global const uint *)at);
#endif
    return (int8)(four, at[x ? -1 : 0], at[4], 0, 0);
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
        values[i] = *SAMPLE_AT(upper, left) + *SAMPLE_AT(upper, right) + *SAMPLE_AT(lower, left) +
                    *SAMPLE_AT(lower, right);
    }
    return (vload8(0, values) + 2) >> 2;
}

/* A component's values for the eight pixels from (x, y) on. */
INLINE int8 upsample8(global uchar *arena, odct_samples from, uint x, uint y)
{
    const uint method = from.upsampling;
    if (method == ODCT_COPY)
        return load_samples(arena, from.origin + y * from.pitch, x);
    if (method == ODCT_FANCY_H2V1) {
        const int8 in = load_with_neighbours(arena, from.origin + y * from.pitch, x / 2);
        return widen(in, x / 2, from.width, 1, 2, 2);
    }
    if (method >= ODCT_AVERAGE)
        return method == ODCT_AVERAGE ? average8(arena, from, x, y) : (int8)NEUTRAL;
    if (method == ODCT_REPLICATE) {
        const odct_offset row = from.origin + y / from.y_ratio * from.pitch;
        int values[8];
#pragma unroll
        for (uint i = 0; i < 8; i++)
            values[i] = *SAMPLE_AT(row, (x + i) / from.x_ratio);
        return vload8(0, values);
    }
    const uint far_y = clamp((int)(y / 2) + (y & 1 ? 1 : -1), 0, (int)from.height - 1);
    const odct_offset near_row = from.origin + y / 2 * from.pitch;
    const odct_offset far_row = from.origin + far_y * from.pitch;
    if (method == ODCT_FANCY_H1V2) {
        const int8 sum = 3 * load_samples(arena, near_row, x) + load_samples(arena, far_row, x);
        return (sum + 1 + (int)(y & 1)) >> 2;
    }
    const int8 sum = 3 * load_with_neighbours(arena, near_row, x / 2) +
                     load_with_neighbours(arena, far_row, x / 2);
    return widen(sum, x / 2, from.width, 8, 7, 4);
}

/* The channels of eight pixels. The last is black or alpha. */
typedef struct eight_pixels {
    int8 a, b, c, d;
} eight_pixels;

/* Takes all steps of the conversion but those that reorder the channels. */
INLINE eight_pixels convert_pixels(global uchar *arena, global const odct_coloring *job, uint x,
                                   uint y, int alpha)
{
    global const odct_samples *from = job->from;
    const uint steps = job->conversion, components = job->components;
    int8 a = 0, b = 0, c = 0, black = alpha;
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
        const int8 luma = (a << 16) + 32768, cb = b - NEUTRAL, cr = c - NEUTRAL;
        a = CLAMP_UP_TO(int8, (luma + 91881 * cr) >> 16, TOP);
        b = CLAMP_UP_TO(int8, (luma - 22554 * cb - 46802 * cr) >> 16, TOP);
        c = CLAMP_UP_TO(int8, (luma + 116130 * cb) >> 16, TOP);
    }
    if (components == 4) {
        if (steps & ODCT_INVERT) {
            a = TOP - a;
            b = TOP - b;
            c = TOP - c;
        }
        if (steps & ODCT_CMYK_TO_RGB) {
            const int flip = steps & ODCT_PLAIN_INK ? TOP : 0;
            a = ((a ^ flip) * (black ^ flip) + TOP / 2) / TOP;
            b = ((b ^ flip) * (black ^ flip) + TOP / 2) / TOP;
            c = ((c ^ flip) * (black ^ flip) + TOP / 2) / TOP;
            black = alpha;
        }
    }
    if (steps & ODCT_RGB_TO_GRAY)
        a = (19595 * a + 38470 * b + 7471 * c + 32768) >> 16;
    return (eight_pixels){a, b, c, black};
}
