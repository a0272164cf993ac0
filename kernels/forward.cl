/* From pixels to quantised blocks, with the arithmetic of libjpeg-turbo. A work-group takes a tile
 * of consecutive MCUs. It converts and downsamples them into local memory, where a work-item does
 * the pixels of one row of chroma samples, 8 wide. Then each transforms one block in its registers.
 */
#include "kernels/quantized.cl"
#include "kernels/tables.h"

#define SAMPLE_WORDS (ODCT_SAMPLE_BYTES / 4)

typedef struct channels {
    int8 a, b, c;
    int8 black; /* For CMYK, black times 2^20. Otherwise 0. */
} channels;

/* Loads `count` words from any address. It reads up to 3 bytes on either side. */
INLINE void load_words(global const uchar *from, uint count, uint *words)
{
    const uint skew = (size_t)from % 4;
    global const uint *aligned = (global const uint *)(from - skew);
    uint low = aligned[0];
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        if (i < count) {
            const uint high = i + 1 < count || skew ? aligned[i + 1] : 0;
            words[i] = upsample(high, low) >> 8 * skew;
            low = high;
        }
    }
}

/* Eight bytes of the words, `step` apart. */
INLINE int8 pick_bytes(const uint *words, uint first, uint step)
{
#define BYTE(n) (int)(words[(first + (n)*step) / 4] >> (first + (n)*step) % 4 * 8 & 255)
    return (int8)(BYTE(0), BYTE(1), BYTE(2), BYTE(3), BYTE(4), BYTE(5), BYTE(6), BYTE(7));
#undef BYTE
}

INLINE int8 load_plane(global const uchar *from)
{
    uint words[2];
    load_words(from, 2, words);
    return pick_bytes(words, 0, 1);
}

INLINE channels load_quickly(global const uchar *from, uint step, long channel_step,
                             int black_factor)
{
    uint words[8];
    if (step == 3) {
        load_words(from, 6, words);
        return (channels){pick_bytes(words, 0, 3), pick_bytes(words, 1, 3), pick_bytes(words, 2, 3),
                          (int8)0};
    }
    if (step == 4) {
        load_words(from, 8, words);
        return (channels){pick_bytes(words, 0, 4), pick_bytes(words, 1, 4), pick_bytes(words, 2, 4),
                          pick_bytes(words, 3, 4) * black_factor};
    }
    channels in = {load_plane(from), (int8)0, (int8)0, (int8)0};
    if (channel_step) {
        in.b = load_plane(from + channel_step);
        in.c = load_plane(from + 2 * channel_step);
    }
    return in;
}

/* Reads only the bytes of the first `count` pixels. */
INLINE channels load_carefully(global const uchar *from, uint step, long channel_step,
                               int black_factor, uint count)
{
    ulong4 bytes = 0;
#pragma unroll 1
    for (uint i = 0; i < count; i++, from += step)
        bytes |= (ulong4)(from[0], from[channel_step], from[2 * channel_step], from[step - 1])
                 << 8 * i;
    return (channels){convert_int8(as_uchar8(bytes.x)), convert_int8(as_uchar8(bytes.y)),
                      convert_int8(as_uchar8(bytes.z)),
                      convert_int8(as_uchar8(bytes.w)) * black_factor};
}

INLINE int8 repeat_last(int8 values, uint count)
{
    values.s1 = count > 1 ? values.s1 : values.s0;
    values.s2 = count > 2 ? values.s2 : values.s1;
    values.s3 = count > 3 ? values.s3 : values.s2;
    values.s4 = count > 4 ? values.s4 : values.s3;
    values.s5 = count > 5 ? values.s5 : values.s4;
    values.s6 = count > 6 ? values.s6 : values.s5;
    values.s7 = count > 7 ? values.s7 : values.s6;
    return values;
}

INLINE int8 convert(channels in, const int *weights)
{
    return (weights[0] * in.a + weights[1] * in.b + weights[2] * in.c + weights[3]) >> 16;
}

/* The samples of the later components travel together, in ten bits each. */
#define EACH_FIELD (1 | 1 << 10 | 1 << 20)

INLINE uint pack_field(int4 fields, uint component)
{
    return pack_bytes(fields >> 10 * (int)(component - 1) & 255);
}

/* Stores the chroma of 8 columns, whose rows have been summed. `step` leads to the next component.
 */
INLINE void store_chroma(local uchar *to, uint step, int8 sums, const odct_forward *job)
{
    const uint h_shift = job->h_shift, v_shift = job->v_shift;
    const int4 pairs = sums.even + sums.odd;
    if (h_shift == 1) {
        const int4 means =
            (pairs + ((int4)(0, 1, 0, 1) + (int)v_shift) * EACH_FIELD) >> (1 + v_shift);
#pragma unroll 1
        for (uint c = 1; c < job->to.components; c++, to += step)
            *(local uint *)to = pack_field(means, c);
    } else if (h_shift == 2) {
        const int2 means = (pairs.even + pairs.odd + 2 * EACH_FIELD) >> 2;
#pragma unroll 1
        for (uint c = 1; c < job->to.components; c++, to += step)
            *(local ushort *)to = pack_field(means.xyxy, c);
    } else {
        const int8 means = (sums + (int)v_shift * EACH_FIELD) >> v_shift;
#pragma unroll 1
        for (uint c = 1; c < job->to.components; c++, to += step)
            *(local uint2 *)to = (uint2)(pack_field(means.lo, c), pack_field(means.hi, c));
    }
}

/* The column and row of the MCU that is `count` after the one at `corner`. */
INLINE uint2 advance(uint2 corner, uint count, uint mcus_wide)
{
    corner.x += count;
    if (corner.x >= mcus_wide)
        corner = (uint2)(corner.x % mcus_wide, corner.y + corner.x / mcus_wide);
    return corner;
}

/* Past the right edge, the last column of pixels repeats. Past the bottom, each component repeats
 * its own last row of samples. */
INLINE void sample_patch(global const uchar *source, const odct_forward *job, uint2 corner,
                         uint mcus, uint patch, local uint *samples)
{
    const uint h_shift = job->h_shift, v_shift = job->v_shift, shift = h_shift + v_shift;
    const uint row = patch % 8, mcu = patch / 8 >> h_shift, side = patch / 8 - (mcu << h_shift);
    const uint2 at = advance(corner, mcu, job->to.mcus_wide);
    const uint x = min(((at.x << h_shift) + side) * 8, job->width - 1), count = job->width - x;
    const uint y = at.y * 8 + row, last_y = (job->height - 1) >> v_shift;
    const uint step = job->from.x_step;
    const long channel_step = job->from.channels > 1 ? job->from.channel_step : 0;
    const int black_factor = job->to.components > 3 ? 1 << 20 : 0;
    int8 sums = 0;
    uint2 luma = 0;
    /* From the lower row up, so that the image's last can stand in for both. */
    for (int line = v_shift; line >= 0; line--) {
        const uint source_y = min((min(y, last_y) << v_shift) + line, job->height - 1);
        const long offset = job->from.origin + source_y * job->from.y_step + x * step;
        const channels in =
            offset + 2 * channel_step + 8 * step + 3 <= job->end
                ? load_quickly(source + offset, step, channel_step, black_factor)
                : load_carefully(source + offset, step, channel_step, black_factor, min(count, 8u));
        int8 first = convert(in, job->matrix[0]), others = 0;
        if (job->to.components > 1)
            others = convert(in, job->matrix[1]) + (convert(in, job->matrix[2]) * 1024 + in.black);
        if (count < 8) {
            first = repeat_last(first, count);
            others = repeat_last(others, count);
        }
        sums += others;
        if (line == v_shift || y <= last_y)
            luma = (uint2)(pack_bytes(first.lo), pack_bytes(first.hi));
        const uint mcu_y = (row << v_shift) + line;
        const uint block = (mcu << shift) + (mcu_y / 8 << h_shift) + side;
        *(local uint2 *)(samples + block * SAMPLE_WORDS + mcu_y % 8 * 2) = luma;
    }
    local uint *chroma = samples + ((mcus << shift) + mcu) * SAMPLE_WORDS + 2 * row;
    store_chroma((local uchar *)chroma + (8 * side >> h_shift), 4 * SAMPLE_WORDS * mcus, sums, job);
}

/* libjpeg-turbo's accurate 1-D DCT, multiplied out. */
INLINE void forward_pass(int *x, uint step, int shift)
{
    const int s0 = x[0] + x[7 * step], t0 = x[0] - x[7 * step];
    const int s1 = x[step] + x[6 * step], t1 = x[step] - x[6 * step];
    const int s2 = x[2 * step] + x[5 * step], t2 = x[2 * step] - x[5 * step];
    const int s3 = x[3 * step] + x[4 * step], t3 = x[3 * step] - x[4 * step];
    const int round = 1 << (shift - 1);
    x[0] = (round + 8192 * (s0 + s3 + (s1 + s2))) >> shift;
    x[4 * step] = (round + 8192 * (s0 + s3 - (s1 + s2))) >> shift;
    x[2 * step] = (round + 10703 * (s0 - s3) + 4433 * (s1 - s2)) >> shift;
    x[6 * step] = (round + 4433 * (s0 - s3) - 10704 * (s1 - s2)) >> shift;
    x[step] = (round + 11363 * t0 + 9633 * t1 + 6437 * t2 + 2260 * t3) >> shift;
    x[3 * step] = (round + 9633 * t0 - 2259 * t1 - 11362 * t2 - 6436 * t3) >> shift;
    x[5 * step] = (round + 6437 * t0 - 11362 * t1 + 2261 * t2 + 9633 * t3) >> shift;
    x[7 * step] = (round + 2260 * t0 - 6436 * t1 + 9633 * t2 - 11363 * t3) >> shift;
}

/* Just above 2^33 / (8 * factor). For terms up to 8192, the excess sends a half away from zero and
 * moves nothing else across one. */
INLINE int reciprocal_of(uint factor)
{
    return (1 << 30) / factor + 1;
}

INLINE int quantize(int term, int reciprocal)
{
    return (mul_hi(term, reciprocal) + 1) >> 1;
}

/* Leaves the block's tokens in `tokens`, `step` apart, and returns its head. */
INLINE uint transform_block(local const uint4 *samples, local const int4 *reciprocals,
                            local ushort *tokens, uint step)
{
    int x[64], terms[64];
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        const uint4 two_rows = samples[i];
        const uint words[4] = {two_rows.x, two_rows.y, two_rows.z, two_rows.w};
#pragma unroll
        for (uint k = 0; k < 16; k++)
            x[16 * i + k] = words[k / 4] >> k % 4 * 8 & 255;
    }
#pragma unroll
    for (uint i = 0; i < 8; i++)
        forward_pass(x + 8 * i, 1, 11);
#pragma unroll
    for (uint i = 0; i < 8; i++)
        forward_pass(x + i, 8, 15);
    x[0] -= 64 * 128; /* All that taking 128 from each sample would change. */
#pragma unroll
    for (uint i = 0; i < 64; i++)
        terms[odct_zigzag[i]] = x[i];

    uint next = 0, late = 0; /* In bytes. */
    int4 four = reciprocals[0];
    const uint dc = quantize(terms[0], four.x);
#pragma unroll
    for (uint k = 1; k < 64; k++) {
        four = k % 4 ? four.yzwx : reciprocals[k / 4];
        late = k == 32 ? next : late;
        const int value = quantize(terms[k], four.x);
        *(local ushort *)((local uchar *)tokens + next) = value * 32 + k % 32;
        next += value ? 2 * step : 0;
    }
    const uint step_shift = 32 - clz(step);
    return dc << 16 | late >> step_shift << 8 | next >> step_shift;
}

/* The first component has 2^`shift` blocks in each of the `mcus`. */
INLINE seat my_seat(uint mcus, uint shift)
{
    const uint item = get_local_id(0), later = item - (mcus << shift);
    if (item < mcus << shift)
        return (seat){0, item >> shift, item & ((1 << shift) - 1)};
    const uint skipped = (later >= mcus) + (later >= 2 * mcus) + (later >= 3 * mcus);
    return (seat){1 + skipped, later - skipped * mcus, 0};
}

/* Its number among the blocks of `mcus` MCUs, of which it is in number `mcu`. */
INLINE uint block_number(seat at, uint mcu, uint mcus, uint shift)
{
    return at.component ? (mcus << shift) + (at.component - 1) * mcus + mcu
                        : (mcu << shift) + at.slot;
}

/* A dummy block has the DC term of the last real one before it, and nothing else. */
INLINE uint last_real_slot(const odct_forward *job, uint2 mcu, uint slot)
{
    const uint wide = min(job->blocks_wide - (mcu.x << job->h_shift), 1u << job->h_shift);
    const uint row = slot >> job->h_shift, column = slot - (row << job->h_shift);
    if ((mcu.y << job->v_shift) + row >= job->blocks_high)
        return wide - 1;
    return slot - column + min(column, wide - 1);
}

/* `room` has the samples of all work-items, and then their tokens. These cannot take the place of
 * the samples, because PoCL 7.1 moves loads from it past a barrier. */
kernel void odct_forward_dct(global uchar *arena, odct_offset tiles, global uchar *external,
                             local uint4 *room)
{
    local int4 reciprocals[4][16];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_forward job = *AT(odct_forward, tile.descriptor);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint first = tile.number * job.tile_mcus, mcus = min(job.tile_mcus, job.to.mcus - first);
    const uint2 corner = (uint2)(first % job.to.mcus_wide, first / job.to.mcus_wide);
#pragma unroll 1
    for (uint i = item; i < 64 * job.to.components; i += items)
        ((local int *)reciprocals[i / 64])[odct_zigzag[i % 64]] =
            reciprocal_of(AT(ushort, job.factors)[i]);
    clear_counts(arena, job.to, tile.number == 0);
    for (uint patch = item; patch < 8 * mcus << job.h_shift; patch += items)
        sample_patch(job.from.external ? external : arena, &job, corner, mcus, patch,
                     (local uint *)room);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint shift = job.h_shift + job.v_shift;
    const seat mine = my_seat(mcus, shift);
    uint model = item;
    if (mine.component == 0)
        model += last_real_slot(&job, advance(corner, mine.mcu, job.to.mcus_wide), mine.slot) -
                 mine.slot;
    if (mine.component < job.to.components) {
        /* The two halves of a word go to work-items that are far apart. */
        local ushort *tokens = (local ushort *)(room + items * (SAMPLE_WORDS / 4)) +
                               ((2 * item & (items - 1)) | (2 * item >= items));
        uint head = transform_block(room + model * (SAMPLE_WORDS / 4), reciprocals[mine.component],
                                    tokens, items);
        head &= model == item ? ~0u : 0xFFFF0000;
        const uint block = block_number(mine, first + mine.mcu, job.to.mcus, shift);
        AT(uint, job.to.heads)[block] = head;
        global uint2 *row = rows_of(arena, job.to.shelves, block);
#pragma unroll 1
        for (uint j = 0; j < (head & 255); j += 4, row += ODCT_SHELF_BLOCKS, tokens += 4 * items)
            *row = (uint2)(tokens[0] | (uint)tokens[items] << 16,
                           tokens[2 * items] | (uint)tokens[3 * items] << 16);
    }
}
