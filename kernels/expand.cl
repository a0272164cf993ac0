/* Decoding blocks whose starts are known: a work-item per block, a work-group per tile of a plane.
 * The scans have been checked by now, so every code is valid and every run ends inside its band. */
#include "kernels/fused.cl"
#include "kernels/trace.cl"

kernel void odct_expand_sequential(global uchar *arena, odct_offset tiles,
                                   local local_block *blocks)
{
    local uint4 table[LOOKUP_ENTRIES / 8];
    local uint8 factors[8];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const odct_membership member = *AT(odct_membership, plane->source);
    global const odct_sequential *scan = AT(odct_sequential, member.scan);
    const uint set = scan->stream.set_of_slot >> 2 * member.first_slot & 3;
    global const odct_lookup *lookup =
        AT(odct_lookup, scan->stream.lookups) + set * scan->stream.set_size + ODCT_AC_SYMBOLS;
    load_lookups(table, AT(ushort, lookup->entries), 1);
    load_factors(factors, plane);
    barrier(CLK_LOCAL_MEM_FENCE);

    local local_block *block = blocks + get_local_id(0);
    const uint end = tile_end(tile, plane);
    for (uint number = tile.number * ODCT_BLOCK_TILE + get_local_id(0); number < end;
         number += get_local_size(0)) {
        const uint y = number / plane->blocks_wide, x = number - y * plane->blocks_wide;
        const uint in_scan =
            block_in_scan(member, scan->stream.slots, plane->left + x, plane->top + y);
        const odct_block_start start = AT(odct_block_start, scan->index)[in_scan];
        global const odct_base *base = AT(odct_base, scan->bases) + start.piece;
        reader in = reader_at(AT(uint, scan->stream.words), base->bit + start.bit);

        clear_block(block);
        block->term[0] = base->dc[plane->component] + start.dc;
        for (uint zigzag = 0; zigzag < 63;) {
            const uint window = peek(&in);
            uint symbol;
            DECODE(symbol, (local const ushort *)table, lookup, window);
            skip(&in, symbol_length(symbol));
            zigzag += symbol_advance(symbol);
            block->term[min(zigzag, 64u)] = symbol_value(symbol, window);
        }
        emit_block(arena, plane, block, factors, number, x, y);
    }
    REJOIN();
}

/* Adds a correction bit to each of the terms in `passed`. */
INLINE void correct_terms(local local_block *block, reader *in, ulong passed, uint shift)
{
    for (; passed; passed &= passed - 1) {
        if (peek(in) >> 31) {
            local short *term = block->term + popcount(below_lowest(passed));
            *term += *term > 0 ? 1 << shift : -(1 << shift);
        }
        skip(in, 1);
    }
}

/* Applies an AC scan to a block whose non-zero terms are `known`, and returns the new ones. */
INLINE ulong expand_band(global uchar *arena, global const odct_progressive *scan, uint start,
                         local local_block *block, ulong known)
{
    global const odct_lookup *lookup = AT(odct_lookup, scan->stream.lookups);
    global const ushort *entries = AT(ushort, scan->stream.entries);
    const uint shift = scan->shift, last = scan->last;
    const ulong band = band_mask(scan->first, last);
    reader in = reader_at(AT(uint, scan->stream.words), start & ~ODCT_IN_END_RUN);
    ulong uncorrected = band & known, zeros = band & ~known, fresh = 0;
    for (uint next = start & ODCT_IN_END_RUN ? 64 : scan->first; next <= last;) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, entries, lookup, window);
        skip(&in, symbol_length(symbol));
        if (symbol_advance(symbol) >= END_OF_BAND)
            break;
        uint place = next + symbol_advance(symbol) - 1;
        if (uncorrected) {
            zeros = without_lowest(zeros, symbol_advance(symbol) - 1);
            const ulong before = below_lowest(zeros);
            correct_terms(block, &in, uncorrected & before, shift);
            uncorrected &= ~before;
            zeros &= zeros - 1;
            place = popcount(before);
        }
        block->term[min(place, 64u)] = symbol_value(symbol, window) * (1 << shift);
        fresh |= (ulong)(symbol_size(symbol) != 0) << place;
        next = place + 1;
    }
    correct_terms(block, &in, uncorrected, shift);
    return fresh;
}

kernel void odct_expand_progressive(global uchar *arena, odct_offset tiles,
                                    local local_block *blocks)
{
    local uint8 factors[8];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    load_factors(factors, plane);
    barrier(CLK_LOCAL_MEM_FENCE);

    local local_block *block = blocks + get_local_id(0);
    const uint end = tile_end(tile, plane);
    for (uint number = tile.number * ODCT_BLOCK_TILE + get_local_id(0); number < end;
         number += get_local_size(0)) {
        const uint y = number / plane->blocks_wide, x = number - y * plane->blocks_wide;
        ulong known = 0;
        clear_block(block);
        for (uint i = 0; i < plane->source_count; i++) {
            const odct_membership member = AT(odct_membership, plane->source)[i];
            global const odct_progressive *scan = AT(odct_progressive, member.scan);
            const uint in_scan =
                block_in_scan(member, scan->stream.slots, plane->left + x, plane->top + y);
            const uint start = AT(uint, scan->index)[in_scan];
            if (scan->first == 0)
                block->term[0] |= start;
            else
                known |= expand_band(arena, scan, start, block, known);
        }
        emit_block(arena, plane, block, factors, number, x, y);
    }
    REJOIN();
}
