/* The colour step. A work-group takes a tile, a few pairs of rows at a time. A work-item makes
 * eight pixels of both rows in local memory, and then those of a row store it together.
 *
 *   odct_color_any   for any image
 *   odct_color_ycc   for most photos, the short way */
#include "kernels/convert.cl"
#include "kernels/staging.cl"
#include "kernels/ycc.cl"

/* Eight pixels, each with its first channel in the lowest byte. */
INLINE uint8 make_pixels(global uchar *arena, global const odct_coloring *job, uint x, uint y)
{
    const uint steps = job->conversion;
    const eight_pixels in = convert_pixels(arena, job, x, y, 255);
    const uint8 pixels =
        as_uint8(in.b << 8 | in.d << 24) |
        as_uint8(steps & ODCT_SWAP_RED_BLUE ? in.c | in.a << 16 : in.a | in.c << 16);
    /* Taken from `pixels`, alpha would become a funnel shift, which Oclgrind lacks. */
    return steps & ODCT_ALPHA_FIRST ? pixels << 8 | as_uint8(in.d & 255) : pixels;
}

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
    const int group_rows = 2 * (get_local_size(0) / ROW_ITEMS), step = max(group_rows, 16);

    /* Rows that are 16 apart are aligned alike, so the inner loop has little to work out. */
    for (int skipped = 0; skipped < step; skipped += group_rows) {
        const int own_y = tile_y + skipped + 2 * pair;
        global uchar *upper_to = corner + (own_y - top) * surface.y_step;
        global uchar *lower_to = upper_to + surface.y_step;
        const row_share upper =
            share_row(staged[2 * pair], upper_to, first * channels, count * channels, lane);
        const row_share lower =
            share_row(staged[2 * pair + 1], lower_to, first * channels, count * channels, lane);
        const uint own = 2 * channels * lane;

        /* Samples are loaded a turn ahead, to hide their latency. */
        ycc_samples samples = {0};
        if (is_ycc && x < end_x && own_y < end_y)
            samples = load_pair(arena, &column, own_y, rows_of(own_y, top, end_y));
        for (int done = 0; done < end_y - tile_y; done += step) {
            const int y = own_y + done;
            const uint2 rows = rows_of(y, top, end_y);
            if (is_ycc && x < end_x && y < end_y)
                stage_pair(&column, &samples, upper.staged + own, lower.staged + own, channels);
            if (is_ycc && x < end_x && y + step < end_y)
                samples = load_pair(arena, &column, y + step, rows_of(y + step, top, end_y));
#pragma unroll 1
            for (uint i = 0; !is_ycc && x < end_x && y < end_y && i < 2; i++)
                stage_pixels((i ? lower.staged : upper.staged) + own,
                             make_pixels(arena, job, x, i ? rows.y : rows.x), channels);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (y >= top && y < end_y)
                store_row(upper_to, surface, &upper, first, count, lane);
            if (y + 1 < end_y)
                store_row(lower_to, surface, &lower, first, count, lane);
            upper_to += step * surface.y_step;
            lower_to += step * surface.y_step;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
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
