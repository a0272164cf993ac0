/* Pillow's Image.reduce: a work-item per pixel produced, which is the mean of a cell, and a
 * work-group per run of such pixels. */
#include "kernels/surface.cl"

kernel void odct_reduce(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_reduction job = *AT(odct_reduction, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint first = tile.number * ODCT_REDUCE_TILE;
    const uint end = min(first + ODCT_REDUCE_TILE, job.width * job.height);

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint x = i % job.width, y = i / job.width;
        const uint left = x * job.cell_width, top = y * job.cell_height;
        const uint width = min(job.cell_width, job.from.width - left);
        const uint height = min(job.cell_height, job.from.height - top);
        uint4 sum = width * height / 2;
        for (uint n = 0; n < height; n++)
            for (uint m = 0; m < width; m++)
                sum += as_uint4(unpack_bytes(load_pixel(arena, job.from, left + m, top + n)));
        const uint edge = (width < job.cell_width ? 1 : 0) + (height < job.cell_height ? 2 : 0);
        const uint factor = AT(odct_reduction, tile.descriptor)->factors[edge];
        store_pixel(surface_at(arena, external, job.to, x, y), job.to,
                    pack_bytes(as_int4(sum * factor >> 24)));
    }
}
