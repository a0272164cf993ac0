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
    int first_factor, last_factor;         /* What each chroma plane adds to its own channel. */
    int first_green, last_green;           /* What each chroma plane adds to green. */
    int first_bias, last_bias, green_bias; /* These centre the chroma on 128, and round. */
    uint at_left, at_right;                /* Masks of the neighbours that lie outside the plane. */
    uint past_edge; /* A mask of the byte that lies just past the plane's edge. */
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
        .first_bias = 32768 - 128 * (swaps ? 116130 : 91881),
        .last_bias = 32768 - 128 * (swaps ? 91881 : 116130),
        .green_bias = 32768 + 128 * (22554 + 46802),
        .at_left = x ? 0 : 0xFFFF,
        .at_right = inside > 4 ? 0 : 0xFFFF0000,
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

/* `is_whole` says whether the chroma is full-size, as a constant. At a plane's ends, the
 * neighbours come from the margin that is reserved around it. */
INLINE void load_chroma(global uchar *arena, odct_offset origin, uint2 rows, bool is_whole,
                        uint3 to[2])
{
#pragma unroll
    for (uint i = 0; i < 2; i++) {
        global const uchar *bytes = AT(uchar, origin + (i ? rows.y : rows.x));
        to[i] = is_whole ? (uint3)(*(global const uint2 *)bytes, 0)
                         : (uint3)(*(global const uint *)bytes, bytes[-1], bytes[4]);
    }
}

/* `rows` are those of the pair, or if one is not wanted twice the other. */
INLINE ycc_samples load_pair(global uchar *arena, const ycc_column *column, int odd_row, uint2 rows)
{
    ycc_samples in;
    in.luma[0] = *AT(uint2, column->luma + rows.x * column->luma_pitch);
    in.luma[1] = *AT(uint2, column->luma + rows.y * column->luma_pitch);
    if (column->method == ODCT_FANCY_H2V2)
        rows = (uint2)(max(odd_row, 0) / 2, min((uint)(odd_row + 1) / 2, column->chroma_rows - 1));
    if (column->method == ODCT_COPY) {
        load_chroma(arena, column->first, rows * column->pitch, true, in.first);
        load_chroma(arena, column->last, rows * column->pitch, true, in.last);
    } else {
        load_chroma(arena, column->first, rows * column->pitch, false, in.first);
        load_chroma(arena, column->last, rows * column->pitch, false, in.last);
    }
    return in;
}

/* Samples 0 and 2, then 1 and 3, then the neighbours. A sample past the plane's edge is its last.
 */
INLINE uint4 spread_chroma(const ycc_column *column, uint3 loaded)
{
    const uint word = bitselect(loaded.x, loaded.x << 8, column->past_edge);
    return (uint4)(word & 0x00FF00FF, word >> 8 & 0x00FF00FF, loaded.yz);
}

/* Each output is three parts its sample and one part the nearer neighbour. */
INLINE int8 widen_chroma(const ycc_column *column, uint4 in, uint even_bias, uint odd_bias,
                         uint shift)
{
    /* Written with shifts, `after` becomes a funnel shift, which Oclgrind lacks. */
    const uint before = bitselect(in.z + 65536 * in.y, in.x, column->at_left);
    const uint after = bitselect(as_uint(as_ushort8(in).s16), in.y, column->at_right);
    const uint4 sums = 3 * in.xxyy + (uint4)(before, in.y, in.x, after);
    /* Scaled so, the outputs are bytes 1 and 3. */
    const uint scale = 256 >> shift, even = 0x10001 * even_bias * scale,
               odd = 0x10001 * odd_bias * scale;
    const uint4 out = (uint4)(multiply_add(scale, sums.x, even), multiply_add(scale, sums.y, odd),
                              multiply_add(scale, sums.z, even), multiply_add(scale, sums.w, odd));
    return (int8)(byte_of(out.x, 1), byte_of(out.y, 1), byte_of(out.z, 1), byte_of(out.w, 1),
                  as_int4(out >> 24));
}

/* A component in one row of the pair, from its own chroma and the other row's. */
INLINE int8 upsample_row(const ycc_column *column, uint method, uint3 own, uint3 other)
{
    if (method == ODCT_COPY)
        return unpack_eight(own.xy);
    if (method == ODCT_FANCY_H2V1)
        return widen_chroma(column, spread_chroma(column, own), 1, 2, 2);
    return widen_chroma(column, 3 * spread_chroma(column, own) + spread_chroma(column, other), 8, 7,
                        4);
}

INLINE void stage_quad(local uint *to, int4 a, int4 b, int4 c, uint channels)
{
    if (channels == 3) {
        to[0] = pack_clamped((int4)(a.x, b.x, c.x, a.y));
        to[1] = pack_clamped((int4)(b.y, c.y, a.z, b.z));
        to[2] = pack_clamped((int4)(c.z, a.w, b.w, c.w));
    } else {
        to[0] = pack_clamped((int4)(a.x, b.x, c.x, 255));
        to[1] = pack_clamped((int4)(a.y, b.y, c.y, 255));
        to[2] = pack_clamped((int4)(a.z, b.z, c.z, 255));
        to[3] = pack_clamped((int4)(a.w, b.w, c.w, 255));
    }
}

/* multiply_add() for eight values. */
INLINE int8 weigh(int factor, int8 values, int8 sums)
{
    int each[8], all[8];
    vstore8(values, 0, each);
    vstore8(sums, 0, all);
#pragma unroll
    for (uint i = 0; i < 8; i++)
        all[i] = multiply_add(factor, each[i], all[i]);
    return vload8(0, all);
}

INLINE void stage_row(local uint *to, const ycc_column *column, int8 luma, int8 first, int8 last,
                      uint channels)
{
    const int8 a = luma + (weigh(column->first_factor, first, column->first_bias) >> 16);
    const int8 c = luma + (weigh(column->last_factor, last, column->last_bias) >> 16);
    const int8 green = weigh(column->first_green, first, column->green_bias);
    const int8 b = luma + (weigh(column->last_green, last, green) >> 16);
    stage_quad(to, a.lo, b.lo, c.lo, channels);
    stage_quad(to + channels, a.hi, b.hi, c.hi, channels);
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
