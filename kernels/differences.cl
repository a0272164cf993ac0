/* The Huffman decoding of a lossless scan (T.81, H.2). synchronize.cl walks its pieces, and counts
 * their samples. Then odct_differences, with a work-item per piece, decodes them and checks all
 * that libjpeg-turbo would warn about.
 *
 * A work-item stores 16 differences at a time, from a multiple of 16 in their row on. So it leaves
 * the first few of its piece to the one before, and reads on into the next. */
#include "kernels/lossless.h"
#include "kernels/pieces.cl"

/* Decodes samples, whose tables take turns. */
typedef struct sample_decoder {
    global const odct_lookup *lookups;
    local const ushort *entries;
    /* The table sets of this slot and the rest of the period, two bits each, below a 1 bit. */
    uint sets;
    uint all_sets; /* The value of `sets` at slot 0. */
    bool has_bad_code;
} sample_decoder;

INLINE sample_decoder start_decoder(global uchar *arena, const odct_sequential *scan,
                                    local const ushort *entries, uint state)
{
    const uint end_of_sets = 1u << 2 * scan->period;
    const uint all_sets = (scan->stream.set_of_slot & (end_of_sets - 1)) | end_of_sets;
    const sample_decoder decoder = {AT(odct_lookup, scan->stream.lookups), entries,
                                    all_sets >> 2 * (state >> 11), all_sets, false};
    return decoder;
}

INLINE uint next_symbol(global uchar *arena, sample_decoder *decoder, uint window)
{
    const uint set = decoder->sets & 3;
    uint symbol = decoder->entries[set * LOOKUP_ENTRIES + lookup_index(window)];
    if (!symbol) {
        symbol = search_symbol(AT(odct_code, decoder->lookups[set].code), window);
        decoder->has_bad_code |= symbol_advance(symbol) == BAD_CODE;
    }
    decoder->sets = decoder->sets < 8 ? decoder->all_sets : decoder->sets >> 2;
    return symbol;
}

/* Passes the samples that start in word `high` and before `stop`, and returns their count. */
INLINE uint pass_word(global uchar *arena, sample_decoder *decoder, uint *bit, uint high, uint low,
                      uint stop)
{
    uint count = 0;
    for (; *bit < stop; count++)
        *bit += symbol_length(next_symbol(arena, decoder, bits_from(high, low, *bit)));
    return count;
}

static uint walk_piece(global uchar *arena, const odct_sequential *scan,
                       local const ushort *entries, uint state, uint bit, uint stop,
                       odct_offset marks)
{
    sample_decoder decoder = start_decoder(arena, scan, entries, state);
    global const uint4 *words = AT(uint4, scan->stream.words);
    uint4 next = words[bit / 128];
    uint reached = bit + state_overrun(state), started = 0;
    for (uint at = bit / 128 * 128; at < stop; at += 128) {
        const uint4 now = next;
        next = words[at / 128 + 1];
        started += pass_word(arena, &decoder, &reached, now.x, now.y, min(at + 32, stop));
        started += pass_word(arena, &decoder, &reached, now.y, now.z, min(at + 64, stop));
        started += pass_word(arena, &decoder, &reached, now.z, now.w, min(at + 96, stop));
        started += pass_word(arena, &decoder, &reached, now.w, next.x, min(at + 128, stop));
    }
    const uint slot = scan->period - (31 - clz(decoder.sets)) / 2;
    return (reached - stop) | slot << 11 | started << 16;
}

/* A position in a stream, with its word and the next two. Neighbouring work-items read far apart,
 * so unlike peek() it loads each word only once. */
typedef struct held_words {
    global const uint *words;
    uint bit;
    uint3 held;
} held_words;

/* Modulo 2^16. */
INLINE uint next_difference(global uchar *arena, sample_decoder *decoder, held_words *in)
{
    const uint window = bits_from(in->held.x, in->held.y, in->bit);
    const uint symbol = next_symbol(arena, decoder, window), word = in->bit / 32;
    in->bit += symbol_length(symbol);
    if (in->bit / 32 != word)
        in->held = (uint3)(in->held.yz, in->words[word + 3]);
    /* Size 16 stands for 32768, and is decoded like a run of one zero with size 0. */
    return (symbol_value(symbol, window) + (symbol_advance(symbol) / 2 << 15)) & 0xFFFF;
}

/* Decodes `count` differences, and stores them and zeros up to 16. */
INLINE void decode_sixteen(global uchar *arena, sample_decoder *decoder, held_words *in, uint count,
                           global uint8 *to)
{
    uint pairs[8] = {0};
#pragma unroll
    for (uint i = 0; i < 16; i++)
        if (i < count)
            pairs[i / 2] |= next_difference(arena, decoder, in) << i % 2 * 16;
    *to = vload8(0, pairs);
}

/* Returns whether all was regular. Samples are counted from the start of the piece's interval. */
INLINE bool decode_piece(global uchar *arena, const odct_lossless *job, local const ushort *entries,
                         uint piece)
{
    const odct_sequential *scan = &job->walked;
    const odct_stream *stream = &scan->stream;
    const piece_bounds bounds = find_piece(arena, scan, piece);
    global const odct_walk *walk = AT(odct_walk, scan->walks) + piece;
    const uint earlier = bounds.interval * stream->interval_blocks, length = job->row_samples;
    const uint total = min(stream->interval_blocks, stream->blocks - earlier);
    const uint first =
        blocks_before(arena, scan, piece) - blocks_before(arena, scan, bounds.first_piece);
    const uint end = bounds.is_last ? total : min(first + (walk->outcome >> 16), total);
    const uint spare = min(-(first % length) % 16, length - first % length);
    if (first + spare >= end)
        return true;

    sample_decoder decoder = start_decoder(arena, scan, entries, walk->entry);
    held_words in = {AT(uint, stream->words), bounds.bit + state_overrun(walk->entry)};
    in.held = vload3(0, in.words + in.bit / 32);
    for (uint i = 0; i < spare; i++)
        next_difference(arena, &decoder, &in);

    const uint end_bit = AT(uint, stream->starts)[bounds.interval + 1];
    uint sample = first + spare, x = sample % length;
    odct_offset row = job->differences + (earlier + sample) / length * job->pitch;
    while (sample < end && in.bit <= end_bit) {
        const uint count = min(length - x, 16u);
        decode_sixteen(arena, &decoder, &in, count, AT(uint8, row + 2 * x));
        sample += count;
        x += count;
        row += x == length ? job->pitch : 0;
        x = x == length ? 0 : x;
    }
    return !decoder.has_bad_code && in.bit <= end_bit &&
           (sample < total || ends_cleanly(in.bit, end_bit));
}

kernel void odct_differences(global uchar *arena, odct_offset tiles, local uint4 *tables)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_lossless job = *AT(odct_lossless, tile.descriptor);
    const odct_stream *stream = &job.walked.stream;
    if (!has_run(&job.walked, tile.number) || AT(odct_flags, stream->flags)->unsettled)
        return;
    load_lookups(tables, AT(ushort, stream->entries), stream->sets);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint piece = piece_in_run(&job.walked, tile.number);
    if (piece < job.walked.piece_count &&
        !decode_piece(arena, &job, (local const ushort *)tables, piece))
        atomic_or(&AT(odct_flags, stream->flags)->irregular, 1);
    REJOIN();
}
