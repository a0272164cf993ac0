/* Walking over a piece of a sequential scan to see where its blocks start.
 *
 * odct_cut, with a work-group per scan, counts the pieces of each restart interval. */
#include "kernels/pieces.cl"

kernel void odct_cut(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    global odct_sequential *scan = AT(odct_sequential, my_tile(arena, tiles).descriptor);
    global const uint *starts = AT(uint, scan->stream.starts);
    global uint *first_pieces = AT(uint, scan->first_pieces);
    const uint bits = scan->piece_bits;
    const uint intervals = scan->stream.markers == ODCT_WELL_CLOSED ? scan->stream.intervals : 0;
    uint carried = 0;
    for (uint first = 0; first < intervals; first += get_local_size(0)) {
        const uint i = first + get_local_id(0);
        /* An empty interval gets a piece too, which will be found wanting. */
        uint pieces = 0, total;
        if (i < intervals)
            pieces = max((starts[i + 1] + bits - 1) / bits - starts[i] / bits, 1u);
        const uint before = sum_before(pieces, &partial, &total);
        if (i < intervals)
            first_pieces[i] = carried + before;
        carried += total;
    }
    if (get_local_id(0) == 0) {
        scan->piece_count = first_pieces[intervals] = carried;
        if (!intervals)
            AT(odct_flags, scan->stream.flags)->irregular = 1;
    }
    REJOIN();
}

typedef struct walker {
    uint bit, zigzag;
    /* The table sets of this slot and the rest of the period, two bits each, below a 1 bit. */
    uint sets;
    uint all_sets;   /* The value of `sets` at slot 0. */
    uint set, table; /* The set and the table in use, as offsets among the entries. */
    /* The offsets from a set to its multi-symbol table, and to the next set. */
    uint multi_symbol, set_step;
    uint least_overshoot;
} walker;

INLINE void choose_table(walker *w)
{
    /* A multi-symbol lookup must not pass the end of its block. */
    w->table = w->set + (w->zigzag < 64 - MULTI_SYMBOL_REACH ? w->multi_symbol
                                                             : ODCT_AC_SYMBOLS * LOOKUP_ENTRIES);
}

/* Takes the steps that start in word `high` and before `stop`. Returns a mark for each of its bits
 * at which a block starts. */
INLINE uint walk_word(global uchar *arena, global const odct_lookup *lookups,
                      local const ushort *entries, walker *w, uint high, uint low, uint stop)
{
    uint marks = 0;
    while (w->bit < stop) {
        const uint window = bits_from(high, low, w->bit);
        marks |= w->zigzag ? 0 : 0x80000000 >> (w->bit & 31);
        uint symbol = entries[w->table + lookup_index(window)];
        if (!symbol) {
            symbol = search_symbol(AT(odct_code, lookups[w->table / LOOKUP_ENTRIES].code), window);
            if (symbol_advance(symbol) == BAD_CODE)
                w->least_overshoot = 0;
        }
        w->bit += symbol_length(symbol);
        w->zigzag += symbol_advance(symbol);
        w->least_overshoot = min(w->least_overshoot, w->zigzag - 65);
        choose_table(w);
        if (w->zigzag >= 64) {
            w->zigzag = 0;
            w->sets = w->sets < 8 ? w->all_sets : w->sets >> 2;
            w->table = w->set = (w->sets & 3) * w->set_step;
        }
    }
    return marks;
}

/* Unless `marks` is 0, it stores them there.
 *
 * It goes a word at a time, so that the work-items of a SIMD unit all load together. */
static uint walk_piece(global uchar *arena, const odct_sequential *scan,
                       local const ushort *entries, uint state, uint bit, uint stop,
                       odct_offset marks)
{
    const odct_stream *stream = &scan->stream;
    const uint end_of_sets = 1u << 2 * scan->period;
    walker w = {bit + state_overrun(state), state_zigzag(state)};
    w.all_sets = (stream->set_of_slot & (end_of_sets - 1)) | end_of_sets;
    w.sets = w.all_sets >> 2 * (state >> 11);
    w.set_step = stream->set_size * LOOKUP_ENTRIES;
    w.multi_symbol = w.set_step - LOOKUP_ENTRIES;
    w.table = w.set = (w.sets & 3) * w.set_step;
    w.least_overshoot = UINT_MAX;
    if (w.zigzag)
        choose_table(&w);

    global const odct_lookup *lookups = AT(odct_lookup, stream->lookups);
    global const uint4 *words = AT(uint4, stream->words);
    uint4 next = words[bit / 128];
    uint started = 0;
    for (uint at = bit / 128 * 128; at < stop; at += 128) {
        const uint4 now = next;
        next = words[at / 128 + 1];
        uint4 found;
        found.x = walk_word(arena, lookups, entries, &w, now.x, now.y, min(at + 32, stop));
        found.y = walk_word(arena, lookups, entries, &w, now.y, now.z, min(at + 64, stop));
        found.z = walk_word(arena, lookups, entries, &w, now.z, now.w, min(at + 96, stop));
        found.w = walk_word(arena, lookups, entries, &w, now.w, next.x, min(at + 128, stop));
        started += popcount(found.x) + popcount(found.y) + popcount(found.z) + popcount(found.w);
        if (marks) {
            *AT(uint4, marks) = found;
            marks += scan->mark_step;
        }
    }
    const uint slot = scan->period - (31 - clz(w.sets)) / 2;
    const bool flawed = w.least_overshoot < END_OF_BAND - 65;
    return (w.bit - stop) | w.zigzag << 5 | slot << 11 | (flawed ? FLAWED : 0) | started << 16;
}
