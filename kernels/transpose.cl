/* Transposing pixels, for EXIF orientations 5 to 8. A work-group reads a tile row by row into local
 * memory and writes it column by column, so that both sides touch consecutive addresses. */
#include "kernels/surface.cl"

#define TILE_WORDS (ODCT_TRANSPOSE_TILE_BYTES / 4)

/* The spare word puts the words of a column into different banks. */
typedef uint tile_row[TILE_WORDS + 1];

/* A work-item turns four rows of four one-byte pixels at a time. */
INLINE void write_quads(global uchar *to, long y_step, local const tile_row *staged)
{
    const uint quads_high = ODCT_TRANSPOSE_TILE_ROWS / 4;
    for (uint i = get_local_id(0); i < quads_high * TILE_WORDS; i += get_local_size(0)) {
        const uint y = i % quads_high * 4, word = i / quads_high;
        const uchar16 in = as_uchar16((uint4)(staged[y][word], staged[y + 1][word],
                                              staged[y + 2][word], staged[y + 3][word]));
        global uchar *out = to + 4 * word * y_step + y;
        *(global uint *)out = as_uint(in.s048c);
        *(global uint *)(out + y_step) = as_uint(in.s159d);
        *(global uint *)(out + 2 * y_step) = as_uint(in.s26ae);
        *(global uint *)(out + 3 * y_step) = as_uint(in.s37bf);
    }
}

INLINE void write_pixels(global uchar *to, odct_surface surface, local const tile_row *staged,
                         uint width, uint height, uint pixel_size)
{
    for (uint i = get_local_id(0); i < width * ODCT_TRANSPOSE_TILE_ROWS; i += get_local_size(0)) {
        const uint y = i % ODCT_TRANSPOSE_TILE_ROWS, x = i / ODCT_TRANSPOSE_TILE_ROWS;
        if (y < height)
            store_pixel(to + y * surface.x_step + x * surface.y_step, surface,
                        pixel_size == 4 ? staged[y][x] : staged[y][x / 4] >> x % 4 * 8);
    }
}

kernel void odct_transpose(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local tile_row staged[ODCT_TRANSPOSE_TILE_ROWS];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_transposition job = *AT(odct_transposition, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint pixel_size = job.from.pixel_size;
    const uint tile_width = ODCT_TRANSPOSE_TILE_BYTES / pixel_size;
    const uint left = tile.number % job.tiles_wide * tile_width;
    const uint top = tile.number / job.tiles_wide * ODCT_TRANSPOSE_TILE_ROWS;
    const uint width = min(tile_width, job.from.width - left);
    const uint height = min((uint)ODCT_TRANSPOSE_TILE_ROWS, job.from.height - top);

    global const uchar *from =
        AT(uchar, job.from.origin + top * job.from.pitch + left * pixel_size);
    for (uint i = get_local_id(0); i < height * TILE_WORDS / 4; i += get_local_size(0)) {
        const uint y = i / (TILE_WORDS / 4), part = i % (TILE_WORDS / 4);
        if (16 * part < width * pixel_size)
            vstore4(((global const uint4 *)(from + y * job.from.pitch))[part], part, staged[y]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    global uchar *to = surface_at(arena, external, job.to, top, left);
    const bool is_whole = width == ODCT_TRANSPOSE_TILE_BYTES && height == ODCT_TRANSPOSE_TILE_ROWS;
    if (is_whole && job.to.x_step == 1 && ((size_t)to | job.to.y_step) % 4 == 0)
        write_quads(to, job.to.y_step, staged);
    else
        write_pixels(to, job.to, staged, width, height, pixel_size);
    REJOIN();
}
