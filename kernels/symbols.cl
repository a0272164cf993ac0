/* The symbols and bits of one block in any scan (T.81, F.1.2 and G.1.2). The same walk counts the
 * symbols, measures their codes, or writes them.
 *
 * libjpeg-turbo holds back a run of ends of band, with its correction bits, until the run is over.
 * Here its symbol is written by its first block, and each block writes its own correction bits. */
#include "kernels/quantized.cl"

enum { END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xF0 };

/* Always a constant, so that each use is compiled for one purpose. */
typedef enum purpose { COUNTING, MEASURING, WRITING } purpose;

typedef struct sink {
    local uint *codebook;
    uint bits; /* The bits measured so far or, when writing, the bits in `held`. */
    ulong held;
    local uint *window; /* Zeroed. Words outside it land on the one after its end. */
    uint word, window_size;
} sink;

INLINE void put_word(sink *out, uint bits)
{
    atomic_or(out->window + min(out->word++, out->window_size), bits);
}

/* When writing, at most 32 bits. */
INLINE void put_bits(purpose why, sink *out, uint bits, uint count)
{
    out->bits += count;
    if (why != WRITING)
        return;
    out->held = out->held << count | bits;
    if (out->bits >= 32) {
        out->bits -= 32;
        put_word(out, out->held >> (out->bits & 31));
    }
}

/* As many extra bits follow as the symbol's low four bits say. */
INLINE void put_symbol(purpose why, sink *out, uint symbol, uint extra)
{
    if (why == COUNTING) {
        atomic_inc(out->codebook + symbol);
    } else {
        const uint code = out->codebook[symbol];
        put_bits(why, out, code >> 5 | extra, code & 31);
    }
}

/* `symbol` lacks the size. */
INLINE void put_value(purpose why, sink *out, uint symbol, uint magnitude, bool is_negative)
{
    const uint size = 32 - clz(magnitude);
    put_symbol(why, out, symbol + size, is_negative ? ~magnitude & ~(~0u << size) : magnitude);
}

INLINE void put_term(purpose why, sink *out, uint zeros, uint magnitude, bool is_negative)
{
#pragma unroll 1
    for (; zeros > 15; zeros -= 16)
        put_symbol(why, out, SIXTEEN_ZEROS, 0);
    put_value(why, out, 16 * zeros, magnitude, is_negative);
}

/* A work-item's share of a scan. */
typedef struct share {
    bool has_block;
    uint rank;     /* The block's place among those of the group, in the order of the scan. */
    uint mcu;      /* The number of the block's MCU in the scan. */
    uint codebook; /* The first word of the block's codebook. */
    uint head;
    int previous_dc;
    global const uint2 *rows;
} share;

/* The MCUs of a tile, and of its restart interval. */
typedef struct stretch {
    uint interval, tile; /* The number of the interval, and that of the tile within it. */
    uint start, end;     /* The MCUs at which the interval starts and ends. */
    uint first, count;
} stretch;

INLINE stretch stretch_of(global const odct_coding *scan, uint number)
{
    stretch at = {0, number};
    if (number >= scan->interval_tiles) {
        at.interval = number / scan->interval_tiles;
        at.tile = number % scan->interval_tiles;
    }
    at.start = at.interval * scan->interval;
    at.end = min(at.start + scan->interval, scan->mcus);
    at.first = at.start + at.tile * scan->tile_mcus;
    at.count = min(scan->tile_mcus, at.end - at.first);
    return at;
}

/* 2^15 divided by each number, rounded up. */
constant ushort small_reciprocals[11] = {0,    32768, 16384, 10923, 8192, 6554,
                                         5462, 4682,  4096,  3641,  3277};

/* `number / divisor`, for a divisor up to 4 and a number below 8192, or up to 10 and below 1024. */
INLINE uint divide_small(uint number, uint divisor)
{
    return number * small_reciprocals[divisor] >> 15;
}

/* An AC scan goes through its component row by row, and leaves out the dummy blocks. */
INLINE uint block_in_band(global const odct_coding *scan, uint index)
{
    const uint h = scan->h, v = scan->v, first = scan->first_slot * scan->from.mcus;
    if (h * v == 1)
        return first + index;
    const uint x = index % scan->blocks_wide, y = index / scan->blocks_wide;
    const uint column = divide_small(x, h), row = divide_small(y, v);
    return first + (row * scan->from.mcus_wide + column) * h * v + (y - row * v) * h +
           (x - column * h);
}

INLINE share my_share(global uchar *arena, global const odct_coding *scan, stretch at)
{
    global const odct_quantized *from = &scan->from;
    const uint item = get_local_id(0);
    share mine = {.has_block = item < at.count, .rank = item, .mcu = at.first + item};
    uint block = 0;
    if (scan->first) {
        block = block_in_band(scan, mine.mcu);
    } else {
        const uint4 ends = as_uint4(unpack_bytes(from->slot_ends));
        mine.has_block = item < ends.w * at.count;
        seat place = {(item >= ends.x * at.count) + (item >= ends.y * at.count) +
                      (item >= ends.z * at.count)};
        const uint first_slot = from->slot_ends << 8 >> 8 * place.component & 255;
        const uint slots = (from->slot_ends >> 8 * place.component & 255) - first_slot;
        const uint later = item - first_slot * at.count;
        place.mcu = divide_small(later, slots);
        place.slot = later - place.mcu * slots;
        mine.mcu = at.first + place.mcu;
        mine.codebook =
            place.component - 1 < 2 && scan->codebook_count > 1 ? ODCT_CODEBOOK_WORDS : 0;
        block = first_slot * from->mcus + at.first * slots + later;
        if (mine.has_block)
            mine.rank = place.mcu * ends.w + first_slot + place.slot;
        if (mine.has_block && (mine.mcu > at.start || place.slot))
            mine.previous_dc = AT(int, from->heads)[block - 1] >> 16;
    }
    mine.head = mine.has_block ? AT(uint, from->heads)[block] : 0;
    mine.rows = rows_of(arena, from->shelves, block);
    return mine;
}

INLINE void walk_dc(purpose why, sink *out, share block, uint shift)
{
    const int difference = ((int)block.head >> 16 >> shift) - (block.previous_dc >> shift);
    put_value(why, out, ODCT_FIRST_DC_SYMBOL, abs(difference), difference < 0);
}

/* The zigzag index of a block's token number `j`. */
INLINE uint index_of(share block, uint j, int token)
{
    return (token & 31) | (j >= (block.head >> 8 & 255) ? 32 : 0);
}

/* Each row is asked for while the one before is coded. */
INLINE uint2 fetch_row(share block, uint j)
{
    return j < (block.head & 255) ? block.rows[j / 4 * ODCT_SHELF_BLOCKS] : (uint2)0;
}

INLINE void walk_sequential(purpose why, sink *out, share block)
{
    const uint count = block.head & 255;
    uint2 next = fetch_row(block, 0);
    walk_dc(why, out, block, 0);
    uint after = 1; /* The index after that of the last term. */
    for (uint j = 0; j < count; j += 4) {
        const int tokens[4] = {(short)next.x, (int)next.x >> 16, (short)next.y, (int)next.y >> 16};
        next = fetch_row(block, j + 4);
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            if (j + i < count) {
                const uint index = index_of(block, j + i, tokens[i]);
                put_term(why, out, index - after, abs(tokens[i] >> 5), tokens[i] < 0);
                after = index + 1;
            }
        }
    }
    if (after < 64)
        put_symbol(why, out, END_OF_BLOCK, 0);
}

/* Goes through a block's terms, as an AC scan sees them. */
typedef struct reader {
    uint j;
    ulong row;
    uint index, magnitude; /* The magnitude is 0 for a term that the scan does not see. */
    bool is_negative;
} reader;

typedef struct band {
    uint first, last, shift;
} band;

INLINE bool read_term(reader *in, share block, band part)
{
    if (in->j >= (block.head & 255))
        return false;
    if (in->j % 4 == 0)
        in->row = as_ulong(block.rows[in->j / 4 * ODCT_SHELF_BLOCKS]);
    const int token = (short)in->row;
    in->row >>= 16;
    in->index = index_of(block, in->j++, token);
    in->magnitude = in->index < part.first ? 0 : abs(token >> 5) >> part.shift;
    in->is_negative = token < 0;
    return in->index <= part.last;
}

/* Returns the index of the last term that it has coded, or 0. */
INLINE uint walk_first_bits(purpose why, sink *out, share block, band part)
{
    uint after = part.first;
    for (reader in = {0}; read_term(&in, block, part);) {
        if (in.magnitude) {
            put_term(why, out, in.index - after, in.magnitude, in.is_negative);
            after = in.index + 1;
        }
    }
    return after > part.first ? after - 1 : 0;
}

/* The index of the last term that a refinement makes non-zero, or 0. */
INLINE uint last_new_term(share block, band part)
{
    uint last = 0;
    for (reader in = {0}; read_term(&in, block, part);)
        last = in.magnitude == 1 ? in.index : last;
    return last;
}

typedef struct corrections {
    ulong bits;
    uint count;
} corrections;

INLINE void put_corrections(purpose why, sink *out, corrections *held)
{
    if (why == WRITING && held->count > 32) {
        put_bits(why, out, held->bits >> 32, held->count - 32);
        held->count = 32;
    }
    put_bits(why, out, held->bits, held->count);
    *held = (corrections){0, 0};
}

/* Returns the correction bits that come after the `last` new term. */
INLINE corrections walk_refinement(purpose why, sink *out, share block, band part, uint last)
{
    corrections held = {0, 0};
    uint after = part.first, zeros = 0;
    for (reader in = {0}; read_term(&in, block, part);) {
        if (!in.magnitude)
            continue;
        zeros += in.index - after;
        after = in.index + 1;
#pragma unroll 1
        for (; zeros > 15 && in.index <= last; zeros -= 16) {
            put_symbol(why, out, SIXTEEN_ZEROS, 0);
            put_corrections(why, out, &held);
        }
        if (in.magnitude > 1) {
            held = (corrections){held.bits << 1 | (in.magnitude & 1), held.count + 1};
        } else {
            put_symbol(why, out, 16 * zeros + 1, !in.is_negative);
            put_corrections(why, out, &held);
            zeros = 0;
        }
    }
    return held;
}

/* For a run of this many ends of band, which is not 0. */
INLINE void put_run(purpose why, sink *out, uint length)
{
    const uint size = 31 - clz(length);
    put_symbol(why, out, 16 * size, 0);
    put_bits(why, out, length - (1 << size), size);
}

/* A block's note in an AC scan has the index of the last term that it codes, or 0. Below that are
 * two sums over the earlier blocks of its tile: how many code a term, and the correction bits that
 * follow their last. */
enum { NOTE_CODERS = 1 << 14, NOTE_LAST_TERM = 1 << 23 };
