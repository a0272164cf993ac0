/* Joining a file's strips: padding, stuffing and markers (T.81, B.1.1.5 and F.1.2.3).
 *
 *   odct_place  a work-group takes a file, and finds its size and the place of each strip in it
 *   odct_pack   a work-group takes a strip, and a work-item 16 of its bytes at a time */
#include "kernels/code.cl"

enum { RST0 = 0xD0 };

INLINE uint low_bits(uint word, uint count)
{
    return word & ~(~0u << count);
}

/* The last `count` bits of a strip, which has that many. They are from 1 to 7. */
INLINE uint last_bits(global const uint *words, global const odct_strip *strip, uint count)
{
    const uint last = strip->bits - 1;
    global const uint *word = words + strip->first_word + last / 32;
    return low_bits(upsample(last < 32 ? 0 : word[-1], word[0]) >> (31 - last % 32), count);
}

/* The last `count` bits of the strips before this one. */
INLINE uint carried_bits(global const uint *words, global const odct_strip *strip, uint count)
{
    uint bits = 0;
    for (uint found = 0; found < count;) {
        const uint taken = min((--strip)->bits, count - found);
        if (taken)
            bits |= last_bits(words, strip, taken) << found;
        found += taken;
    }
    return bits;
}

/* The bytes that a strip writes if it starts `phase` bits into one. */
INLINE uint stuffed_size(global const uint *words, global const odct_strip *strip, uint phase,
                         uint carry)
{
    const uint bits = phase + strip->bits, rest = bits % 8;
    uint size = strip->marker_size + bits / 8 + strip->ones[-phase % 8];
    if (phase && bits >= 8)
        size += (carry << (8 - phase) | words[strip->first_word] >> (24 + phase)) == 0xFF;
    if (strip->closes && rest)
        size += 1 + (carried_bits(words, strip + 1, rest) == low_bits(0xFF, rest));
    return size;
}

/* Returns the size of the file, or 0 if it is not whole. The whole group must call it. */
INLINE uint place_strips(global uchar *arena, global const odct_assembly *file,
                         local partial_sums *partial)
{
    global odct_strip *strips = AT(odct_strip, file->strips);
    global const uint *words = AT(uint, file->words);
    const bool is_whole = is_exact(arena, file->flags) && file->words_used <= file->word_room;
    const uint count = is_whole ? file->strip_count : 0;
    uint bits = 0, size = file->header_size, total;
    for (uint first = 0; first < count; first += get_local_size(0)) {
        const bool has_strip = first + get_local_id(0) < count;
        global odct_strip *strip = strips + (has_strip ? first + get_local_id(0) : 0);
        const uint bits_before = bits + sum_before(has_strip ? strip->bits : 0, partial, &total);
        bits += total;
        if (has_strip)
            strip->bits_before = bits_before;
        barrier(CLK_GLOBAL_MEM_FENCE);
        uint own = 0;
        if (has_strip) {
            const uint phase = (bits_before - strips[strip->opener].bits_before) % 8;
            const uint carry = carried_bits(words, strip, phase);
            strip->carry = 1 << phase | carry;
            own = stuffed_size(words, strip, phase, carry);
        }
        const uint start = size + sum_before(own, partial, &total);
        size += total;
        if (has_strip)
            strip->start = start;
    }
    return is_whole ? size + file->trailer_size : 0;
}

kernel void odct_place(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    global const odct_assembly *file = AT(odct_assembly, my_tile(arena, tiles).descriptor);
    const uint size = place_strips(arena, file, &partial);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        global odct_receipt *receipt = AT(odct_receipt, file->receipt);
        const uint kept = size <= file->room ? size : 0;
        receipt->start = atomic_add(&AT(odct_depot, file->depot)->used, (kept + 63) / 64 * 64);
        receipt->size = kept;
    }
    REJOIN();
}

INLINE void copy_bytes(global uchar *to, global const uchar *from, uint size)
{
    for (uint i = get_local_id(0); i < size; i += get_local_size(0))
        to[i] = from[i];
}

INLINE void write_markers(global uchar *to, global uchar *arena, global const odct_coding *scan,
                          uint tile)
{
    if (tile) {
        if (get_local_id(0) == 0)
            vstore2((uchar2)(0xFF, RST0 + (tile / scan->interval_tiles - 1) % 8), 0, to);
        return;
    }
    for (uint table = 0; table < scan->table_count; table++) {
        const uint size = table_size(arena, scan, table);
        copy_bytes(to, AT(uchar, scan->tables + table * ODCT_DHT_ROOM), size);
        to += size;
    }
    copy_bytes(to, scan->header, scan->header_size);
}

/* Words `first` and on of the carry and the strip together. After their `bits` come 1 bits. */
INLINE uint4 load_joined(global const uint *words, uint first, uint carry, uint phase, uint bits)
{
    const uint4 own = *(global const uint4 *)(words + first);
    const uint4 before = (uint4)(first ? words[first - 1] : carry, own.xyz);
    const int4 left = (int)(bits - 32 * first) - (int4)(0, 32, 64, 96);
    const uint4 padding = select((uint4)~0u >> as_uint4(max(left, (int4)0)), (uint4)0, left >= 32);
    return convert_uint4(upsample(before, own) >> phase) | padding;
}

/* How many of the word's first `count` bytes are FF. */
INLINE uint count_ff(uint word, int count)
{
    const uint tops = ((word & 0x7F7F7F7F) + 0x01010101) & word & 0x80808080;
    return popcount(count >= 4 ? tops : tops & ~(~0u >> 8 * max(count, 0)));
}

/* `staged` is as far from a multiple of 4 as `to` is. */
INLINE void store_bytes(global uchar *to, local const uchar *staged, uint size)
{
    const uint item = get_local_id(0);
    const uint head = min((uint)(-(size_t)to % 4), size), tail = size - (size - head) % 4;
    if (item < head)
        to[item] = staged[item];
    if (tail + item < size)
        to[tail + item] = staged[tail + item];
    for (uint i = head + 4 * item; i < tail; i += 4 * get_local_size(0))
        *(global uint *)(to + i) = *(local const uint *)(staged + i);
}

kernel void odct_pack(global uchar *arena, odct_offset tiles)
{
    local uint room[8 * ODCT_MAX_GROUP + 1];
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coding *scan = AT(odct_coding, tile.descriptor);
    global const odct_assembly *file = AT(odct_assembly, scan->from.assembly);
    global const odct_strip *strip = AT(odct_strip, file->strips) + scan->first_strip + tile.number;
    const odct_receipt receipt = *AT(odct_receipt, file->receipt);
    if (!receipt.size)
        return;
    global uchar *to = AT(uchar, AT(odct_depot, file->depot)->files + receipt.start + strip->start);
    if (strip->marker_size)
        write_markers(to, arena, scan, tile.number);
    to += strip->marker_size;

    global const uint *words = AT(uint, file->words) + strip->first_word;
    const uint carry = strip->carry, phase = 31 - clz(carry), bits = phase + strip->bits;
    const uint size = (bits + (strip->closes ? 7 : 0)) / 8;
    for (uint done = 0; done < size; done += 16 * get_local_size(0)) {
        const uint first = done + 16 * get_local_id(0);
        const int count = min(size - min(first, size), 16u);
        const uint4 four = count ? load_joined(words, first / 4, carry, phase, bits) : (uint4)0;
        const uint in[4] = {four.x, four.y, four.z, four.w};
        uint own = count, total;
#pragma unroll
        for (int i = 0; i < 4; i++)
            own += count_ff(in[i], count - 4 * i);
        local uchar *staged = (local uchar *)room + (size_t)to % 4;
        local uchar *next = staged + sum_before(own, &partial, &total);
#pragma unroll
        for (int i = 0; i < 16; i++) {
            const uchar byte = in[i / 4] >> (24 - i % 4 * 8);
            if (i < count)
                *next++ = byte;
            if (i < count && byte == 0xFF)
                *next++ = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        store_bytes(to, staged, total);
        to += total;
    }
    REJOIN();
}
