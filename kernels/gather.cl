/* Picking columns and rows by two lists that the host supplies: a work-item per pixel produced. */
#include "kernels/pass.cl"

kernel void odct_gather(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_gathering job = *AT(odct_gathering, tile.descriptor);
    const odct_raster_pass pass = job.pass;
    if (!is_exact(arena, pass.flags))
        return;
    FOR_MY_PIXELS (i, pass, tile, ODCT_RUN_TILE) {
        const uint x = i % pass.width, y = i / pass.width;
        const uint column = AT(uint, job.sources)[x], row = AT(uint, job.sources)[pass.width + y];
        global uchar *to = surface_at(arena, external, pass.to, x, y);
        if (pass.sample_size == 1)
            store_pixel(to, pass.to,
                        column == ODCT_OUTSIDE || row == ODCT_OUTSIDE
                            ? job.fill
                            : load_pixel(arena, pass.from, column, row));
        for (uint c = 0; pass.sample_size > 1 && c < pass.channels; c++)
            store_sample(to + c * pass.to.channel_step, pass.sample_size,
                         load_same_sample(arena, &pass, column, row, c));
    }
}
