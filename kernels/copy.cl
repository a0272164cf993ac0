/* Copying samples of any size from one surface to another. On the way they can be looked up in a
 * table, shifted and padded. A work-item takes a column of samples in a tile, so that neighbouring
 * work-items store side by side, in planes or interleaved. */
#include "kernels/surface.cl"

/* `size` is the job's `to_size`, as a constant. */
INLINE void copy_column(global uchar *arena, global uchar *external, const odct_copying *job,
                        uint x, uint c, uint top, uint fill, uint size)
{
    const uint bottom = min(top + ODCT_COPY_TILE_ROWS, job->height), from_x = x + job->left;
    const uint rows = from_x < job->from_width ? job->from_height : 0;
    global const uchar *column =
        surface_at(arena, external, job->from, from_x, 0) + c * job->from.channel_step;
    global uchar *to = surface_at(arena, external, job->to, x, top) + c * job->to.channel_step;
    for (uint y = top; y < bottom; y++, to += job->to.y_step) {
        const uint from_y = y + job->top;
        uint sample = fill;
        if (from_y < rows) {
            sample = load_sample(column + from_y * job->from.y_step, job->from_size);
            if (job->table)
                sample = load_sample(
                    AT(uchar, job->table + (job->table_length * c + sample) * size), size);
        }
        store_sample(to, size, sample);
    }
}

kernel void odct_copy(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_copying job = *AT(odct_copying, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint first = tile.number % job.tiles_wide * ODCT_COPY_TILE_SAMPLES;
    const uint top = tile.number / job.tiles_wide * ODCT_COPY_TILE_ROWS;
    const uint end = min(first + ODCT_COPY_TILE_SAMPLES, job.width * job.channels);
    const bool planar = abs(job.to.x_step) == job.to_size;

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint x = planar ? i % job.width : i / job.channels;
        const uint c = planar ? i / job.width : i % job.channels;
        const uint fill = AT(odct_copying, tile.descriptor)->fill[c];
        if (job.to_size == 4)
            copy_column(arena, external, &job, x, c, top, fill, 4);
        else if (job.to_size == 2)
            copy_column(arena, external, &job, x, c, top, fill, 2);
        else
            copy_column(arena, external, &job, x, c, top, fill, 1);
    }
}
