/* The colour step. A work-group takes a tile, a few pairs of rows at a time. A work-item makes
 * eight pixels of both rows in local memory, and then those of a row store it together, in aligned
 * 16-byte words whatever the alignment of the row.
 *
 *   odct_color_any   for any image
 *   odct_color_ycc   for most photos, the short way */
#include "kernels/convert.cl"
#include "kernels/surface.cl"
#include "kernels/ycc.cl"

#define ROW_ITEMS (ODCT_COLOR_TILE_WIDTH / 8)
#define ROW_VECTORS (ODCT_COLOR_TILE_WIDTH / 4 + 2)

typedef uint4 staged_row[ROW_VECTORS];

/* Writes eight pixels to local memory with no gaps. */
INLINE void stage_pixels(local uint *to, uint8 pixels, uint channels)
{
    if (channels == 4) {
        vstore8(pixels, 0, to);
    } else if (channels == 3) {
        vstore3(pack_triples(pixels.lo), 0, to);
        vstore3(pack_triples(pixels.hi), 1, to);
    } else if (channels == 2) {
        vstore4((pixels.even & 0xFFFF) | pixels.odd << 16, 0, to);
    } else {
        const int8 gray = as_int8(pixels & 255);
        vstore2((uint2)(pack_bytes(gray.lo), pack_bytes(gray.hi)), 0, to);
    }
}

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
    for (uint i = 0; i < 2 * ROW_ITEMS; i += ROW_ITEMS) {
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
    local const uchar *bytes = (local const uchar *)staged + first * surface.channels;
    for (uint x = lane; x < count; x += ROW_ITEMS)
        for (uint c = 0; c < surface.channels; c++)
            to[x * surface.x_step + c * surface.channel_step] = bytes[x * surface.channels + c];
}

INLINE void store_row(global uchar *to, odct_surface surface, local const uint *staged, uint first,
                      uint count, uint lane)
{
    if (surface.x_step == surface.channels && surface.channel_step == 1)
        store_packed(to, staged, first * surface.channels, count * surface.channels, lane);
    else
        store_scattered(to, surface, staged, first, count, lane);
}

/* The rows of the pair from `y` on, or if one is outside the window twice the other. */
INLINE uint2 rows_of(int y, int top, int end_y)
{
    return (uint2)(max(y, top), min(y + 1, end_y - 1));
}

/* The whole group must call it. `is_ycc` is a constant. */
INLINE void color_tile(global uchar *arena, global uchar *external, global const odct_coloring *job,
                       uint number, local staged_row *staged, bool is_ycc)
{
    const odct_surface surface = job->to;
    const uint channels = surface.channels, left = job->left;
    const uint lane = get_local_id(0) % ROW_ITEMS, pair = get_local_id(0) / ROW_ITEMS;
    const uint tile_x = left / 8 * 8 + number % job->tiles_wide * ODCT_COLOR_TILE_WIDTH;
    const uint begin_x = max(tile_x, left), x = tile_x + 8 * lane;
    const uint end_x = min(tile_x + ODCT_COLOR_TILE_WIDTH, left + job->width);
    const uint first = begin_x - tile_x, count = end_x - begin_x;
    const int top = job->top,
              tile_y = ((top + 1) & -2) - 1 + number / job->tiles_wide * ODCT_COLOR_TILE_HEIGHT;
    const int end_y = min(tile_y + ODCT_COLOR_TILE_HEIGHT, top + (int)job->height);
    global uchar *corner = surface_at(arena, external, surface, begin_x - left, 0);
    const ycc_column column = start_column(job, x);
    const int step = 2 * (get_local_size(0) / ROW_ITEMS), own_y = tile_y + 2 * pair;

    /* Samples are loaded a turn ahead, to hide their latency. */
    ycc_samples samples = {0};
    if (is_ycc && x < end_x && own_y < end_y)
        samples = load_pair(arena, &column, own_y, rows_of(own_y, top, end_y));
    for (int done = 0; done < end_y - tile_y; done += step) {
        const int y = own_y + done;
        const uint2 rows = rows_of(y, top, end_y);
        global uchar *upper_to = corner + (y - top) * surface.y_step,
                     *lower_to = upper_to + surface.y_step;
        local uint *upper = staging_for(staged[2 * pair], upper_to, first * channels);
        local uint *lower = staging_for(staged[2 * pair + 1], lower_to, first * channels);
        const uint own = 2 * channels * lane;
        if (is_ycc && x < end_x && y < end_y)
            stage_pair(&column, &samples, upper + own, lower + own, channels);
        if (is_ycc && x < end_x && y + step < end_y)
            samples = load_pair(arena, &column, y + step, rows_of(y + step, top, end_y));
#pragma unroll 1
        for (uint i = 0; !is_ycc && x < end_x && y < end_y && i < 2; i++)
            stage_pixels((i ? lower : upper) + own, make_pixels(arena, job, x, i ? rows.y : rows.x),
                         channels);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y >= top && y < end_y)
            store_row(upper_to, surface, upper, first, count, lane);
        if (y + 1 < end_y)
            store_row(lower_to, surface, lower, first, count, lane);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Oclgrind gives a kernel the local memory of every other whose name starts with its own. */
kernel void odct_color_any(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local staged_row staged[2 * ODCT_MAX_GROUP / ROW_ITEMS];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coloring *job = AT(odct_coloring, tile.descriptor);
    if (!is_exact(arena, job->flags))
        return;
    color_tile(arena, external, job, tile.number, staged, false);
    REJOIN();
}

kernel void odct_color_ycc(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local staged_row staged[2 * ODCT_MAX_GROUP / ROW_ITEMS];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coloring *job = AT(odct_coloring, tile.descriptor);
    if (!is_exact(arena, job->flags))
        return;
    color_tile(arena, external, job, tile.number, staged, true);
    REJOIN();
}
