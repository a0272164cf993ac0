/* Counting the symbols of a scan, for its optimised tables. A work-item takes a block.
 *
 *   odct_tally      counts all but the runs of ends of band, and leaves notes for those
 *   odct_find_runs  gives each run's first block its length, and counts the runs */
#include "kernels/symbols.cl"

/* libjpeg-turbo ends a run at this length, or once it holds more correction bits than this. */
enum { MAX_RUN = 32767, MAX_CORRECTIONS = 937 };

INLINE global odct_strip *strips_of(global uchar *arena, global const odct_coding *scan)
{
    return AT(odct_strip, AT(odct_assembly, scan->from.assembly)->strips) + scan->first_strip;
}

INLINE void add_counts(global uint *to, local const uint *counts, uint words)
{
    for (uint i = get_local_id(0); i < words; i += get_local_size(0))
        if (counts[i])
            atomic_add(to + i, counts[i]);
}

/* Returns the block's note, with its own share in place of the sums. */
INLINE uint tally_band(sink *out, global const odct_coding *scan, share block)
{
    const band part = {scan->first, scan->last, scan->shift};
    const uint last =
        scan->refines ? last_new_term(block, part) : walk_first_bits(COUNTING, out, block, part);
    const uint bits = scan->refines ? walk_refinement(COUNTING, out, block, part, last).count : 0;
    return last * NOTE_LAST_TERM + (last ? NOTE_CODERS : 0) + bits;
}

kernel void odct_tally(global uchar *arena, odct_offset tiles)
{
    local uint counts[2 * ODCT_CODEBOOK_WORDS];
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coding *scan = AT(odct_coding, tile.descriptor);
    const uint item = get_local_id(0), words = scan->codebook_count * ODCT_CODEBOOK_WORDS;
    const share mine = my_share(arena, scan, stretch_of(scan, tile.number));
    for (uint i = item; i < words; i += get_local_size(0))
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    sink out = {counts + mine.codebook};
    uint note = 0, total;
    if (mine.has_block && scan->first)
        note = tally_band(&out, scan, mine);
    else if (mine.has_block && scan->last)
        walk_sequential(COUNTING, &out, mine);
    else if (mine.has_block)
        walk_dc(COUNTING, &out, mine, scan->shift);
    const uint before = sum_before(note % NOTE_LAST_TERM, &partial, &total);
    if (mine.has_block && scan->first) {
        AT(uint, scan->notes)[mine.mcu] = note - note % NOTE_LAST_TERM + before;
        AT(ushort, scan->runs)[mine.mcu] = 0;
    }
    if (item == 0)
        strips_of(arena, scan)[tile.number].band_total = total;
    add_counts(AT(uint, scan->codebooks), counts, words);
}

/* A run, and the tile in which its end is being looked for. */
typedef struct search {
    global const uint *notes;
    global const odct_strip *strip;
    uint tile_end;
    uint start;
    /* The sums of the notes from the start of the run to the start of the tile. */
    int coders, bits;
} search;

/* Whether the run is over before this block of the tile. */
INLINE bool ends_before(const search *run, uint block)
{
    const uint note = run->notes[block];
    return note >= NOTE_LAST_TERM || run->coders + (int)(note / NOTE_CODERS) > 0 ||
           run->bits + (int)(note % NOTE_CODERS) > MAX_CORRECTIONS || block - run->start >= MAX_RUN;
}

/* Returns the block after the run, and leaves the search in that block's tile. A long run takes a
 * step for each tile, and then a bisection. */
INLINE uint end_of_run(search *run, uint tile_mcus, uint interval_end)
{
    const uint note = run->notes[run->start];
    run->coders = -(int)(note % NOTE_LAST_TERM / NOTE_CODERS + (note >= NOTE_LAST_TERM));
    run->bits = -(int)(note % NOTE_CODERS);
    uint low = run->start + 1;
    if (low < run->tile_end && ends_before(run, low))
        return low;
    while (low == run->tile_end || !ends_before(run, run->tile_end - 1)) {
        low = run->tile_end;
        if (low == interval_end)
            return low;
        run->coders += run->strip->band_total / NOTE_CODERS;
        run->bits += run->strip->band_total % NOTE_CODERS;
        run->strip++;
        run->tile_end = min(low + tile_mcus, interval_end);
    }
    for (uint high = run->tile_end - 1; low < high;) {
        const uint middle = (low + high) / 2;
        if (ends_before(run, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Where a run is cut short, the next depends on it, so the same work-item goes on with that. */
kernel void odct_find_runs(global uchar *arena, odct_offset tiles)
{
    local uint counts[16];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coding *scan = AT(odct_coding, tile.descriptor);
    const stretch at = stretch_of(scan, tile.number);
    const uint item = get_local_id(0), block = at.first + item;
    if (item < 16)
        counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    search run = {AT(uint, scan->notes), strips_of(arena, scan) + tile.number, at.first + at.count,
                  block};
    bool starts = false;
    if (item < at.count && run.notes[block] >= NOTE_LAST_TERM)
        starts = run.notes[block] / NOTE_LAST_TERM != scan->last;
    else if (item < at.count)
        starts = block == at.start || run.notes[block - 1] / NOTE_LAST_TERM == scan->last;
    while (starts) {
        const uint end = end_of_run(&run, scan->tile_mcus, at.end);
        AT(ushort, scan->runs)[run.start] = end - run.start;
        atomic_inc(counts + 31 - clz(end - run.start));
        run.start = end;
        starts = end < at.end && run.notes[end] < NOTE_LAST_TERM;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 16 && counts[item])
        atomic_add(AT(uint, scan->codebooks) + 16 * item, counts[item]);
}
