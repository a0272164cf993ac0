/* From the decoder's blocks to the encoder's, turned on the way. A work-group takes a tile of one
 * component, in the encoder's order. A work-item puts a block into local memory in zigzag order,
 * and there gathers its non-zero terms. */
#include "kernels/quantized.cl"
#include "kernels/tables.h"

/* The standard tables have a code for any term up to this size, and for the difference of two DC
 * terms even if one is -1024, which is black. */
enum { MAX_TERM = 1023 };

/* The plane's blocks are transposed, so each of their rows is a column unless the turn undoes that.
 * To mirror a block is to negate its odd frequencies along that axis. */
INLINE void load_turned(global const short8 *rows, const odct_turned_blocks *from,
                        local short *terms)
{
    const uint step = from->transposes ? 1 : 8;
    const bool flips_rows = from->transposes ? from->flips_y : from->flips_x;
    const bool flips_along = from->transposes ? from->flips_x : from->flips_y;
#pragma unroll 2
    for (uint row = 0; row < 8; row++) {
        const short even = flips_rows && row % 2 ? -1 : 1, odd = flips_along ? -even : even;
        const short8 in = rows[row];
        constant uchar *place = odct_zigzag + row * (9 - step);
        terms[place[0]] = in.s0 * even;
        terms[place[step]] = in.s1 * odd;
        terms[place[2 * step]] = in.s2 * even;
        terms[place[3 * step]] = in.s3 * odd;
        terms[place[4 * step]] = in.s4 * even;
        terms[place[5 * step]] = in.s5 * odd;
        terms[place[6 * step]] = in.s6 * even;
        terms[place[7 * step]] = in.s7 * odd;
    }
}

/* Puts the tokens in the place of the terms, and returns the head. A term that is too large is
 * clamped, so that the later kernels stay within their tables, and clears `is_in_range`. */
INLINE uint gather_tokens(local short *terms, bool *is_in_range)
{
    const int dc = clamp((int)terms[0], -MAX_TERM - 1, (int)MAX_TERM);
    uint next = 0, late = 0, excess = dc ^ terms[0];
#pragma unroll 3
    for (uint k = 1; k < 64; k++) {
        const int term = terms[k], value = clamp(term, -MAX_TERM, (int)MAX_TERM);
        excess |= value ^ term;
        late = k == 32 ? next : late;
        terms[next] = value * 32 + k % 32;
        next += value != 0;
    }
    *is_in_range &= excess == 0;
    return (uint)dc << 16 | late << 8 | next;
}

kernel void odct_tokenize(global uchar *arena, odct_offset tiles, local short *room)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_tokenizing job = *AT(odct_tokenizing, tile.descriptor);
    const odct_turned_blocks from = job.from;
    const uint item = get_local_id(0), items = get_local_size(0), slots = job.h * job.v;
    const uint end = min((tile.number + 1) * ODCT_BLOCK_TILE, job.to.mcus * slots);
    local short *terms = room + item * ODCT_LOCAL_BLOCK_TERMS;
    clear_counts(arena, job.to, tile.number == 0 && job.first_block == 0);

    /* If the scans were flagged, these are another image's blocks. odct_place then drops the file.
     */
    bool is_in_range = true;
    for (uint number = tile.number * ODCT_BLOCK_TILE + item; number < end; number += items) {
        const uint mcu = number / slots, slot = number % slots;
        const uint left = mcu % job.to.mcus_wide * job.h, x = left + slot % job.h;
        const uint y = mcu / job.to.mcus_wide * job.v + slot / job.h;
        /* A dummy block has the DC term of the last real one before it, and nothing else. */
        const uint real_y = min(y, from.blocks_high - 1);
        const uint real_x = min(y == real_y ? x : left + job.h - 1, from.blocks_wide - 1);
        load_turned(AT(short8, from.corner + real_x * from.x_step + real_y * from.y_step), &from,
                    terms);
        uint head = gather_tokens(terms, &is_in_range);
        head &= x == real_x && y == real_y ? ~0u : 0xFFFF0000;

        const uint block = job.first_block + number;
        AT(uint, job.to.heads)[block] = head;
        global uint2 *row = rows_of(arena, job.to.shelves, block);
        local const ushort *tokens = (local const ushort *)terms;
#pragma unroll 1
        for (uint j = 0; j < (head & 255); j += 4, row += ODCT_SHELF_BLOCKS)
            *row = (uint2)(tokens[j] | (uint)tokens[j + 1] << 16,
                           tokens[j + 2] | (uint)tokens[j + 3] << 16);
    }
    if (!is_in_range)
        atomic_or(&AT(odct_flags, from.flags)->out_of_range, 1);
}
