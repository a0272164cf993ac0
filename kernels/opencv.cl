/* OpenCV's resize, along both axes at once: a work-item per pixel produced. The host supplies the
 * taps. */
#include "kernels/pass.cl"
#include "kernels/steps/opencv.h"

INLINE uint from_two_taps(global uchar *arena, const odct_raster_pass *pass, odct_taps across,
                          odct_taps down)
{
    const uint4 corners = (uint4)(load_pixel(arena, pass->from, across.first, down.first),
                                  load_pixel(arena, pass->from, across.last, down.first),
                                  load_pixel(arena, pass->from, across.first, down.last),
                                  load_pixel(arena, pass->from, across.last, down.last));
    uint pixel = 0;
    for (uint c = 0; c < pass->channels; c++) {
        const int4 levels = as_int4(corners >> 8 * c & 255);
        pixel |= odct_two_taps_down(down, odct_two_taps_across(across, levels.x, levels.y),
                                    odct_two_taps_across(across, levels.z, levels.w))
                 << 8 * c;
    }
    return pixel;
}

INLINE float4 mean_of_whole_cell(global uchar *arena, const odct_opencv_resizing *job,
                                 odct_taps across, odct_taps down)
{
    int4 sum = 0;
    for (uint y = down.first; y <= down.last; y++)
        for (uint x = across.first; x <= across.last; x++)
            sum += unpack_bytes(load_pixel(arena, job->pass.from, x, y));
    return ODCT_PRODUCT(float4, convert_float4(sum), job->cell_scale);
}

INLINE float4 mean_of_partial_cell(global uchar *arena, odct_raster from, odct_taps across,
                                   odct_taps down)
{
    float4 sum = 0;
    for (uint y = down.first; y <= down.last; y++) {
        float4 row = 0;
        for (uint x = across.first; x <= across.last; x++)
            row += ODCT_PRODUCT(float4, convert_float4(unpack_bytes(load_pixel(arena, from, x, y))),
                                odct_tap_weight(across, x));
        sum += ODCT_PRODUCT(float4, row, odct_tap_weight(down, y));
    }
    return sum;
}

INLINE uint resized_pixel(global uchar *arena, const odct_opencv_resizing *job, odct_taps across,
                          odct_taps down)
{
    if (job->method == ODCT_TWO_TAPS)
        return from_two_taps(arena, &job->pass, across, down);
    const float4 mean = job->method == ODCT_WHOLE_CELLS
                            ? mean_of_whole_cell(arena, job, across, down)
                            : mean_of_partial_cell(arena, job->pass.from, across, down);
    return odct_round_level(mean.x) | odct_round_level(mean.y) << 8 |
           odct_round_level(mean.z) << 16 | odct_round_level(mean.w) << 24;
}

kernel void odct_opencv_resize(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_opencv_resizing job = *AT(odct_opencv_resizing, tile.descriptor);
    if (!is_exact(arena, job.pass.flags))
        return;
    global const odct_taps *taps = AT(odct_taps, job.taps);
    FOR_MY_PIXELS (i, job.pass, tile, ODCT_RUN_TILE) {
        const uint x = i % job.pass.width, y = i / job.pass.width;
        put_pixel(arena, external, &job.pass, x, y,
                  resized_pixel(arena, &job, taps[x], taps[job.pass.width + y]));
    }
}
