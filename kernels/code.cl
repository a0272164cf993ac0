/* Huffman coding: a work-group makes a strip of a tile of a scan. Each work-item measures a block,
 * learns where its bits start, and writes them into local memory. */
#include "kernels/symbols.cl"

/* A strip that is longer takes several walks. */
#define WINDOW_WORDS (12 * ODCT_MAX_GROUP)

INLINE void walk_band(purpose why, sink *out, global uchar *arena, global const odct_coding *scan,
                      share block)
{
    const band part = {scan->first, scan->last, scan->shift};
    const uint last = AT(uint, scan->notes)[block.mcu] / NOTE_LAST_TERM;
    const uint run = AT(ushort, scan->runs)[block.mcu];
    corrections held = {0, 0};
    if (scan->refines)
        held = walk_refinement(why, out, block, part, last);
    else if (last)
        walk_first_bits(why, out, block, (band){part.first, last, part.shift});
    if (run)
        put_run(why, out, run);
    put_corrections(why, out, &held);
}

INLINE void walk(purpose why, sink *out, global uchar *arena, global const odct_coding *scan,
                 share block)
{
    if (scan->first)
        walk_band(why, out, arena, scan, block);
    else if (scan->last)
        walk_sequential(why, out, block);
    else if (scan->refines)
        put_bits(why, out, block.head >> 16 >> scan->shift & 1, 1);
    else
        walk_dc(why, out, block, scan->shift);
}

/* On PoCL, inlining these two makes the kernel take ten times as long to compile. */
INLINE_EXCEPT_ON_POCL uint measure_block(local uint *codebook, global uchar *arena,
                                         global const odct_coding *scan, share block)
{
    sink out = {codebook};
    walk(MEASURING, &out, arena, scan, block);
    return out.bits;
}

INLINE_EXCEPT_ON_POCL void write_block(sink out, global uchar *arena,
                                       global const odct_coding *scan, share block)
{
    walk(WRITING, &out, arena, scan, block);
    put_word(&out, out.held << (32 - out.bits));
}

/* Counts each eight 1 bits that end in `word`. Which of them are bytes depends on where the strip
 * starts, and that is not known yet. */
INLINE void count_ones(local uint *ones, uint before, uint word)
{
    ulong ends = upsample(before, word);
    ends &= ends >> 1;
    ends &= ends >> 2;
    ends &= ends >> 4;
    for (uint left = ends; left; left &= left - 1)
        atomic_inc(ones + (clz(left & -left) + 1) % 8);
}

INLINE uint table_size(global uchar *arena, global const odct_coding *scan, uint table)
{
    global const uchar *segment = AT(uchar, scan->tables + table * ODCT_DHT_ROOM);
    return 2 + (segment[2] << 8 | segment[3]);
}

INLINE uint marker_size(global uchar *arena, global const odct_coding *scan, stretch at)
{
    if (at.first)
        return at.tile ? 0 : 2;
    uint size = scan->header_size;
    for (uint table = 0; table < scan->table_count; table++)
        size += table_size(arena, scan, table);
    return size;
}

kernel void odct_code(global uchar *arena, odct_offset tiles)
{
    local uint codebooks[2 * ODCT_CODEBOOK_WORDS];
    local uint window[1 + WINDOW_WORDS + 1]; /* Word 0 is the one before the window. */
    local uint ones[8], first_word;
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coding *scan = AT(odct_coding, tile.descriptor);
    global odct_assembly *file = AT(odct_assembly, scan->from.assembly);
    const uint item = get_local_id(0), items = get_local_size(0);
    const stretch at = stretch_of(scan, tile.number);
    const share mine = my_share(arena, scan, at);
    for (uint i = item; i < scan->codebook_count * ODCT_CODEBOOK_WORDS; i += items)
        codebooks[i] = AT(uint, scan->codebooks)[i];
    if (item < 8)
        ones[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    local uint *codebook = codebooks + mine.codebook;
    const uint own = mine.has_block ? measure_block(codebook, arena, scan, mine) : 0;
    uint bits;
    const uint start = sum_before_rank(mine.rank, own, &partial, &bits);
    const uint words = ((bits + 7) / (32 * ODCT_STRIP_WORDS) + 1) * ODCT_STRIP_WORDS;
    const uint claimed = item == 0 ? atomic_add(&file->words_used, words) : 0;

    uint word_before = 0;
    for (uint done = 0; done < words; done += WINDOW_WORDS) {
        const uint size = min(words - done, (uint)WINDOW_WORDS);
        for (uint i = item; i <= size; i += items)
            window[i] = i ? 0 : word_before;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own && start / 32 < done + size && start + own > 32 * done)
            write_block((sink){codebook, start % 32, 0, window + 1, start / 32 - done, size}, arena,
                        scan, mine);
        if (item == 0)
            first_word = claimed;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = item; i < size && first_word + words <= file->word_room; i += items) {
            AT(uint, file->words)[first_word + done + i] = window[1 + i];
            count_ones(ones, window[i], window[1 + i]);
        }
        word_before = window[size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    global odct_strip *strip = AT(odct_strip, file->strips) + scan->first_strip + tile.number;
    if (item < 8)
        strip->ones[item] = ones[item];
    if (item == 0) {
        strip->bits = bits;
        strip->first_word = claimed;
        strip->opener = scan->first_strip + tile.number - at.tile;
        strip->marker_size = marker_size(arena, scan, at);
        strip->closes = at.first + at.count == at.end;
    }
    REJOIN();
}
