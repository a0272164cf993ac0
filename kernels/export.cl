/* Giving out the coefficients of a component. A work-group takes a tile of blocks, and a work-item
 * a row of one, so that neighbours store side by side. */
#include "kernels/common.cl"
#include "kernels/planes.h"

kernel void odct_export(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_exporting job = *AT(odct_exporting, tile.descriptor);
    const odct_turned_blocks from = job.from;
    if (!is_exact(arena, from.flags))
        return;
    global short *to = (global short *)((job.external ? external : arena) + job.to);
    const uint end =
        8 * min((tile.number + 1) * ODCT_BLOCK_TILE, from.blocks_wide * from.blocks_high);
    /* The plane's blocks are transposed already. The group's size is a multiple of 8, so a
     * work-item keeps to one row. */
    const uint y = get_local_id(0) % 8, step = from.transposes ? 1 : 8;
    const short even = from.flips_y && y % 2 ? -1 : 1, odd = from.flips_x ? -even : even;
    for (uint row = 8 * tile.number * ODCT_BLOCK_TILE + get_local_id(0); row < end;
         row += get_local_size(0)) {
        const uint block = row / 8;
        global const short *in = AT(short, from.corner + block % from.blocks_wide * from.x_step +
                                               block / from.blocks_wide * from.y_step) +
                                 y * (9 - step);
        const short8 terms = (short8)(in[0], in[step], in[2 * step], in[3 * step], in[4 * step],
                                      in[5 * step], in[6 * step], in[7 * step]) *
                             (short8)(even, odd, even, odd, even, odd, even, odd);
        if ((size_t)to % 16 == 0)
            ((global short8 *)to)[row] = terms;
        else
            vstore8(terms, row, to);
    }
}
