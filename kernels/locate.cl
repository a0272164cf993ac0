/* Finding where each block of a synchronised scan starts, and its DC term. Both kernels have a
 * work-item per piece and a work-group per run.
 *
 *   odct_locate   decodes the DC difference at each of the piece's marks; writes the index, with DC
 *                 terms relative to the piece; and checks all that libjpeg-turbo would warn about
 *   odct_predict  sums up the DC differences before each piece */
#include "kernels/walk.cl"

/* The run's part of the index, as far as it fits. From here it is stored in order, which is several
 * times faster than an entry here and there. */
typedef struct staged_starts {
    uint bit_and_dc[ODCT_STAGED_STARTS];
    uchar item[ODCT_STAGED_STARTS];
    uint first_block, end_block;
} staged_starts;

/* What differs between the slots of an MCU, as offsets in bytes. */
typedef struct slot_offsets {
    ushort table; /* Its DC table among those in local memory. */
    ushort sums;  /* Its component's row of `sums`. */
    ushort next;  /* The slot that follows. */
} slot_offsets;

/* What decoding DC differences needs. Looking it up in local memory takes far fewer instructions
 * than choosing among registers does. */
typedef struct dc_state {
    slot_offsets slots[MAX_SLOTS];
    ushort sums[4][ODCT_MAX_GROUP]; /* Of each piece's DC differences, by component. */
} dc_state;

#define LOCAL_AT(type, base, offset) ((local type *)((local uchar *)(base) + (offset)))

typedef struct locator {
    local staged_starts *staged;
    local dc_state *dc;
    uint first_staged;
    uint piece, piece_bit;
    /* The next block to start, and the block at which the interval ends. */
    uint block, end_block;
    uint slot_offset; /* That of the next block among the slot_offsets. */
} locator;

/* The whole group must call it, and then meet at a barrier. */
INLINE void start_dc_state(local dc_state *dc, const odct_stream *stream)
{
    const uint item = get_local_id(0);
    if (item < stream->slots)
        dc->slots[item] =
            (slot_offsets){set_of(stream, item) * TABLE_SIZE,
                           (stream->component_of_slot >> 2 * item & 3) * sizeof dc->sums[0],
                           item + 1 < stream->slots ? (item + 1) * sizeof(slot_offsets) : 0};
    for (uint component = 0; component < 4; component++)
        dc->sums[component][item] = 0;
}

/* Notes a block that starts at `bit`. */
INLINE void note_block(global uchar *arena, const odct_sequential *scan,
                       local const ushort *entries, locator *l, uint bit, uint window)
{
    const odct_stream *stream = &scan->stream;
    local const slot_offsets *slot = LOCAL_AT(slot_offsets, l->dc->slots, l->slot_offset);
    local ushort *sum = LOCAL_AT(ushort, l->dc->sums[0] + get_local_id(0), slot->sums);
    l->slot_offset = slot->next;
    uint symbol;
    DECODE(symbol, LOCAL_AT(ushort, entries, slot->table),
           AT(odct_lookup, stream->lookups) + slot->table / TABLE_SIZE * stream->set_size, window);
    const uint dc = *sum + symbol_value(symbol, window);
    *sum = dc;
    const uint bit_and_dc = bit - l->piece_bit + symbol_length(symbol) + (dc << 16);
    const uint place = l->block - l->first_staged;
    if (l->block < l->end_block && place < ODCT_STAGED_STARTS) {
        l->staged->bit_and_dc[place] = bit_and_dc;
        l->staged->item[place] = get_local_id(0);
    }
    if (l->block < l->end_block && place >= ODCT_STAGED_STARTS) /* An odct_block_start. */
        AT(uint2, scan->index)[l->block] = (uint2)(l->piece, bit_and_dc);
    l->block++;
}

INLINE void note_word(global uchar *arena, const odct_sequential *scan, local const ushort *entries,
                      locator *l, uint bit, uint marks, uint high, uint low)
{
    while (marks) {
        const uint shift = clz(marks);
        marks ^= 0x80000000 >> shift;
        note_block(arena, scan, entries, l, bit + shift, bits_from(high, low, shift));
    }
}

/* Takes the last bits of an interval, which no walk has, a symbol at a time. Returns whether the
 * interval's last block ends in them. */
INLINE bool finish_interval(global uchar *arena, const odct_sequential *scan,
                            local const ushort *entries, locator *l, uint bit, uint zigzag,
                            uint end)
{
    const odct_stream *stream = &scan->stream;
    global const uint *words = AT(uint, stream->words);
    while (bit < end && (zigzag || l->block < l->end_block)) {
        const uint window = bits_from(words[bit / 32], words[bit / 32 + 1], bit);
        const uint next = l->slot_offset / (uint)sizeof(slot_offsets);
        const uint slot = zigzag ? (next ? next : stream->slots) - 1 : next;
        global const odct_lookup *lookup = AT(odct_lookup, stream->lookups) +
                                           set_of(stream, slot) * stream->set_size +
                                           (zigzag ? ODCT_AC_SYMBOLS : ODCT_DC_MULTI_SYMBOL);
        const uint symbol = search_symbol(AT(odct_code, lookup->code), window);
        if (!zigzag)
            note_block(arena, scan, entries, l, bit, window);
        bit += symbol_length(symbol);
        zigzag = symbol_advance(symbol) == END_OF_BAND ? 64 : zigzag + symbol_advance(symbol);
        if (zigzag > 64)
            return false;
        zigzag %= 64;
    }
    return !zigzag && l->block == l->end_block && ends_cleanly(bit, end);
}

INLINE locator start_locator(global uchar *arena, const odct_sequential *scan, uint piece,
                             piece_bounds bounds)
{
    const odct_stream *stream = &scan->stream;
    const uint first_block = bounds.interval * stream->interval_blocks;
    locator l = {.piece = piece, .piece_bit = bounds.bit};
    l.block = first_block + blocks_before(arena, scan, piece) -
              blocks_before(arena, scan, bounds.first_piece);
    l.end_block = min(first_block + stream->interval_blocks, stream->blocks);
    l.slot_offset = l.block % stream->slots * sizeof(slot_offsets);
    return l;
}

INLINE void locate_piece(global uchar *arena, const odct_sequential *scan,
                         local const ushort *entries, locator *l, piece_bounds bounds)
{
    const odct_stream *stream = &scan->stream;
    global const odct_walk *walk = AT(odct_walk, scan->walks) + l->piece;
    const uint outcome = walk->outcome;
    odct_offset marks =
        marks_of(walk->entry == walk->guessed_entry ? scan->guessed_marks : scan->marks, l->piece);
    global const uint4 *words = AT(uint4, stream->words);
    uint4 next = words[bounds.bit / 128], next_found = *AT(uint4, marks);
    for (uint at = bounds.bit / 128 * 128; at < bounds.stop; at += 128) {
        const uint4 now = next, found = next_found;
        next = words[at / 128 + 1];
        if (at + 128 < bounds.stop)
            next_found = *AT(uint4, marks += scan->mark_step);
        note_word(arena, scan, entries, l, at, found.x, now.x, now.y);
        note_word(arena, scan, entries, l, at + 32, found.y, now.y, now.z);
        note_word(arena, scan, entries, l, at + 64, found.z, now.z, now.w);
        note_word(arena, scan, entries, l, at + 96, found.w, now.w, next.x);
    }
    if (outcome & FLAWED ||
        (bounds.is_last &&
         !finish_interval(arena, scan, entries, l, bounds.stop + state_overrun(outcome),
                          state_zigzag(outcome), AT(uint, stream->starts)[bounds.interval + 1])))
        atomic_or(&AT(odct_flags, stream->flags)->irregular, 1);
}

/* sum_before() for four terms, modulo 2^16. */
INLINE ushort4 sum_terms_before(uint4 terms, local partial_sums *partial, ushort4 *totals)
{
    uint all[4];
    const uint4 before =
        (uint4)(sum_before(terms.x, partial, all), sum_before(terms.y, partial, all + 1),
                sum_before(terms.z, partial, all + 2), sum_before(terms.w, partial, all + 3));
    *totals = convert_ushort4(vload4(0, all));
    return convert_ushort4(before);
}

kernel void odct_locate(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    local partial_sums partial;
    local staged_starts staged;
    local dc_state dc;
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (!has_run(&scan, tile.number) || AT(odct_flags, scan.stream.flags)->unsettled)
        return;
    const uint walked_tables = scan.stream.sets * scan.stream.set_size;
    load_lookups(tables, AT(ushort, scan.stream.entries) + walked_tables * LOOKUP_ENTRIES,
                 scan.stream.sets);
    start_dc_state(&dc, &scan.stream);

    const uint item = get_local_id(0), piece = piece_in_run(&scan, tile.number);
    const uint first_piece = tile.number * scan.run_pieces;
    piece_bounds bounds = {0};
    locator l = {0};
    if (piece < scan.piece_count) {
        bounds = find_piece(arena, &scan, piece);
        l = start_locator(arena, &scan, piece, bounds);
    }
    if (piece == first_piece)
        staged.first_block = min(l.block, l.end_block);
    barrier(CLK_LOCAL_MEM_FENCE);

    l.staged = &staged;
    l.dc = &dc;
    l.first_staged = staged.first_block;
    if (piece < scan.piece_count)
        locate_piece(arena, &scan, (local const ushort *)tables, &l, bounds);
    if (piece == min(first_piece + scan.run_pieces, scan.piece_count) - 1)
        staged.end_block = min(l.block, l.end_block);
    const uint4 sums =
        (uint4)(dc.sums[0][item], dc.sums[1][item], dc.sums[2][item], dc.sums[3][item]);
    ushort4 total;
    const ushort4 before = sum_terms_before(sums, &partial, &total);

    const uint count = min(staged.end_block - l.first_staged, (uint)ODCT_STAGED_STARTS);
    const uint piece_of_item_0 = piece_with_overlap(&scan, tile.number) - item;
    for (uint i = item; i < count; i += get_local_size(0))
        AT(uint2, scan.index)
    [l.first_staged + i] = (uint2)(piece_of_item_0 + staged.item[i], staged.bit_and_dc[i]);
    if (piece < scan.piece_count)
        vstore4(before, 0, AT(odct_walk, scan.walks)[piece].dc_before);
    if (item == 0)
        vstore4(total, 0, AT(odct_run, scan.runs)[tile.number].dc);
    REJOIN();
}

/* libjpeg-turbo keeps the low 16 bits of a DC term, so sums modulo 2^16 are exact. */
kernel void odct_predict(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    const odct_sequential scan = *AT(odct_sequential, tile.descriptor);
    if (!has_run(&scan, tile.number) || !is_located(arena, scan.stream.flags))
        return;
    global const odct_walk *walks = AT(odct_walk, scan.walks);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint run_start = tile.number * scan.run_pieces;

    /* The earlier runs count from the one where the interval that reaches into this run began. */
    const uint first_run = find_piece(arena, &scan, run_start).first_piece / scan.run_pieces;
    uint4 share = 0;
    for (uint number = first_run + item; number < tile.number; number += items)
        share += convert_uint4(vload4(0, AT(odct_run, scan.runs)[number].dc));
    ushort4 carried;
    sum_terms_before(share, &partial, &carried);

    const uint piece = piece_in_run(&scan, tile.number);
    if (piece < scan.piece_count) {
        const piece_bounds bounds = find_piece(arena, &scan, piece);
        ushort4 dc =
            vload4(0, walks[piece].dc_before) - vload4(0, walks[bounds.first_piece].dc_before);
        if (bounds.first_piece < run_start)
            dc += carried;
        global odct_base *base = AT(odct_base, scan.bases) + piece;
        base->bit = bounds.bit;
        vstore4(dc, 0, base->dc);
    }
    REJOIN();
}
