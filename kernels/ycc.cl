/* The short way from YCbCr to RGB, for full-size luma with 4:4:4, 4:2:2 or 4:2:0 chroma. It makes
 * eight pixels in each of two rows, an odd one and the next, which share their rows of chroma.
 *
 * Upsampling works on two samples in a word, four columns of pixels apart. */
#include "kernels/common.cl"
#include "kernels/pixels.h"

/* What stays the same down a column of pixels. */
typedef struct ycc_column {
    uint method;
    /* The column's samples in row 0. The chroma planes `first` and `last` make the first and the
     * last channel. */
    odct_offset luma, first, last;
    uint luma_pitch, pitch, chroma_rows;
    int first_factor, last_factor; /* What each chroma plane adds to its own channel. */
    int first_green, last_green;   /* What each chroma plane adds to green. */
    int left, right;               /* The offsets from the chroma samples to their neighbours. */
    uint past_edge;                /* A mask of the byte that lies just past the plane's edge. */
} ycc_column;

INLINE ycc_column start_column(global const odct_coloring *job, uint x)
{
    const bool swaps = job->conversion & ODCT_SWAP_RED_BLUE;
    global const odct_samples *first = job->from + (swaps ? 1 : 2),
                              *last = job->from + (swaps ? 2 : 1);
    const uint chroma_x = first->upsampling == ODCT_COPY ? x : x / 2,
               inside = first->width - chroma_x;
    const ycc_column column = {
        .method = first->upsampling,
        .luma = job->from[0].origin + x,
        .first = first->origin + chroma_x,
        .last = last->origin + chroma_x,
        .luma_pitch = job->from[0].pitch,
        .pitch = first->pitch,
        .chroma_rows = first->height,
        .first_factor = swaps ? 116130 : 91881,
        .last_factor = swaps ? 91881 : 116130,
        .first_green = swaps ? -22554 : -46802,
        .last_green = swaps ? -46802 : -22554,
        .left = x ? -1 : 0,
        .right = inside > 4 ? 4 : 3,
        .past_edge = inside < 4 ? 255u << 8 * inside : 0,
    };
    return column;
}

/* The samples for a pair of rows, as loaded. Full-size chroma fills two words of a row; otherwise
 * they are four samples, and their neighbours to the left and right. */
typedef struct ycc_samples {
    uint2 luma[2];
    uint3 first[2], last[2];
} ycc_samples;

INLINE uint3 load_chroma(global uchar *arena, const ycc_column *column, odct_offset at)
{
    global const uchar *bytes = AT(uchar, at);
    if (column->method == ODCT_COPY)
        return (uint3)(*(global const uint2 *)bytes, 0);
    return (uint3)(*(global const uint *)bytes, bytes[column->left], bytes[column->right]);
}

/* `rows` are those of the pair, or if one is not wanted twice the other. */
INLINE ycc_samples load_pair(global uchar *arena, const ycc_column *column, int odd_row, uint2 rows)
{
    ycc_samples in;
    in.luma[0] = *AT(uint2, column->luma + rows.x * column->luma_pitch);
    in.luma[1] = *AT(uint2, column->luma + rows.y * column->luma_pitch);
    if (column->method == ODCT_FANCY_H2V2)
        rows = (uint2)(max(odd_row, 0) / 2, min((uint)(odd_row + 1) / 2, column->chroma_rows - 1));
    in.first[0] = load_chroma(arena, column, column->first + rows.x * column->pitch);
    in.first[1] = load_chroma(arena, column, column->first + rows.y * column->pitch);
    in.last[0] = load_chroma(arena, column, column->last + rows.x * column->pitch);
    in.last[1] = load_chroma(arena, column, column->last + rows.y * column->pitch);
    return in;
}

/* Samples 0 and 2, then 1 and 3, then the neighbours. At the plane's edge, a sample is its own. */
INLINE uint4 spread_chroma(const ycc_column *column, uint3 loaded)
{
    const uint word = bitselect(loaded.x, loaded.x << 8, column->past_edge);
    return (uint4)(word & 0x00FF00FF, word >> 8 & 0x00FF00FF, loaded.yz);
}

/* Each output is three parts its sample and one part the nearer neighbour. */
INLINE int8 widen_chroma(uint4 in, uint even_bias, uint odd_bias, uint shift)
{
    /* Written with shifts, `after` becomes a funnel shift, which Oclgrind lacks. */
    const uint before = in.z + 65536 * in.y, after = as_uint(as_ushort8(in).s16);
    const uint4 sums = 3 * in.xxyy + (uint4)(before, in.y, in.x, after) +
                       0x10001 * (uint4)(even_bias, odd_bias, even_bias, odd_bias);
    return as_int8((uint8)(sums >> shift & 255, sums >> (16 + shift)));
}

/* A component in one row of the pair, from its own chroma and the other row's. */
INLINE int8 upsample_row(const ycc_column *column, uint method, uint3 own, uint3 other)
{
    if (method == ODCT_COPY)
        return unpack_eight(own.xy);
    if (method == ODCT_FANCY_H2V1)
        return widen_chroma(spread_chroma(column, own), 1, 2, 2);
    return widen_chroma(3 * spread_chroma(column, own) + spread_chroma(column, other), 8, 7, 4);
}

/* Joins four values that have 16 bits of fraction. */
INLINE uint pack_whole_parts(uint a, uint b, uint c, uint d)
{
    return (a >> 16 | (c & 0xFF0000)) + 256 * (b >> 16 | (d & 0xFF0000));
}

INLINE void stage_quad(local uint *to, uint4 a, uint4 b, uint4 c, uint channels)
{
    if (channels == 3) {
        to[0] = pack_whole_parts(a.x, b.x, c.x, a.y);
        to[1] = pack_whole_parts(b.y, c.y, a.z, b.z);
        to[2] = pack_whole_parts(c.z, a.w, b.w, c.w);
    } else {
        vstore4((a >> 16 | (c & 0xFF0000)) + 256 * (b >> 16 | 0xFF0000), 0, to);
    }
}

INLINE void stage_row(local uint *to, const ycc_column *column, int8 luma, int8 first, int8 last,
                      uint channels)
{
    const int half_up = 32768, top = 0xFFFFFF;
    const int8 a =
        65536 * luma + column->first_factor * first + (half_up - 128 * column->first_factor);
    const int8 c =
        65536 * luma + column->last_factor * last + (half_up - 128 * column->last_factor);
    const int8 b = 65536 * luma + column->first_green * first + column->last_green * last +
                   (half_up + 128 * (22554 + 46802));
    const uint8 red = as_uint8(CLAMP_UP_TO(int8, a, top)),
                green = as_uint8(CLAMP_UP_TO(int8, b, top)),
                blue = as_uint8(CLAMP_UP_TO(int8, c, top));
    stage_quad(to, red.lo, green.lo, blue.lo, channels);
    stage_quad(to + channels, red.hi, green.hi, blue.hi, channels);
}

/* `method` is the column's, as a constant. */
INLINE void stage_pair_by(const ycc_column *column, uint method, const ycc_samples *in,
                          local uint *upper, local uint *lower, uint channels)
{
#pragma unroll
    for (uint i = 0; i < 2; i++)
        stage_row(i ? lower : upper, column, unpack_eight(in->luma[i]),
                  upsample_row(column, method, in->first[i], in->first[1 - i]),
                  upsample_row(column, method, in->last[i], in->last[1 - i]), channels);
}

/* Writes both rows' pixels to local memory with no gaps. */
INLINE void stage_pair(const ycc_column *column, const ycc_samples *in, local uint *upper,
                       local uint *lower, uint channels)
{
    if (column->method == ODCT_FANCY_H2V2)
        stage_pair_by(column, ODCT_FANCY_H2V2, in, upper, lower, channels);
    else if (column->method == ODCT_FANCY_H2V1)
        stage_pair_by(column, ODCT_FANCY_H2V1, in, upper, lower, channels);
    else
        stage_pair_by(column, ODCT_COPY, in, upper, lower, channels);
}
