/* Decoding blocks whose starts are known: a work-item per block, a work-group per tile of a plane.
 * The scans have been checked by now, so every code is valid and every run ends inside its band.
 *
 *   odct_expand_fused        for a sequential scan, with the IDCT
 *   odct_expand_sequential   the same, into blocks in global memory
 *   odct_expand_progressive  for progressive scans, either way */
#include "kernels/bands.cl"
#include "kernels/fused.cl"

/* What the blocks of a plane share in a sequential scan. */
typedef struct expansion {
    odct_membership member;
    uint slots, left, top, wide, end, component;
    uint last_term; /* The highest zigzag index that is needed. */
    odct_offset index, bases, words;
    global const odct_lookup *lookup;
    local const ushort *entries;
} expansion;

/* The whole group must call it, and then meet at a barrier. */
INLINE expansion start_expansion(global uchar *arena, global const odct_plane *plane,
                                 odct_tile tile, local uint4 *table)
{
    const odct_membership member = *AT(odct_membership, plane->source);
    global const odct_sequential *scan = AT(odct_sequential, member.scan);
    const uint set = scan->stream.set_of_slot >> 2 * member.first_slot & 3;
    const expansion shared = {member,
                              scan->stream.slots,
                              plane->left,
                              plane->top,
                              plane->blocks_wide,
                              tile_end(tile, plane),
                              plane->component,
                              plane->fused && plane->size == 1 ? 0 : 63,
                              scan->index,
                              scan->bases,
                              scan->stream.words,
                              AT(odct_lookup, scan->stream.lookups) + set * scan->stream.set_size +
                                  ODCT_AC_SYMBOLS,
                              (local const ushort *)table};
    load_lookups(table, AT(ushort, shared.lookup->entries), 1);
    return shared;
}

/* A block of the plane, by its number and by its column and row. */
typedef struct block_place {
    uint number, x, y;
} block_place;

INLINE block_place place_of(const expansion *from, uint number)
{
    return (block_place){number, number % from->wide, number / from->wide};
}

/* Adding places takes no division. */
INLINE block_place add_places(const expansion *from, block_place a, block_place b)
{
    const bool wraps = a.x + b.x >= from->wide;
    return (block_place){a.number + b.number, a.x + b.x - (wraps ? from->wide : 0),
                         a.y + b.y + wraps};
}

/* The odct_block_start of a block of the plane. Past the tile's end, that of the scan's first. */
INLINE uint2 find_start(global uchar *arena, const expansion *from, block_place place)
{
    const uint block =
        block_in_scan(from->member, from->slots, from->left + place.x, from->top + place.y);
    return AT(uint2, from->index)[place.number < from->end ? block : 0];
}

/* The odct_base of a block's piece, with the DC term of this plane's component. */
INLINE uint2 find_base(global uchar *arena, const expansion *from, uint2 start)
{
    global const odct_base *base = AT(odct_base, from->bases) + start.x;
    return (uint2)(base->bit, base->dc[from->component]);
}

/* Gives the block's first AC bit in the stream, and its DC term. */
INLINE uint2 resolve_start(uint2 start, uint2 base)
{
    return base + (uint2)(start.y & 0xFFFF, start.y >> 16);
}

/* Brings the first bytes of a block into the cache. The result means nothing. */
INLINE uint2 touch_block(global uchar *arena, const expansion *from, uint2 resolved)
{
    global const uint *words = AT(uint, from->words) + resolved.x / 32;
    return (uint2)(words[0], words[8]);
}

INLINE void expand_block(global uchar *arena, const expansion *from, uint2 resolved,
                         local local_block *block)
{
    reader in = {AT(uint, from->words), resolved.x};
    clear_block(block);
    block->term[0] = resolved.y;
    for (uint zigzag = 0; zigzag < from->last_term;) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, from->entries, from->lookup, window);
        in.bit += symbol_length(symbol);
        zigzag += symbol_advance(symbol);
        block->term[min(zigzag, 64u)] = symbol_value(symbol, window);
    }
}

kernel void odct_expand_fused(global uchar *arena, odct_offset tiles, local local_block *blocks)
{
    local uint4 table[LOOKUP_ENTRIES / 8];
    local uint8 factors[8];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const expansion from = start_expansion(arena, plane, tile, table);
    const sample_grid grid = grid_of(plane);
    load_factors(factors, plane);
    const block_place step = place_of(&from, get_local_size(0));
    block_place place = place_of(&from, tile.number * ODCT_BLOCK_TILE + get_local_id(0));
    const uint2 start = find_start(arena, &from, place);
    uint2 next_start = find_start(arena, &from, add_places(&from, place, step));
    uint2 resolved = resolve_start(start, find_base(arena, &from, start));
    uint2 touched = touch_block(arena, &from, resolved);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Three loads lead from a block's place to its bits. To hide their latency, each is issued long
     * before it is needed: the first of them two blocks ahead. */
    local local_block *block = blocks + get_local_id(0);
    while (place.number < from.end) {
        const block_place next = add_places(&from, place, step);
        const uint2 next_base = find_base(arena, &from, next_start);
        const uint2 later_start = find_start(arena, &from, add_places(&from, next, step));
        /* Stores to the spare terms keep the compiler from dropping those loads. */
        block->term[64] = touched.x;
        block->term[65] = touched.y;
        expand_block(arena, &from, resolved, block);
        resolved = resolve_start(next_start, next_base);
        touched = touch_block(arena, &from, resolved);
        fuse_block(arena, grid, block, factors, place.x, place.y);
        place = next;
        next_start = later_start;
    }
    REJOIN();
}

kernel void odct_expand_sequential(global uchar *arena, odct_offset tiles,
                                   local local_block *blocks)
{
    local uint4 table[LOOKUP_ENTRIES / 8];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const expansion from = start_expansion(arena, plane, tile, table);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint first = tile.number * ODCT_BLOCK_TILE; first < from.end; first += get_local_size(0)) {
        const uint2 start = find_start(arena, &from, place_of(&from, first + get_local_id(0)));
        expand_block(arena, &from, resolve_start(start, find_base(arena, &from, start)),
                     blocks + get_local_id(0));
        store_blocks(arena, plane, blocks, first, from.end);
    }
    REJOIN();
}

/* Applies a first AC scan to a block, and returns the mask of its new terms. */
INLINE ulong expand_first(global uchar *arena, global const odct_progressive *scan, uint start,
                          local local_block *block)
{
    global const odct_lookup *lookup = AT(odct_lookup, scan->stream.lookups);
    global const ushort *entries = AT(ushort, scan->stream.entries);
    const uint shift = scan->shift, last = scan->last;
    reader in = {AT(uint, scan->stream.words), start};
    ulong fresh = 0;
    for (uint place = start & ODCT_IN_END_RUN ? last : scan->first - 1; place < last;) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, entries, lookup, window);
        in.bit += symbol_length(symbol);
        place += symbol_advance(symbol);
        if (place > last)
            break;
        block->term[place] = symbol_value(symbol, window) * (1 << shift);
        fresh |= (ulong)(symbol_size(symbol) != 0) << place;
    }
    return fresh;
}

/* Appends the next `count` bits of the stream to `bits`. */
INLINE ulong append_bits(ulong bits, reader *in, uint count)
{
    while (count) {
        const uint part = min(count, 32u);
        bits = bits << part | peek(in) >> (32 - part);
        in->bit += part;
        count -= part;
    }
    return bits;
}

/* The last bit of `corrections` is for the highest of the terms in `known`. */
INLINE void correct_terms(local local_block *block, ulong known, ulong corrections, uint shift)
{
    for (; corrections; corrections >>= 1) {
        const uint place = 63 - clz(known);
        const int term = block->term[place], step = (corrections & 1) << shift;
        block->term[place] = term > 0 ? term + step : term - step;
        known ^= 1ul << place;
    }
}

/* Applies a refinement to a block whose non-zero terms are `known`, and returns the new ones. The
 * correction bits are gathered first, so that the work-items of a SIMD unit apply them together. */
INLINE ulong expand_refinement(global uchar *arena, global const odct_progressive *scan, uint start,
                               local local_block *block, ulong known)
{
    global const odct_lookup *lookup = AT(odct_lookup, scan->stream.lookups);
    global const ushort *entries = AT(ushort, scan->stream.entries);
    const uint shift = scan->shift, last = scan->last;
    const ulong band = band_mask(scan->first, last);
    reader in = {AT(uint, scan->stream.words), start & ~ODCT_IN_END_RUN};
    ulong zeros = band & ~known, fresh = 0, corrections = 0;
    uint uncorrected = popcount(band & known);
    for (uint place = start & ODCT_IN_END_RUN ? last : scan->first - 1; place < last;) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, entries, lookup, window);
        in.bit += symbol_length(symbol);
        if (symbol_advance(symbol) >= END_OF_BAND)
            break;
        for (uint run = symbol_advance(symbol); run > 1; run--)
            zeros &= zeros - 1;
        const ulong lowest = zeros & -zeros;
        const uint next = popcount(lowest - 1), passed = next - place - symbol_advance(symbol);
        corrections = append_bits(corrections, &in, passed);
        uncorrected -= passed;
        zeros ^= lowest;
        place = next;
        if (symbol_size(symbol)) {
            block->term[place] = symbol_bits(symbol, window) ? 1 << shift : -(1 << shift);
            fresh |= lowest;
        }
    }
    correct_terms(block, band & known, append_bits(corrections, &in, uncorrected), shift);
    return fresh;
}

/* What a DC scan adds to the term of block `number`. */
INLINE uint expand_dc(global uchar *arena, global const odct_progressive *scan, uint number)
{
    if (!scan->refines)
        return AT(ushort, scan->index)[number];
    const uint each = scan->stream.interval_blocks, interval = number / each;
    const reader in = {AT(uint, scan->stream.words),
                       AT(uint, scan->stream.starts)[interval] + number - interval * each};
    return peek(&in) >> 31 << scan->shift;
}

INLINE void expand_bands(global uchar *arena, global const odct_plane *plane, uint x, uint y,
                         local local_block *block)
{
    ulong known = 0;
    clear_block(block);
    for (uint i = 0; i < plane->source_count; i++) {
        const odct_membership member = AT(odct_membership, plane->source)[i];
        global const odct_progressive *scan = AT(odct_progressive, member.scan);
        const uint in_scan =
            block_in_scan(member, scan->stream.slots, plane->left + x, plane->top + y);
        if (scan->first == 0)
            block->term[0] |= expand_dc(arena, scan, in_scan);
        else if (scan->refines)
            known |= expand_refinement(arena, scan, AT(uint, scan->index)[in_scan], block, known);
        else
            known |= expand_first(arena, scan, AT(uint, scan->index)[in_scan], block);
    }
}

kernel void odct_expand_progressive(global uchar *arena, odct_offset tiles,
                                    local local_block *blocks)
{
    local uint8 factors[8];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_plane *plane = AT(odct_plane, tile.descriptor);
    if (!is_located(arena, plane->flags))
        return;
    const sample_grid grid = grid_of(plane);
    load_factors(factors, plane);
    barrier(CLK_LOCAL_MEM_FENCE);

    local local_block *block = blocks + get_local_id(0);
    const uint end = tile_end(tile, plane), wide = plane->blocks_wide;
    const bool fused = plane->fused;
    for (uint first = tile.number * ODCT_BLOCK_TILE; first < end; first += get_local_size(0)) {
        const uint number = first + get_local_id(0), y = number / wide, x = number - y * wide;
        if (number < end)
            expand_bands(arena, plane, x, y, block);
        if (number < end && fused)
            fuse_block(arena, grid, block, factors, x, y);
        store_blocks(arena, plane, blocks, first, fused ? first : end);
    }
    REJOIN();
}
