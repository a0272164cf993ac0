/* The colour step for deep samples. A work-group takes a tile, a few rows at a time. A work-item
 * makes eight pixels in local memory, and then those of a row store it together. */
#include "kernels/convert.cl"
#include "kernels/staging.cl"

INLINE eight_pixels make_deep_pixels(global uchar *arena, global const odct_coloring *job, uint x,
                                     uint y)
{
    const uint steps = job->conversion;
    eight_pixels made = convert_pixels(arena, job, x, y, steps & ODCT_WIDE_ALPHA ? 65535 : 4095);
    if (steps & ODCT_SWAP_RED_BLUE)
        made = (eight_pixels){made.c, made.b, made.a, made.d};
    if (steps & ODCT_ALPHA_FIRST)
        made = (eight_pixels){made.d, made.a, made.b, made.c};
    return made;
}

/* Writes eight pixels to local memory with no gaps, two samples to a word. */
INLINE void stage_deep_pixels(local uint *to, eight_pixels in, uint channels)
{
    const uint8 a = as_uint8(in.a), b = as_uint8(in.b), c = as_uint8(in.c), ab = a | b << 16;
    if (channels == 1) {
        vstore4(a.even | a.odd << 16, 0, to);
    } else if (channels == 2) {
        vstore8(ab, 0, to);
    } else if (channels == 3) {
        const uint4 p = ab.even, q = c.even | a.odd << 16, r = b.odd | c.odd << 16;
        vstore8((uint8)(p.x, q.x, r.x, p.y, q.y, r.y, p.z, q.z), 0, to);
        vstore4((uint4)(r.z, p.w, q.w, r.w), 2, to);
    } else {
        const uint8 cd = c | as_uint8(in.d) << 16;
        vstore8((uint8)(ab.s0, cd.s0, ab.s1, cd.s1, ab.s2, cd.s2, ab.s3, cd.s3), 0, to);
        vstore8((uint8)(ab.s4, cd.s4, ab.s5, cd.s5, ab.s6, cd.s6, ab.s7, cd.s7), 1, to);
    }
}

kernel void odct_deep_color(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local staged_row staged[ODCT_MAX_GROUP / ROW_ITEMS];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coloring *job = AT(odct_coloring, tile.descriptor);
    if (!is_exact(arena, job->flags))
        return;
    const odct_surface surface = job->to;
    const uint channels = surface.channels, left = job->left, top = job->top;
    const uint pixel_size = SAMPLE_SIZE * channels;
    const uint lane = get_local_id(0) % ROW_ITEMS, team = get_local_id(0) / ROW_ITEMS;
    const uint tile_x = left / 8 * 8 + tile.number % job->tiles_wide * ODCT_COLOR_TILE_WIDTH;
    const uint begin_x = max(tile_x, left), x = tile_x + 8 * lane, first = begin_x - tile_x;
    const uint end_x = min(tile_x + ODCT_COLOR_TILE_WIDTH, left + job->width);
    const uint tile_y = top + tile.number / job->tiles_wide * ODCT_COLOR_TILE_HEIGHT;
    const uint end_y = min(tile_y + ODCT_COLOR_TILE_HEIGHT, top + job->height);

    for (uint turn = tile_y; turn < end_y; turn += get_local_size(0) / ROW_ITEMS) {
        const uint y = turn + team;
        global uchar *to = surface_at(arena, external, surface, begin_x - left, y - top);
        const row_share share =
            share_row(staged[team], to, pixel_size * first, pixel_size * (end_x - begin_x), lane);
        if (x < end_x && y < end_y)
            stage_deep_pixels(share.staged + 4 * channels * lane,
                              make_deep_pixels(arena, job, x, y), channels);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y < end_y)
            store_row(to, surface, &share, first, end_x - begin_x, lane);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    REJOIN();
}
