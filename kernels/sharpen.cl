/* Pillow's ImageEnhance.Sharpness: a work-item per pixel. The outermost pixels stay as they are. */
#include "kernels/pass.cl"

kernel void odct_sharpen(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sharpening job = *AT(odct_sharpening, tile.descriptor);
    if (!is_exact(arena, job.pass.flags))
        return;
    FOR_MY_PIXELS (i, job.pass, tile, ODCT_RUN_TILE) {
        const uint x = i % job.pass.width, y = i / job.pass.width;
        uint pixel = load_pixel(arena, job.pass.from, x, y);
        if (x > 0 && y > 0 && x + 1 < job.pass.width && y + 1 < job.pass.height) {
            uint2 sums = 0;
#pragma unroll
            for (uint n = 0; n < 9; n++)
                sums += spread(load_pixel(arena, job.pass.from, x + n % 3 - 1, y + n / 3 - 1));
            const uint4 sum = spread_channels(sums), level = channels_of(pixel);
            const uint sharp = odct_sharpen_level(level.x, sum.x, job.factor) |
                               odct_sharpen_level(level.y, sum.y, job.factor) << 8 |
                               odct_sharpen_level(level.z, sum.z, job.factor) << 16 |
                               odct_sharpen_level(level.w, sum.w, job.factor) << 24;
            const uint alpha = job.alpha == ODCT_NO_ALPHA ? 0 : 255u << 8 * job.alpha;
            pixel = (sharp & ~alpha) | (pixel & alpha);
        }
        put_pixel(arena, external, &job.pass, x, y, pixel);
    }
}
