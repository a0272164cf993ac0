/* What the kernels of steps.cl share. */
#include "kernels/steps.h"
#include "kernels/surface.cl"

/* Gives each work-item its share of a run of the output's pixels, by their number `i`. */
#define FOR_MY_PIXELS(i, pass, tile, run)                                                          \
    for (uint i = (tile).number * (run) + get_local_id(0),                                         \
              end = min(((tile).number + 1) * (run), (pass).width * (pass).height);                \
         i < end; i += get_local_size(0))

INLINE uint channel_of(uint pixel, uint c)
{
    return pixel >> 8 * c & 255;
}

INLINE uint4 channels_of(uint pixel)
{
    return as_uint4(unpack_bytes(pixel));
}

/* A pixel's channels with 16 bits each, so that two additions sum all four. */
INLINE uint2 spread(uint pixel)
{
    return (uint2)(pixel, pixel >> 8) & 0x00FF00FF;
}

INLINE uint4 spread_channels(uint2 sums)
{
    return (uint4)(sums & 0xFFFF, sums >> 16);
}

INLINE void put_pixel(global uchar *arena, global uchar *external, const odct_raster_pass *pass,
                      uint x, uint y, uint pixel)
{
    store_pixel(surface_at(arena, external, pass->to, x, y), pass->to, pixel);
}

/* One sample of a raster whose samples have the size of the output's. */
INLINE uint load_same_sample(global uchar *arena, const odct_raster_pass *pass, uint x, uint y,
                             uint c)
{
    return load_sample(AT(uchar, pass->from.origin + y * pass->from.pitch +
                                     x * pass->from.pixel_size + c * pass->sample_size),
                       pass->sample_size);
}
