/* Finding where the blocks of a progressive AC scan start (T.81, G.1.2.2 and G.1.2.3).
 *
 * How many bits a refinement takes depends on which terms of its block are non-zero already, so a
 * walk cannot start from a guess: one work-item has to take the symbols in order. Its group does
 * everything else, a round of blocks at a time:
 *
 *   1. Each work-item tabulates the correction bits of one block.
 *   2. Together they decode the symbol that would start at each bit of a window of the stream.
 *   3. The first work-item hops from symbol to symbol, with two lookups in local memory for each.
 *   4. Each work-item follows its own block again, to check it and to note its new terms. */
#include "kernels/huffman.cl"

/* A term may use this many bits, so that none overflows 16 bits or is shifted away. */
enum { MAX_TERM_BITS = 14 };

/* The largest window holds any block, whose 63 symbols take up to 31 bits each. */
enum { MIN_WINDOW_WORDS = 8, MAX_WINDOW_WORDS = 64 };

/* A hop passes one symbol and up to 62 correction bits. The places past the window that it can
 * reach hold a symbol whose advance is PAST_WINDOW. */
enum { LONGEST_HOP = 96, PAST_WINDOW = 127 };

/* A work-item looks up this many symbols at once, to hide their latency. */
enum { SYMBOLS_AT_ONCE = 4 };

/* The spare bytes of a row spread the rows over the banks of local memory. */
enum { ROW_SIZE = 68 };

/* The zeros of a band are the terms that earlier scans have left at zero. Runs count only these,
 * and each other term that a symbol passes has a correction bit. */
typedef struct band_round {
    uint words[MAX_WINDOW_WORDS + 2];
    ushort symbols[32 * MAX_WINDOW_WORDS + LONGEST_HOP];
    /* A row for each block, with the correction bits that come before its first n zeros are passed.
     * A block's last symbol may lead beyond its row, to a value that is not used. */
    uchar corrections_before[ODCT_MAX_ROUND_BLOCKS * ROW_SIZE + PAST_WINDOW];
    uint corrections[ODCT_MAX_ROUND_BLOCKS]; /* All the correction bits of each block. */
    uint stops[ODCT_MAX_ROUND_BLOCKS];  /* The place in its row at which each block is complete. */
    uint starts[ODCT_MAX_ROUND_BLOCKS]; /* As in the scan's index, but counted from the window. */
    uint bit, end_run;                  /* The walk's state after the round, as in odct_pause. */
    uint walked;                        /* The blocks that the window held. */
    uint irregular;
} band_round;

INLINE ulong band_mask(uint first, uint last)
{
    return ~0ul << first & ~0ul >> (63 - last);
}

/* `known` has a bit for each non-zero term of the band, the lowest for the band's first. */
INLINE void tabulate_corrections(local band_round *round, ulong known, uint width)
{
    const uint item = get_local_id(0);
    local uchar *row = round->corrections_before + item * ROW_SIZE;
    uint passed = 0;
    *row++ = 0;
#pragma unroll
    for (uint term = 0; term < 63; term++) {
        *row = passed;
        if ((uint)(known >> (term & 32)) & 1u << (term & 31))
            passed++;
        else
            row++;
    }
    round->corrections[item] = passed;
    /* If the band's last term is non-zero, a symbol follows even the last zero. */
    round->stops[item] = item * ROW_SIZE + width - passed + (uint)(known >> (width - 1));
}

INLINE uint window_at(local const band_round *round, uint bit)
{
    return bits_from(round->words[bit / 32], round->words[bit / 32 + 1], bit);
}

/* `words` is a multiple of SYMBOLS_AT_ONCE. */
INLINE void decode_window(global uchar *arena, const odct_stream *stream, local band_round *round,
                          uint words)
{
    global const ushort *entries = AT(ushort, stream->entries);
    const uint item = get_local_id(0), items = get_local_size(0);
    for (uint shift = item; shift < 32; shift += items) {
        for (uint word = 0; word < words; word += SYMBOLS_AT_ONCE) {
            uint windows[SYMBOLS_AT_ONCE], symbols[SYMBOLS_AT_ONCE];
#pragma unroll
            for (uint i = 0; i < SYMBOLS_AT_ONCE; i++) {
                windows[i] = bits_from(round->words[word + i], round->words[word + i + 1], shift);
                symbols[i] = entries[lookup_index(windows[i])];
            }
#pragma unroll
            for (uint i = 0; i < SYMBOLS_AT_ONCE; i++) {
                if (!symbols[i])
                    symbols[i] = search_symbol(
                        AT(odct_code, AT(odct_lookup, stream->lookups)->code), windows[i]);
                round->symbols[32 * (word + i) + shift] = symbols[i];
            }
        }
    }
    for (uint i = item; i < LONGEST_HOP; i += items)
        round->symbols[32 * words + i] = PAST_WINDOW << 9;
}

typedef struct band_walk {
    uint block, bit; /* Counted from the round's first block, and from the window's first bit. */
    uint end_run;
} band_walk;

/* Walks up to block `end`, or to the first that runs past the window's `limit` of bits. It checks
 * nothing. `refines` is a constant. */
INLINE void walk_bands(local band_round *round, band_walk *w, uint end, uint limit, uint width,
                       bool refines)
{
    for (;;) {
        for (; w->end_run && w->block < end; w->block++, w->end_run--) {
            round->starts[w->block] = w->bit | ODCT_IN_END_RUN;
            w->bit += refines ? round->corrections[w->block] : 0;
        }
        if (w->block == end || w->bit >= limit)
            return;

        uint symbol, zeros, coded; /* `coded` is the bit, less the block's corrections so far. */
        do {
            const uint stop = refines ? round->stops[w->block] : width;
            const uint corrections = refines ? round->corrections[w->block] : 0;
            round->starts[w->block] = coded = w->bit;
            zeros = refines ? w->block * ROW_SIZE : 0;
            do {
                symbol = round->symbols[w->bit];
                zeros += symbol_advance(symbol);
                coded += symbol_length(symbol);
                w->bit = coded + (refines ? round->corrections_before[zeros] : 0);
            } while (zeros < stop);
            w->bit = coded + corrections;
            w->block++;
        } while (symbol < (END_OF_BAND << 9 | 1 << 5) && w->block < end);

        if (symbol_advance(symbol) == PAST_WINDOW) {
            w->bit = round->starts[--w->block];
            return;
        }
        if (symbol_advance(symbol) == END_OF_BAND) {
            const uint after =
                coded + (refines ? round->corrections_before[zeros - END_OF_BAND] : 0);
            const uint window = window_at(round, after - symbol_length(symbol));
            w->end_run = (1u << symbol_size(symbol)) - 1 + symbol_bits(symbol, window);
        }
    }
}

/* Walks up to `count` blocks from block `first` of the scan on, through any restart intervals. */
INLINE_EXCEPT_ON_POCL void walk_round(global uchar *arena, const odct_progressive *scan,
                                      local band_round *round, uint first, uint count, uint words)
{
    const odct_stream *stream = &scan->stream;
    const uint origin = round->bit / 32 * 32, width = scan->last - scan->first + 1;
    band_walk w = {0, round->bit - origin, round->end_run};
    bool regular = true, goes_on = true;
    for (uint interval = first / stream->interval_blocks; goes_on; interval++) {
        const uint end_bit = AT(uint, stream->starts)[interval + 1] - origin;
        const uint end = min((interval + 1) * stream->interval_blocks, stream->blocks) - first;
        if (scan->refines)
            walk_bands(round, &w, min(end, count), 32 * words, width, true);
        else
            walk_bands(round, &w, min(end, count), 32 * words, width, false);
        regular = w.bit <= end_bit;
        if (w.block == end) {
            regular = !w.end_run && ends_cleanly(w.bit, end_bit);
            w.bit = end_bit;
        }
        goes_on = regular && w.block == end && end < count;
    }
    round->bit = origin + w.bit;
    round->end_run = w.end_run;
    round->walked = w.block;
    if (!regular)
        round->irregular = 1;
}

/* Checks this work-item's block, which starts at `bit`, and returns the mask of its new terms. */
INLINE ulong check_block(const odct_progressive *scan, local band_round *round, uint bit)
{
    const uint item = get_local_id(0), width = scan->last - scan->first + 1;
    local const uchar *corrections_before = round->corrections_before + item * ROW_SIZE;
    const uint stop = scan->refines ? round->stops[item] - item * ROW_SIZE : width;
    const uint all_zeros = scan->refines ? width - round->corrections[item] : width;
    ulong fresh = 0;
    uint zeros = 0, passed = 0, largest = 0, symbol;
    do {
        symbol = round->symbols[bit + passed];
        zeros += symbol_advance(symbol);
        if (zeros > all_zeros)
            break;
        bit += symbol_length(symbol);
        passed = scan->refines ? corrections_before[zeros] : 0;
        fresh |= (ulong)(symbol_size(symbol) != 0) << (zeros + passed);
        largest = max(largest, symbol_size(symbol));
    } while (zeros < stop);
    if ((zeros > all_zeros && symbol_advance(symbol) != END_OF_BAND) ||
        largest > (scan->refines ? 1 : MAX_TERM_BITS - scan->shift))
        atomic_or(&round->irregular, 1);
    return fresh << (scan->first - 1);
}

/* A window for a whole round, with half as much to spare, if its blocks are like the last ones. */
INLINE uint words_for(uint bits, uint blocks)
{
    const uint wanted =
        blocks ? bits * 3 / 2 * get_local_size(0) / (32 * blocks) : MAX_WINDOW_WORDS;
    return min(wanted / SYMBOLS_AT_ONCE * SYMBOLS_AT_ONCE + MIN_WINDOW_WORDS,
               (uint)MAX_WINDOW_WORDS);
}

/* Traces the blocks from `block` to `end`, from the state in `round`, where it leaves the next. The
 * whole group must call it. */
INLINE void trace_bands(global uchar *arena, const odct_progressive *scan, local band_round *round,
                        uint block, uint end)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    global ulong *masks = AT(ulong, scan->masks);
    uint words = MAX_WINDOW_WORDS;
    do {
        const uint count = min(end - block, items), bit = round->bit;
        const ulong known = scan->has_masks && item < count ? masks[block + item] : 0;
        for (uint i = item; i < words + 2; i += items)
            round->words[i] = AT(uint, scan->stream.words)[bit / 32 + i];
        if (scan->refines)
            tabulate_corrections(round, (known & band_mask(scan->first, scan->last)) >> scan->first,
                                 scan->last - scan->first + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        decode_window(arena, &scan->stream, round, words);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item == 0)
            walk_round(arena, scan, round, block, count, words);
        barrier(CLK_LOCAL_MEM_FENCE);

        const uint walked = round->walked;
        if (item < walked) {
            const uint start = round->starts[item];
            AT(uint, scan->index)[block + item] = start + bit / 32 * 32;
            masks[block + item] =
                known | (start & ODCT_IN_END_RUN ? 0 : check_block(scan, round, start));
        }
        words = words_for(round->bit - bit, walked);
        block += walked;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while ((block < end) & !round->irregular);
}
