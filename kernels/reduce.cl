/* Pillow's Image.reduce, from one raster to another: a work-item per pixel produced, which is the
 * mean of a cell, and a work-group per run of such pixels. */
#include "kernels/common.cl"
#include "kernels/pixels.h"

kernel void odct_reduce(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_reduction job = *AT(odct_reduction, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint first = tile.number * ODCT_REDUCE_TILE, size = job.from.pixel_size;
    const uint end = min(first + ODCT_REDUCE_TILE, job.to.width * job.to.height);

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint x = i % job.to.width, y = i / job.to.width;
        const uint left = x * job.cell_width, top = y * job.cell_height;
        const uint width = min(job.cell_width, job.from.width - left);
        const uint height = min(job.cell_height, job.from.height - top);
        global const uchar *row = AT(uchar, job.from.origin + top * job.from.pitch + left * size);
        uint4 sum = width * height / 2;
        for (uint n = 0; n < height; n++, row += job.from.pitch) {
            for (uint m = 0; m < width; m++) {
                const uint pixel = size > 1 ? ((global const uint *)row)[m] : row[m];
                sum += as_uint4(unpack_bytes(pixel ^ job.inversion));
            }
        }
        const uint edge = (width < job.cell_width ? 1 : 0) + (height < job.cell_height ? 2 : 0);
        const uint factor = AT(odct_reduction, tile.descriptor)->factors[edge];
        const uint mean = pack_bytes(as_int4(sum * factor >> 24)) ^ job.inversion;
        global uchar *to = AT(uchar, job.to.origin + y * job.to.pitch + x * size);
        if (size > 1)
            *(global uint *)to = mean;
        else
            *to = mean;
    }
}
