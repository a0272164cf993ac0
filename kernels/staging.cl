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

/* What a work-item stores of a row: a byte before the aligned part, one after it, and every
 * ROW_ITEMS-th 16 bytes of it. This holds for all rows that are aligned alike. */
typedef struct row_share {
    local uint *staged;       /* Where the tile's pixels are to be staged. */
    local const uchar *bytes; /* The first byte to be stored. */
    local const uint4 *from;
    uint shift; /* The bits from `from` to the first 16 bytes. */
    /* These count from the first byte. An index is -1 if the work-item has no such byte. */
    int head_index, tail_index, vector_index;
    int vectors_left; /* Those of the row, from the work-item's first on. */
} row_share;

/* For storing `count` bytes at `to`, from byte `first` of a tile's row on. They are staged so that
 * what is aligned there starts within an aligned word here. */
INLINE row_share share_row(local uint4 *row, global const uchar *to, uint first, uint count,
                           uint lane)
{
    const uint head = min(head_of(to), count), vectors = (count - head) / 16;
    const uint tail = head + 16 * vectors + lane, skipped = (first + head_of(to)) / 4;
    local uint *staged = (local uint *)row + -skipped % 4;
    const row_share share = {.staged = staged,
                             .bytes = (local const uchar *)staged + first,
                             .from = (local const uint4 *)(staged + skipped) + lane,
                             .shift = (first + head) % 4 * 8,
                             .head_index = lane < head ? lane : -1,
                             .tail_index = tail < count ? tail : -1,
                             .vector_index = head + 16 * lane,
                             .vectors_left = vectors - lane};
    return share;
}

INLINE void store_packed(global uchar *to, const row_share *share)
{
    if (share->head_index >= 0)
        to[(uint)share->head_index] = share->bytes[share->head_index];
    if (share->tail_index >= 0)
        to[(uint)share->tail_index] = share->bytes[share->tail_index];
    global uint4 *out = (global uint4 *)(to + (uint)share->vector_index);
#pragma unroll
    for (int i = 0; i < 2 * SAMPLE_SIZE * ROW_ITEMS; i += ROW_ITEMS) {
        if (i < share->vectors_left) {
            const uint4 low = share->from[i], high = (uint4)(low.yzw, share->from[i + 1].x);
            out[i] = convert_uint4(upsample(high, low) >> (share->shift & 31));
        }
    }
}

/* Stores `count` pixels to a flipped or planar surface. */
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

/* `first` and `count` are in pixels. */
INLINE void store_row(global uchar *to, odct_surface surface, const row_share *share, uint first,
                      uint count, uint lane)
{
    if (surface.x_step == SAMPLE_SIZE * surface.channels && surface.channel_step == SAMPLE_SIZE)
        store_packed(to, share);
    else
        store_scattered(to, surface, share->staged, first, count, lane);
}
