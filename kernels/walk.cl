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
    /* The table sets of a period from this slot on, two bits each from the top down. */
    uint sets;
    uint last_slot; /* The lowest bit of the last slot in `sets`. */
    uint set_step;  /* The bytes from one set of tables to the next. */
    /* The tables of the first set, and which of them the next step takes. */
    local const uchar *dc_table, *single_table, *multi_table, *table;
    uint mark; /* The top bit if the next step starts a block. */
    uint least_overshoot;
} walker;

enum { TABLE_SIZE = LOOKUP_ENTRIES * sizeof(ushort) };

INLINE uint next_sets(const walker *w, uint sets)
{
    return multiply_add(w->last_slot, sets >> 30, sets << 2);
}

/* A multi-symbol lookup must not pass the end of its block. */
INLINE local const uchar *ac_table(const walker *w)
{
    return w->zigzag < 64 - MULTI_SYMBOL_REACH ? w->multi_table : w->single_table;
}

INLINE void pass_symbol(walker *w, uint symbol)
{
    w->bit += symbol_length(symbol);
    w->zigzag += symbol_advance(symbol);
    w->least_overshoot = min(w->least_overshoot, w->zigzag - 65);
    const bool ends_block = w->zigzag >= 64;
    w->table = ends_block ? w->dc_table : ac_table(w);
    w->mark = ends_block ? 0x80000000 : 0;
    w->zigzag = ends_block ? 0 : w->zigzag;
    w->sets = ends_block ? next_sets(w, w->sets) : w->sets;
}

/* Takes the steps that start in word `high` and before `stop`. Returns a mark for each of its bits
 * at which a block starts.
 *
 * Most of the time of finding blocks goes into the inner loop, so that has no branch. A code that
 * its table lacks moves nothing, and ends the loop. */
INLINE uint walk_word(global uchar *arena, global const odct_lookup *lookups, walker *w, uint high,
                      uint low, uint stop)
{
    uint marks = 0;
    while (w->bit < stop) {
        uint window, symbol;
        do {
            window = bits_from(high, low, w->bit);
            marks |= w->mark >> (w->bit & 31);
            local const uchar *table = w->table + (w->sets >> 30) * w->set_step;
            symbol = ((local const ushort *)table)[lookup_index(window)];
            pass_symbol(w, symbol);
        } while ((w->bit < stop) & (symbol != 0));
        if (w->bit >= stop)
            break;
        const uint number = (w->sets >> 30) * w->set_step / TABLE_SIZE +
                            (w->zigzag ? ODCT_AC_SYMBOLS : ODCT_DC_MULTI_SYMBOL);
        symbol = search_symbol(AT(odct_code, lookups[number].code), window);
        if (symbol_advance(symbol) == BAD_CODE)
            w->least_overshoot = 0;
        pass_symbol(w, symbol);
    }
    return marks;
}

/* The `sets` of a walker at the first slot. */
INLINE uint first_sets(const odct_sequential *scan)
{
    uint sets = 0;
#pragma unroll
    for (uint slot = 0; slot < MAX_SLOTS; slot++)
        sets |= set_of(&scan->stream, slot) << (30 - 2 * slot);
    return sets & ~(UINT_MAX >> 2 * scan->period);
}

/* Unless `marks` is 0, it stores them there.
 *
 * It goes a word at a time, so that the work-items of a SIMD unit all load together. */
static uint walk_piece(global uchar *arena, const odct_sequential *scan,
                       local const ushort *entries, uint state, uint bit, uint stop,
                       odct_offset marks)
{
    const odct_stream *stream = &scan->stream;
    const uint all_sets = first_sets(scan), first_slot = state >> 11;
    walker w = {bit + state_overrun(state), state_zigzag(state)};
    w.last_slot = 1u << (32 - 2 * scan->period);
    w.sets =
        (all_sets << 2 * first_slot | all_sets >> 2 * (scan->period - first_slot)) & -w.last_slot;
    w.set_step = stream->set_size * TABLE_SIZE;
    w.dc_table = (local const uchar *)entries + ODCT_DC_MULTI_SYMBOL * TABLE_SIZE;
    w.single_table = (local const uchar *)entries + ODCT_AC_SYMBOLS * TABLE_SIZE;
    w.multi_table = (local const uchar *)entries + w.set_step - TABLE_SIZE;
    w.table = w.zigzag ? ac_table(&w) : w.dc_table;
    w.mark = w.zigzag ? 0 : 0x80000000;
    w.least_overshoot = UINT_MAX;

    global const odct_lookup *lookups = AT(odct_lookup, stream->lookups);
    global const uint4 *words = AT(uint4, stream->words);
    uint4 next = words[bit / 128];
    uint started = 0;
    for (uint at = bit / 128 * 128; at < stop; at += 128) {
        const uint4 now = next;
        next = words[at / 128 + 1];
        uint4 found;
        found.x = walk_word(arena, lookups, &w, now.x, now.y, min(at + 32, stop));
        found.y = walk_word(arena, lookups, &w, now.y, now.z, min(at + 64, stop));
        found.z = walk_word(arena, lookups, &w, now.z, now.w, min(at + 96, stop));
        found.w = walk_word(arena, lookups, &w, now.w, next.x, min(at + 128, stop));
        started += popcount(found.x) + popcount(found.y) + popcount(found.z) + popcount(found.w);
        if (marks) {
            *AT(uint4, marks) = found;
            marks += scan->mark_step;
        }
    }
    /* The period is the shortest, so each of its slots has other sets ahead of it. */
    uint slot = 0;
    for (uint sets = all_sets; sets != w.sets && slot + 1 < scan->period;
         sets = next_sets(&w, sets))
        slot++;
    const bool flawed = w.least_overshoot < END_OF_BAND - 65;
    return (w.bit - stop) | w.zigzag << 5 | slot << 11 | (flawed ? FLAWED : 0) | started << 16;
}
