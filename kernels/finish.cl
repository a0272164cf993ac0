/* Padding pixels and looking their samples up in a table. A work-item takes a column of samples in
 * a tile, so that neighbouring work-items store side by side, in planes or interleaved. */
#include "kernels/surface.cl"

/* `size` is a constant. */
INLINE void finish_column(global uchar *arena, global uchar *external, const odct_finishing *job,
                          uint x, uint c, uint top, uint fill, uint size)
{
    const uint bottom = min(top + ODCT_FINISH_TILE_ROWS, job->height);
    const uint rows = x - job->left < job->from.width ? job->from.height : 0;
    const odct_offset column = job->from.origin + (x - job->left) * job->from.pixel_size;
    global uchar *to = surface_at(arena, external, job->to, x, top) + c * job->to.channel_step;
    for (uint y = top; y < bottom; y++, to += job->to.y_step) {
        uint sample = fill;
        if (y - job->top < rows) {
            sample = *SAMPLE_AT(column + (y - job->top) * job->from.pitch, c);
            const odct_offset entry = job->table + (job->table_length * c + sample) * size;
            if (job->table)
                sample = size == 4 ? *AT(uint, entry)
                                   : (size == 2 ? *AT(ushort, entry) : *AT(uchar, entry));
        }
        if (size == 4)
            *(global uint *)to = sample;
        else if (size == 2)
            *(global ushort *)to = sample;
        else
            *to = sample;
    }
}

kernel void odct_finish(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_finishing job = *AT(odct_finishing, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint first = tile.number % job.tiles_wide * ODCT_FINISH_TILE_SAMPLES;
    const uint top = tile.number / job.tiles_wide * ODCT_FINISH_TILE_ROWS;
    const uint end = min(first + ODCT_FINISH_TILE_SAMPLES, job.width * job.to.channels);
    const bool planar = job.to.x_step == job.sample_size;

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint x = planar ? i % job.width : i / job.to.channels;
        const uint c = planar ? i / job.width : i % job.to.channels;
        const uint fill = AT(odct_finishing, tile.descriptor)->fill[c];
        if (job.sample_size == 4)
            finish_column(arena, external, &job, x, c, top, fill, 4);
        else if (job.sample_size == 2)
            finish_column(arena, external, &job, x, c, top, fill, 2);
        else
            finish_column(arena, external, &job, x, c, top, fill, 1);
    }
}
