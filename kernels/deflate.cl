/* Compressing a segment to one deflate block (RFC 1951), whose only matches are at distance 1.
 *
 * A work-group takes a segment, and a work-item a span of its bytes. It walks them three times: to
 * count the symbols, to measure their codes, and to write those. The bits do not depend on how the
 * spans are cut. A segment that would not shrink is stored, so its room always suffices. */
#include "kernels/paeth.cl"
#include "kernels/tree.cl"

enum { END_OF_BLOCK = 256, SYMBOLS = 286, MIN_MATCH = 3, MAX_MATCH = 258, NO_BYTE = 256 };

/* Only the first distance is used. The second makes their code complete. */
enum { DISTANCES = 2 };

/* The symbols with which a block's header gives the lengths of its codes. */
enum { REPEAT = 16, FEW_ZEROS = 17, MANY_ZEROS = 18, HEADER_SYMBOLS = 19 };

constant uchar header_order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                               11, 4,  12, 3, 13, 2, 14, 1, 15};

/* Bits on their way into zeroed words, which neighbouring writers share. */
typedef struct bit_writer {
    global uint *next;
    ulong bits;
    uint count;
} bit_writer;

INLINE bit_writer writer_at(global uint *words, uint position)
{
    const bit_writer writer = {words + position / 32, 0, position % 32};
    return writer;
}

/* Takes up to 32 bits, the lowest first. */
INLINE void put_bits(bit_writer *to, uint bits, uint count)
{
    to->bits |= (ulong)bits << to->count;
    to->count += count;
    if (to->count >= 32) {
        atomic_or(to->next++, (uint)to->bits);
        to->bits >>= 32;
        to->count -= 32;
    }
}

INLINE void flush_bits(bit_writer *to)
{
    if (to->bits)
        atomic_or(to->next, (uint)to->bits);
}

/* A book has a word for each symbol. At first that is its count, and later its code in the order of
 * writing, with its length above that. */
INLINE void put_symbol(bit_writer *to, uint entry, uint extra, uint extra_count)
{
    put_bits(to, (entry & 0xFFFF) | extra << (entry >> 16), (entry >> 16) + extra_count);
}

/* The rarest symbols get the longest codes. */
OUT_OF_LINE uint length_of_leaf(local const uint *counts, uint leaf, uint limit)
{
    uint length = limit;
    for (; leaf >= counts[length]; length--)
        leaf -= counts[length];
    return length;
}

OUT_OF_LINE uint canonical_entry(local const uint *counts, local const uchar *lengths, uint symbol)
{
    const uint length = lengths[symbol];
    uint code = 0, reversed = 0;
    for (uint shorter = 1; shorter < length; shorter++)
        code = 2 * (code + counts[shorter]);
    for (uint other = 0; other < symbol; other++)
        code += lengths[other] == length;
    for (uint i = 0; i < length; i++)
        reversed = 2 * reversed + (code >> i & 1);
    return length << 16 | reversed;
}

/* Turns a book's counts, of which at least two are not 0, into codes of at most `limit` bits. The
 * whole group must call it. */
INLINE void make_codes(local tree *all, local uint *book, local uchar *lengths, uint symbols,
                       uint limit)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    if (item == 0)
        all->size = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint symbol = item; symbol < symbols; symbol += items) {
        lengths[symbol] = 0;
        if (book[symbol])
            all->unsorted[atomic_inc(&all->size)] = key_of(book[symbol], symbol);
    }
    grow_tree(all, limit);
    for (uint i = item; i < all->size; i += items)
        lengths[symbol_of(all->leaves[i])] = length_of_leaf(all->lengths, i, limit);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < all->size; i += items) {
        const uint symbol = symbol_of(all->leaves[i]);
        book[symbol] = canonical_entry(all->lengths, lengths, symbol);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* A work-item's part of a segment. */
typedef struct span {
    global const uchar *segment;
    uint first, end;
    bool is_last;
    uint pending; /* The repeats before `first` that no match has taken yet. */
} span;

/* How many of the span's last bytes repeat the byte before them. */
OUT_OF_LINE uint final_repeats(span own)
{
    uint at = own.end;
    while (at > max(own.first, 1u) && own.segment[at - 1] == own.segment[at - 2])
        at--;
    return own.end - at;
}

OUT_OF_LINE uint pending_repeats(local const ushort *repeats, uint item, uint span_size)
{
    uint sum = 0;
    while (item-- > 0) {
        sum += repeats[item];
        if (repeats[item] < span_size)
            break;
    }
    return sum % MAX_MATCH;
}

typedef enum action { COUNT, MEASURE, WRITE } action;

/* Measuring only adds to the writer's `count`. */
INLINE void take_symbol(action what, local uint *book, bit_writer *to, uint symbol, uint extra,
                        uint extra_count)
{
    if (what == COUNT)
        atomic_inc(book + symbol);
    else if (what == MEASURE)
        to->count += (book[symbol] >> 16) + extra_count;
    else
        put_symbol(to, book[symbol], extra, extra_count);
}

/* A match's distance is one more extra bit, which is 0. */
INLINE void take_repeats(action what, local uint *book, bit_writer *to, uint byte, uint count)
{
    if (count < MIN_MATCH) {
        for (uint i = 0; i < count; i++)
            take_symbol(what, book, to, byte, 0, 0);
        return;
    }
    const uint rest = count - MIN_MATCH, bits = count == MAX_MATCH ? 0 : 29 - clz(rest | 4);
    const uint symbol =
        count == MAX_MATCH ? SYMBOLS - 1 : END_OF_BLOCK + 1 + 4 * bits + (rest >> bits);
    take_symbol(what, book, to, symbol, rest & ~(~0u << bits), bits + 1);
}

/* Repeats belong to the span that finds their end. */
OUT_OF_LINE void walk_span(action what, local uint *book, bit_writer *to, span own)
{
    uint before = own.first && own.first < own.end ? own.segment[own.first - 1] : NO_BYTE;
    uint repeats = own.pending;
    for (uint first = own.first; first < own.end; first += 16) {
        const ulong2 both = *(global const ulong2 *)(own.segment + first);
        ulong bytes = both.x;
        for (uint i = 0, count = min(own.end - first, 16u); i < count; i++) {
            const uint byte = bytes & 255;
            bytes = i == 7 ? both.y : bytes >> 8;
            repeats += byte == before;
            if (repeats && (byte != before || repeats == MAX_MATCH)) {
                take_repeats(what, book, to, before, repeats);
                repeats = 0;
            }
            if (byte != before)
                take_symbol(what, book, to, byte, 0, 0);
            before = byte;
        }
    }
    if (own.is_last) {
        take_repeats(what, book, to, before, repeats);
        take_symbol(what, book, to, END_OF_BLOCK, 0, 0);
    }
}

/* The header of a block with its own tables (RFC 1951, 3.2.7). One work-item writes it. */
typedef struct block_header {
    uint book[HEADER_SYMBOLS];
    ushort tokens[SYMBOLS + DISTANCES]; /* A symbol in the low byte, and its extra bits above. */
    uint token_count;
    uint symbols, header_symbols; /* How many lengths of each kind it gives. */
    uint bits;
    uchar lengths[HEADER_SYMBOLS];
} block_header;

INLINE uint extra_bits_of(uint symbol)
{
    return symbol < REPEAT ? 0 : symbol == REPEAT ? 2 : symbol == FEW_ZEROS ? 3 : 7;
}

/* `lengths` has room for those of the distances. */
OUT_OF_LINE void list_lengths(local block_header *header, local uchar *lengths)
{
    uint symbols = SYMBOLS, count = 0;
    while (!lengths[symbols - 1])
        symbols--;
    lengths[symbols] = lengths[symbols + 1] = 1;
    for (uint at = 0, before = 0; at < symbols + DISTANCES;) {
        const uint length = lengths[at], most = !length ? 138 : length == before ? 6 : 1;
        uint same = 1;
        while (same < most && at + same < symbols + DISTANCES && lengths[at + same] == length)
            same++;
        const uint symbol = same < 3    ? length
                            : length    ? REPEAT
                            : same < 11 ? FEW_ZEROS
                                        : MANY_ZEROS;
        const uint extra = same < 3 ? 0 : same - (symbol == MANY_ZEROS ? 11 : 3);
        header->tokens[count++] = extra << 8 | symbol;
        header->book[symbol]++;
        at += same < 3 ? 1 : same;
        before = length;
    }
    header->symbols = symbols;
    header->token_count = count;
}

OUT_OF_LINE void measure_header(local block_header *header)
{
    uint count = HEADER_SYMBOLS;
    while (!header->lengths[header_order[count - 1]])
        count--;
    uint bits = 3 + 5 + 5 + 4 + 3 * count;
    for (uint i = 0; i < header->token_count; i++) {
        const uint symbol = header->tokens[i] & 255;
        bits += header->lengths[symbol] + extra_bits_of(symbol);
    }
    header->header_symbols = count;
    header->bits = bits;
}

INLINE void write_header(bit_writer *to, local const block_header *header, bool is_final)
{
    put_bits(to, is_final | 2 << 1, 3);
    put_bits(to, header->symbols - (END_OF_BLOCK + 1), 5);
    put_bits(to, DISTANCES - 1, 5);
    put_bits(to, header->header_symbols - 4, 4);
    for (uint i = 0; i < header->header_symbols; i++)
        put_bits(to, header->lengths[header_order[i]], 3);
    for (uint i = 0; i < header->token_count; i++) {
        const uint symbol = header->tokens[i] & 255;
        put_symbol(to, header->book[symbol], header->tokens[i] >> 8, extra_bits_of(symbol));
    }
}

/* As they are written: "IDAT", and zlib's header for a window of 32 KiB and its fastest level. */
enum { IDAT = 0x54414449, ZLIB_HEADER = 0x0178 };

enum { STORED_HEADER_BYTES = 5 };

/* The type and data of an IDAT chunk. */
typedef struct chunk {
    global uint *words;
    uint start, end; /* The bytes at which its block starts and ends. */
    bool is_final, is_stored;
} chunk;

/* A coded block that is not the last is followed by an empty stored one, which brings it to a byte.
 */
OUT_OF_LINE void write_framing(chunk out, local const block_header *header, uint size)
{
    bit_writer to = writer_at(out.words, 32);
    if (out.start > 4)
        put_bits(&to, ZLIB_HEADER, 16);
    if (out.is_stored) {
        put_bits(&to, out.is_final, 8);
        put_bits(&to, ~size << 16 | size, 32);
    } else {
        write_header(&to, header, out.is_final);
    }
    flush_bits(&to);
    to = writer_at(out.words, 8 * (out.end - 2));
    if (!out.is_stored && !out.is_final)
        put_bits(&to, 0xFFFF, 16);
    flush_bits(&to);
}

/* In a coded block, the span starts after `bits_before`. */
OUT_OF_LINE void write_span(chunk out, local uint *book, span own, uint bits_before)
{
    const uint position = out.is_stored ? 8 * (STORED_HEADER_BYTES + own.first) : bits_before;
    bit_writer to = writer_at(out.words, 8 * out.start + position);
    if (out.is_stored) {
        for (uint i = own.first; i < own.end; i++)
            put_bits(&to, own.segment[i], 8);
    } else {
        walk_span(WRITE, book, &to, own);
    }
    flush_bits(&to);
}

/* The last chunk leaves room for Adler-32. A flagged image is compressed like any other, and then
 * left out by odct_idat_place. */
kernel void odct_deflate(global uchar *arena, odct_offset tiles)
{
    local tree all;
    local block_header header;
    local uint book[SYMBOLS];
    local uchar lengths[SYMBOLS + DISTANCES];
    local ushort repeats[ODCT_MAX_GROUP];
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_png_file *file = AT(odct_png_file, tile.descriptor);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint size = segment_size(file, tile.number),
               span_size = ((size - 1) / items / 16 + 1) * 16;
    span own = {AT(uchar, file->filtered + tile.number * ODCT_SEGMENT_BYTES),
                min(item * span_size, size), min((item + 1) * span_size, size),
                item == (size - 1) / span_size, 0};
    repeats[item] = final_repeats(own);
    for (uint i = item; i < SYMBOLS; i += items)
        book[i] = 0;
    for (uint i = item; i < HEADER_SYMBOLS; i += items)
        header.book[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    own.pending = pending_repeats(repeats, item, span_size);
    bit_writer measured = {0, 0, 0};
    walk_span(COUNT, book, &measured, own);
    make_codes(&all, book, lengths, SYMBOLS, 15);
    if (item == 0)
        list_lengths(&header, lengths);
    make_codes(&all, header.book, header.lengths, HEADER_SYMBOLS, 7);
    if (item == 0)
        measure_header(&header);
    walk_span(MEASURE, book, &measured, own);
    uint bits;
    const uint bits_before = sum_before(measured.count, &partial, &bits);

    chunk out = {AT(uint, file->chunks + tile.number * ODCT_IDAT_ROOM), tile.number ? 4 : 6};
    out.is_final = tile.number + 1 == file->segment_count;
    const uint coded_size = (header.bits + bits + (out.is_final ? 0 : 3 + 32) + 7) / 8;
    out.is_stored = file->is_stored || coded_size >= STORED_HEADER_BYTES + size;
    out.end = out.start + (out.is_stored ? STORED_HEADER_BYTES + size : coded_size);
    for (uint i = item; 4 * i < out.end; i += items)
        out.words[i] = i ? 0 : IDAT;
    barrier(CLK_GLOBAL_MEM_FENCE);

    if (item == 0) {
        AT(odct_segment, file->segments)[tile.number].size = out.end + (out.is_final ? 4 : 0);
        write_framing(out, &header, size);
    }
    write_span(out, book, own, header.bits + bits_before);
}
