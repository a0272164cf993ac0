/* Pillow's affine transform: a work-item per pixel produced. A device without double precision is
 * given only maps that take the nearest pixel. */
#include "kernels/pass.cl"

INLINE uint nearest_pixel(global uchar *arena, const odct_warping *job, uint x, uint y)
{
    const int64_t *m = job->map.matrix;
    const uint column = (int)((uint)m[0] * x + (uint)m[1] * y + (uint)m[2]) >> 16;
    const uint row = (int)((uint)m[3] * x + (uint)m[4] * y + (uint)m[5]) >> 16;
    const odct_raster from = job->pass.from;
    return column < from.width && row < from.height ? load_pixel(arena, from, column, row)
                                                    : job->map.fill;
}

#ifdef ODCT_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "kernels/steps/interpolation.h"

/* `taps` is a constant. */
INLINE uint interpolated_pixel(global uchar *arena, const odct_warping *job, uint x, uint y,
                               uint taps)
{
    const odct_raster from = job->pass.from;
    double matrix[6];
#pragma unroll
    for (uint i = 0; i < 6; i++)
        matrix[i] = as_double(job->map.matrix[i]);
    const double u = odct_source_coordinate(matrix, x, y);
    const double v = odct_source_coordinate(matrix + 3, x, y);
    if (u < 0 || u >= from.width || v < 0 || v >= from.height)
        return job->map.fill;
    const double column = floor(u - 0.5), row = floor(v - 0.5);
    const int left = (int)column + 1 - (int)taps / 2, top = (int)row + 1 - (int)taps / 2;

    uint pixels[4][4];
#pragma unroll
    for (int j = 0; j < 4; j++)
#pragma unroll
        for (int i = 0; i < 4; i++)
            pixels[j][i] = i < taps && j < taps
                               ? load_pixel(arena, from, clamp(left + i, 0, (int)from.width - 1),
                                            clamp(top + j, 0, (int)from.height - 1))
                               : 0;
    uint pixel = 0;
    for (uint c = 0; c < job->pass.channels; c++) {
        double rows[4];
#pragma unroll
        for (uint j = 0; j < 4; j++) {
            const int levels[4] = {channel_of(pixels[j][0], c), channel_of(pixels[j][1], c),
                                   channel_of(pixels[j][2], c), channel_of(pixels[j][3], c)};
            rows[j] = odct_interpolate_row(levels, taps, u - 0.5 - column);
        }
        pixel |= odct_interpolate_column(rows, taps, v - 0.5 - row) << 8 * c;
    }
    return pixel;
}
#endif

INLINE uint mapped_pixel(global uchar *arena, const odct_warping *job, uint x, uint y)
{
#ifdef ODCT_DOUBLES
    if (job->map.taps == 4)
        return interpolated_pixel(arena, job, x, y, 4);
    if (job->map.taps == 2)
        return interpolated_pixel(arena, job, x, y, 2);
#endif
    return nearest_pixel(arena, job, x, y);
}

kernel void odct_affine(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_warping job = *AT(odct_warping, tile.descriptor);
    if (!is_exact(arena, job.pass.flags))
        return;
    FOR_MY_PIXELS (i, job.pass, tile, ODCT_RUN_TILE) {
        const uint x = i % job.pass.width, y = i / job.pass.width;
        put_pixel(arena, external, &job.pass, x, y,
                  mapped_pixel(arena, &job, job.map.left + x, job.map.top + y));
    }
}
