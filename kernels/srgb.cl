/* The conversion to sRGB, from a raster of 8-bit samples. A work-item takes a quad, which it loads
 * whole: a raster's rows are padded, and no value of a pixel leads outside the tables. */
#include "kernels/srgb.h"
#include "kernels/surface.cl"

INLINE uint4 load_row_quad(global uchar *arena, odct_raster raster, uint quad, uint y)
{
    global const uchar *row = AT(uchar, raster.origin + y * raster.pitch);
    return raster.pixel_size > 1 ? ((global const uint4 *)row)[quad]
                                 : convert_uint4(((global const uchar4 *)row)[quad]);
}

/* Stores the first `count` pixels, or all four if it is greater. */
INLINE void store_row_quad(global uchar *to, odct_surface surface, uint4 pixels, uint count)
{
    if (count >= 4 && surface.x_step == 4 && (size_t)to % 16 == 0) {
        *(global uint4 *)to = pixels;
        return;
    }
    if (count >= 4 && store_as_words(to, surface, pixels))
        return;
    for (uint i = 0; i < min(count, 4u); i++, to += surface.x_step, pixels = pixels.yzwx)
        store_pixel(to, surface, pixels.x);
}

kernel void odct_to_srgb(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_srgb_conversion job = *AT(odct_srgb_conversion, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    global const uchar *tables = AT(uchar, job.tables);
    const odct_srgb_recipe recipe = job.recipe;
    const uint first = tile.number * ODCT_SRGB_TILE;
    const uint end = min(first + ODCT_SRGB_TILE, job.quads_wide * job.from.height);

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint quad = i % job.quads_wide, y = i / job.quads_wide;
        const uint count = job.from.width - 4 * quad;
        uint4 pixels = load_row_quad(arena, job.from, quad, y);
        /* Photos mostly have a matrix and RGB, and then the lookups of all four overlap. */
        if (recipe.method == ODCT_SRGB_BY_MATRIX && !(recipe.from | recipe.to) && count >= 4) {
            global const odct_matrix_tables *matrix = (global const odct_matrix_tables *)tables;
            pixels = ((pixels >> 24 | recipe.added_alpha) << 24) |
                     (uint4)(odct_by_matrix(matrix, pixels.x), odct_by_matrix(matrix, pixels.y),
                             odct_by_matrix(matrix, pixels.z), odct_by_matrix(matrix, pixels.w));
        } else {
            for (uint n = 0; n < 4; n++) {
                const uint pixel = odct_srgb_unpack(recipe, n < count ? pixels.x : 0);
                const uint color = odct_srgb_color(recipe.method, tables, pixel);
                pixels = (uint4)(pixels.yzw, odct_srgb_pack(recipe, color, pixel));
            }
        }
        store_row_quad(surface_at(arena, external, job.to, 4 * quad, y), job.to, pixels, count);
    }
}
