/* Finding where each block of a progressive scan starts (T.81, annex G).
 *
 * How many bits a refinement takes depends on which terms are non-zero already, so these scans
 * cannot synchronise themselves. One work-item, alone in its group, walks each scan, and the
 * parallelism comes from the many scans of a batch. It stores no AC terms: only each block's first
 * bit, and a mask of the terms that are non-zero so far.
 *
 * A launch takes one stretch of each scan, which keeps it short. The AC scans of a component follow
 * each other one stretch apart, so each finds the masks that it needs and none shares a block. */
#include "kernels/huffman.cl"

/* A term may use this many bits, so that none overflows 16 bits or is shifted away. */
enum { MAX_TERM_BITS = 14, MAX_DC = 32767 };

INLINE ulong band_mask(uint first, uint last)
{
    return ~0ul << first & ~0ul >> (63 - last);
}

/* The bits below the lowest one that is set. */
INLINE ulong below_lowest(ulong bits)
{
    return ~bits & (bits - 1);
}

INLINE ulong without_lowest(ulong bits, uint count)
{
    for (; count > 0; count--)
        bits &= bits - 1;
    return bits;
}

typedef struct tracer {
    reader in;
    global const odct_lookup *lookups;
    global const ushort *entries;
    uint end_run; /* Blocks still to come whose band has no new term. */
    int4 dc;
    bool regular;
} tracer;

/* Returns the block's share of its DC term. */
INLINE uint trace_dc(global uchar *arena, tracer *t, const odct_progressive *scan, uint slot)
{
    const uint window = peek(&t->in);
    if (scan->refines) {
        t->in.bit += 1;
        return window >> 31 << scan->shift;
    }
    const uint table = scan->stream.set_of_slot >> 2 * slot & 3;
    const int4 mine = (int4)(0, 1, 2, 3) == (int)(scan->stream.component_of_slot >> 2 * slot & 3);
    uint symbol;
    DECODE(symbol, t->entries + table * LOOKUP_ENTRIES, t->lookups + table, window);
    t->in.bit += symbol_length(symbol);
    t->dc += mine & symbol_value(symbol, window);
    const int4 only = mine & t->dc;
    const int dc = only.x | only.y | only.z | only.w;
    t->regular &= symbol_advance(symbol) != BAD_CODE && abs(dc) <= MAX_DC;
    return (uint)dc << scan->shift;
}

/* If the symbol ends the band, starts its run of blocks, this one included. */
INLINE bool ends_band(tracer *t, uint symbol, uint window)
{
    if (symbol_advance(symbol) < END_OF_BAND)
        return false;
    t->regular &= symbol_advance(symbol) == END_OF_BAND;
    t->end_run = (1u << symbol_size(symbol)) + symbol_bits(symbol, window);
    return true;
}

/* Returns the mask of the block's new terms. */
INLINE ulong trace_first(global uchar *arena, tracer *t, const odct_progressive *scan)
{
    ulong fresh = 0;
    uint next = scan->first, largest = 0;
    while (!t->end_run && next <= scan->last) {
        const uint window = peek(&t->in);
        uint symbol;
        DECODE(symbol, t->entries, t->lookups, window);
        t->in.bit += symbol_length(symbol);
        if (ends_band(t, symbol, window))
            break;
        next += symbol_advance(symbol);
        fresh |= (ulong)(symbol_size(symbol) != 0) << (next - 1);
        largest = max(largest, symbol_size(symbol));
    }
    t->regular &= next <= scan->last + 1 && largest + scan->shift <= MAX_TERM_BITS;
    t->end_run -= t->end_run != 0;
    return fresh;
}

/* Likewise. A run counts only terms that are zero, and each other term that it passes has a
 * correction bit. */
INLINE ulong trace_refinement(global uchar *arena, tracer *t, const odct_progressive *scan,
                              ulong known)
{
    const ulong band = band_mask(scan->first, scan->last);
    ulong zeros = band & ~known, fresh = 0;
    uint next = scan->first, corrections = popcount(band & known);
    while (!t->end_run && next <= scan->last) {
        const uint window = peek(&t->in);
        uint symbol;
        DECODE(symbol, t->entries, t->lookups, window);
        if (ends_band(t, symbol, window)) {
            t->in.bit += symbol_length(symbol);
            break;
        }
        zeros = without_lowest(zeros, symbol_advance(symbol) - 1);
        if (!zeros || symbol_size(symbol) > 1) {
            t->regular = false;
            break;
        }
        const uint place = popcount(below_lowest(zeros));
        const uint passed = place + 1 - next - symbol_advance(symbol);
        t->in.bit += symbol_length(symbol) + passed;
        corrections -= passed;
        fresh |= (ulong)symbol_size(symbol) << place;
        zeros &= zeros - 1;
        next = place + 1;
    }
    t->in.bit += corrections;
    t->end_run -= t->end_run != 0;
    return fresh;
}

/* Walks blocks of one interval, whose bits stop at `end_bit`. */
INLINE void trace_blocks(global uchar *arena, const odct_progressive *scan, tracer *t, uint block,
                         uint end_block, uint end_bit)
{
    global uint *index = AT(uint, scan->index);
    if (scan->first == 0) {
        for (uint slot = block % scan->stream.slots; block < end_block && t->regular; block++) {
            index[block] = trace_dc(arena, t, scan, slot);
            slot = slot + 1 == scan->stream.slots ? 0 : slot + 1;
            t->regular &= t->in.bit <= end_bit;
        }
        return;
    }
    global ulong *masks = AT(ulong, scan->masks);
    ulong upcoming = scan->delay ? masks[block] : 0;
    for (; block < end_block && t->regular; block++) {
        const ulong known = upcoming;
        if (scan->delay && block + 1 < end_block) /* Early, to hide its latency. */
            upcoming = masks[block + 1];
        index[block] = t->in.bit | (t->end_run ? ODCT_IN_END_RUN : 0);
        const ulong fresh =
            scan->refines ? trace_refinement(arena, t, scan, known) : trace_first(arena, t, scan);
        masks[block] = known | fresh;
        t->regular &= t->in.bit <= end_bit;
    }
}

kernel void odct_trace(global uchar *arena, odct_offset tiles, uint step)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_progressive scan = *AT(odct_progressive, tile.descriptor);
    const odct_stream *stream = &scan.stream;
    if (step < scan.delay || (ulong)(step - scan.delay) * scan.stretch_blocks >= stream->blocks)
        return;
    global odct_pause *paused = &AT(odct_progressive, tile.descriptor)->paused;
    if (paused->stopped)
        return;

    global const uint *words = AT(uint, stream->words), *starts = AT(uint, stream->starts);
    tracer t = {{words, paused->bit},        AT(odct_lookup, stream->lookups),
                AT(ushort, stream->entries), paused->end_run,
                vload4(0, paused->dc),       stream->markers == ODCT_WELL_CLOSED};
    uint block = (step - scan.delay) * scan.stretch_blocks;
    const uint stretch_end = min(block + scan.stretch_blocks, stream->blocks);
    while (block < stretch_end && t.regular) {
        const uint interval = block / stream->interval_blocks, end_bit = starts[interval + 1];
        const uint interval_end = min((interval + 1) * stream->interval_blocks, stream->blocks);
        trace_blocks(arena, &scan, &t, block, min(stretch_end, interval_end), end_bit);
        block = min(stretch_end, interval_end);
        if (block == interval_end) {
            t.regular &= !t.end_run && ends_cleanly(t.in.bit, end_bit);
            t.in.bit = end_bit;
            t.dc = 0;
        }
    }
    paused->bit = t.in.bit;
    paused->end_run = t.end_run;
    paused->stopped = !t.regular;
    vstore4(t.dc, 0, paused->dc);
    if (!t.regular)
        atomic_or(&AT(odct_flags, stream->flags)->irregular, 1);
}
