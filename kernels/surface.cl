/* Loading pixels and storing them. In a word, a pixel has its first channel in the lowest byte. */
#include "kernels/common.cl"
#include "kernels/pixels.h"

INLINE global uchar *surface_at(global uchar *arena, global uchar *external, odct_surface surface,
                                uint x, uint y)
{
    return (surface.external ? external : arena) +
           (surface.origin + x * surface.x_step + y * surface.y_step);
}

/* One pixel of a raster of 8-bit samples. */
INLINE uint load_pixel(global uchar *arena, odct_raster raster, uint x, uint y)
{
    global const uchar *row = AT(uchar, raster.origin + y * raster.pitch);
    return raster.pixel_size > 1 ? ((global const uint *)row)[x] : row[x];
}

/* These two take an aligned sample of 1, 2 or 4 bytes. */
INLINE uint load_sample(global const uchar *from, uint size)
{
    if (size == 1)
        return *from;
    return size == 2 ? *(global const ushort *)from : *(global const uint *)from;
}

INLINE void store_sample(global uchar *to, uint size, uint sample)
{
    if (size == 4)
        *(global uint *)to = sample;
    else if (size == 2)
        *(global ushort *)to = sample;
    else
        *to = sample;
}

/* Whether the pixel at `to`, and so each of the others, is an aligned word. */
INLINE bool holds_words(global const uchar *to, odct_surface surface)
{
    return surface.channels == 4 && ((size_t)to | surface.y_step) % 4 == 0;
}

/* Stores the low `surface.channels` bytes of `pixel`. */
INLINE void store_pixel(global uchar *to, odct_surface surface, uint pixel)
{
    if (holds_words(to, surface)) {
        *(global uint *)to = pixel;
        return;
    }
    for (uint c = 0; c < surface.channels; c++)
        to[c * surface.channel_step] = pixel >> 8 * c;
}

/* Four pixels of three channels, without gaps. */
INLINE uint3 pack_triples(uint4 pixels)
{
    const uint4 p = pixels & 0xFFFFFF;
    return (uint3)(p.x | p.y << 24, p.y >> 8 | p.z << 16, p.z >> 16 | p.w << 8);
}

/* Stores four neighbours in a row as whole words, if the surface lets it. */
INLINE bool store_as_words(global uchar *to, odct_surface surface, uint4 pixels)
{
    const uint step = abs(surface.x_step);
    if (surface.x_step < 0) {
        to -= 3 * step;
        pixels = pixels.wzyx;
    }
    const bool planes_aligned = surface.channels == 1 || surface.channel_step % 4 == 0;
    if ((size_t)to % 4 || !(step == 3 || (step == 1 && planes_aligned)))
        return false;
    if (step == 3)
        vstore3(pack_triples(pixels), 0, (global uint *)to);
    for (uint c = 0; step == 1 && c < surface.channels; c++)
        *(global uint *)(to + c * surface.channel_step) =
            pack_bytes(as_int4(pixels >> 8 * c & 255));
    return true;
}
