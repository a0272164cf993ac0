/* Finding where the blocks of a progressive scan start, if it is the first over its AC terms.
 *
 * Such a scan needs nothing from earlier ones, so it synchronises as a sequential one does. Each
 * work-item takes the blocks that start in one piece of it. It starts from a guess, and walks again
 * until it enters where the one before it exits. A last walk stores what trace.cl would.
 *
 * A work-group takes these scans of a component one after another, since they share its masks. */
#include "kernels/bands.cl"

/* A guess is where a walk has come to that started this far before the piece. */
enum { FIRST_PASS_LEAD_BITS = 512, MIN_FIRST_PASS_PIECE_BITS = 1024 };

typedef struct pass_position {
    uint bit, block;
} pass_position;

/* Walks over the blocks that start before bit `stop`, but not past the scan's last. If `stores`,
 * which is a constant, it also checks them, and returns a block past the last for a flaw. */
INLINE pass_position walk_first_pass(global uchar *arena, global const odct_progressive *scan,
                                     local const ushort *entries, pass_position from, uint stop,
                                     bool stores)
{
    const uint before_band = scan->first - 1, last = scan->last, blocks = scan->stream.blocks;
    global uint *index = AT(uint, scan->index), *masks = AT(uint, scan->masks);
    reader in = {AT(uint, scan->stream.words), from.bit};
    uint block = from.block, place = before_band, largest = 0, start = in.bit;
    ulong fresh = 0;
    bool is_flawed = false;
    for (bool goes_on = start < stop && block < blocks; goes_on;) {
        const uint window = peek(&in);
        uint symbol;
        DECODE(symbol, entries, AT(odct_lookup, scan->stream.lookups), window);
        in.bit += symbol_length(symbol);
        place += symbol_advance(symbol);
        const bool ends_band = symbol_advance(symbol) == END_OF_BAND;
        const uint size = ends_band ? 0 : symbol_size(symbol);
        fresh |= (ulong)(size != 0) << place;
        largest = max(largest, size);
        if (place < last)
            continue;

        is_flawed |= place > last && !ends_band;
        if (stores)
            index[block] = start;
        if (stores && as_uint2(fresh).x)
            atomic_or(masks + 2 * block, as_uint2(fresh).x);
        if (stores && as_uint2(fresh).y)
            atomic_or(masks + 2 * block + 1, as_uint2(fresh).y);
        block += ends_band ? (1u << symbol_size(symbol)) + symbol_bits(symbol, window) : 1;
        place = before_band;
        fresh = 0;
        start = in.bit;
        goes_on = start < stop && block < blocks;
    }
    is_flawed |= largest + scan->shift > MAX_TERM_BITS;
    return (pass_position){in.bit, stores && is_flawed ? blocks + 1 : block};
}

INLINE_EXCEPT_ON_POCL pass_position count_blocks(global uchar *arena,
                                                 global const odct_progressive *scan,
                                                 local const ushort *entries, uint bit, uint stop)
{
    return walk_first_pass(arena, scan, entries, (pass_position){bit, 0}, stop, false);
}

INLINE_EXCEPT_ON_POCL pass_position store_starts(global uchar *arena,
                                                 global const odct_progressive *scan,
                                                 local const ushort *entries, pass_position from,
                                                 uint stop)
{
    return walk_first_pass(arena, scan, entries, from, stop, true);
}

typedef struct first_pass_state {
    uint4 table[LOOKUP_ENTRIES / 8];
    uint exits[ODCT_MAX_GROUP];
    uint walks_again;
} first_pass_state;

/* The whole group must call it. */
INLINE void trace_first_pass(global uchar *arena, global const odct_progressive *scan,
                             local first_pass_state *shared, local partial_sums *partial)
{
    const uint item = get_local_id(0), items = get_local_size(0), blocks = scan->stream.blocks;
    local const ushort *entries = (local const ushort *)shared->table;
    load_lookups(shared->table, AT(ushort, scan->stream.entries), 1);
    for (uint block = item; block < blocks; block += items) /* Walks leave out those in a run. */
        AT(uint, scan->index)[block] = ODCT_IN_END_RUN;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    /* The last piece is never the shortest, so no other has a block that starts in the padding. */
    const uint end_bit =
        scan->stream.markers == ODCT_WELL_CLOSED ? AT(uint, scan->stream.starts)[1] : 0;
    const uint pieces = clamp(end_bit / MIN_FIRST_PASS_PIECE_BITS, 1u, items);
    const uint piece_bits = end_bit / pieces, edge = item * piece_bits;
    const bool follows = item > 0 && item < pieces;
    const uint stop = item + 1 < pieces ? edge + piece_bits : 0; /* The last needs no count. */
    uint entry =
        follows ? count_blocks(arena, scan, entries, edge - FIRST_PASS_LEAD_BITS, edge).bit : 0;
    pass_position counted = {0, 0};
    bool is_new = true;
    uint walks_again;
    do {
        if (is_new)
            counted = count_blocks(arena, scan, entries, entry, stop);
        shared->exits[item] = counted.bit;
        if (item == 0)
            shared->walks_again = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        is_new = follows && entry != shared->exits[item - 1];
        if (is_new) {
            entry = shared->exits[item - 1];
            atomic_or(&shared->walks_again, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        walks_again = shared->walks_again;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (walks_again);

    uint total;
    const pass_position from = {entry, sum_before(counted.block, partial, &total)};
    const bool is_last = item + 1 == pieces;
    const pass_position to = store_starts(arena, scan, entries, from, is_last ? end_bit : stop);
    if (is_last ? to.block != blocks || !ends_cleanly(to.bit, end_bit)
                : to.block > blocks || (to.bit < stop))
        atomic_or(&AT(odct_flags, scan->stream.flags)->irregular, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void odct_first_passes(global uchar *arena, odct_offset tiles)
{
    local first_pass_state shared;
    local partial_sums partial; /* Inside `shared`, it makes LLVM 15 write invalid SPIR-V. */
    odct_offset next = my_tile(arena, tiles).descriptor;
    global const odct_progressive *first = AT(odct_progressive, next);
    for (uint block = get_local_id(0); block < first->stream.blocks; block += get_local_size(0))
        AT(ulong, first->masks)[block] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    do {
        trace_first_pass(arena, AT(odct_progressive, next), &shared, &partial);
        next = AT(odct_progressive, next)->next_pass;
    } while (next);
    REJOIN();
}
