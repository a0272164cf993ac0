/* Storing a row of a colour tile from local memory. Its work-items store together, in aligned
 * 16-byte words whatever the alignment of the row. */
#include "kernels/surface.cl"

#define ROW_ITEMS (ODCT_COLOR_TILE_WIDTH / 8)
#define ROW_VECTORS (SAMPLE_SIZE * ODCT_COLOR_TILE_WIDTH / 4 + 2)

typedef uint4 staged_row[ROW_VECTORS];

/* The bytes of a row that come before its first aligned 16. */
INLINE uint head_of(global const uchar *to)
{
    return -(uint)(size_t)to % 16;
}

/* Where in `row` to stage a tile's pixels, if byte `first` of them is bound for `to`: so that what
 * is aligned there starts within an aligned word here. */
INLINE local uint *staging_for(local uint4 *row, global const uchar *to, uint first)
{
    return (local uint *)row + -((first + head_of(to)) / 4) % 4;
}

/* Copies `count` bytes from byte `first` of `staged`. The work-items of a row share the work. */
INLINE void store_packed(global uchar *to, local const uint *staged, uint first, uint count,
                         uint lane)
{
    local const uchar *bytes = (local const uchar *)staged + first;
    const uint head = min(head_of(to), count), vectors = (count - head) / 16,
               tail = head + 16 * vectors;
    if (lane < head)
        to[lane] = bytes[lane];
    if (tail + lane < count)
        to[tail + lane] = bytes[tail + lane];
    const uint shift = (first + head) % 4 * 8;
    local const uint4 *in = (local const uint4 *)(staged + (first + head) / 4) + lane;
    global uint4 *out = (global uint4 *)(to + head) + lane;
#pragma unroll
    for (uint i = 0; i < 2 * SAMPLE_SIZE * ROW_ITEMS; i += ROW_ITEMS) {
        if (lane + i < vectors) {
            const uint4 low = in[i], high = (uint4)(low.yzw, in[i + 1].x);
            out[i] = convert_uint4(upsample(high, low) >> shift);
        }
    }
}

/* The same for `count` pixels of a flipped or planar surface. */
INLINE_EXCEPT_ON_POCL void store_scattered(global uchar *to, odct_surface surface,
                                           local const uint *staged, uint first, uint count,
                                           uint lane)
{
    local const stored_sample *samples =
        (local const stored_sample *)staged + first * surface.channels;
    for (uint x = lane; x < count; x += ROW_ITEMS)
        for (uint c = 0; c < surface.channels; c++)
            *(global stored_sample *)(to + (x * surface.x_step + c * surface.channel_step)) =
                samples[x * surface.channels + c];
}

INLINE void store_row(global uchar *to, odct_surface surface, local const uint *staged, uint first,
                      uint count, uint lane)
{
    const uint pixel_size = SAMPLE_SIZE * surface.channels;
    if (surface.x_step == pixel_size && surface.channel_step == SAMPLE_SIZE)
        store_packed(to, staged, first * pixel_size, count * pixel_size, lane);
    else
        store_scattered(to, surface, staged, first, count, lane);
}
