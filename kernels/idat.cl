/* Joining a PNG file's IDAT chunks, and finishing their checksums.
 *
 *   odct_idat_place  a work-group takes a file, and finds its size, its Adler-32 and each chunk's
 *                    place in it
 *   odct_idat_pack   a work-group takes a chunk, and a work-item the CRC of a span of its bytes */
#include "kernels/coding.h"
#include "kernels/paeth.cl"

INLINE void store_high_first(global uchar *to, uint word)
{
    vstore4((uchar4)(word >> 24, word >> 16, word >> 8, word), 0, to);
}

/* An arena has too few segments for these sums to overflow. */
kernel void odct_idat_place(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    local uint sums[2];
    global const odct_png_file *file = AT(odct_png_file, my_tile(arena, tiles).descriptor);
    global odct_segment *segments = AT(odct_segment, file->segments);
    const uint count = is_exact(arena, file->flags) ? file->segment_count : 0;
    const uint each = count / get_local_size(0) + 1;
    const uint first = get_local_id(0) * each, end = min(first + each, count);
    uint own_size = 0, own_sum = 0, own_weighted_sum = 0, size;
    if (get_local_id(0) < 2)
        sums[get_local_id(0)] = 0;
    for (uint i = first; i < end; i++) {
        own_size += segments[i].size + 8;
        own_sum += segments[i].sum;
        own_weighted_sum += segments[i].weighted_sum;
    }
    uint start = file->head_size + sum_before(own_size, &partial, &size);
    atomic_add(&sums[0], own_sum % ADLER_MODULUS);
    atomic_add(&sums[1], own_weighted_sum % ADLER_MODULUS);
    for (uint i = first; i < end; i++) {
        segments[i].start = start;
        start += segments[i].size + 8;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        global odct_receipt *receipt = AT(odct_receipt, file->receipt);
        size = count ? file->head_size + size + file->tail_size : 0;
        receipt->start = atomic_add(&AT(odct_depot, file->depot)->used, (size + 63) / 64 * 64);
        receipt->size = size;
        const uint high = (file->size % ADLER_MODULUS + sums[1]) % ADLER_MODULUS;
        if (count)
            store_high_first(AT(uchar, file->chunks + (count - 1) * ODCT_IDAT_ROOM +
                                           segments[count - 1].size - 4),
                             high << 16 | (1 + sums[0]) % ADLER_MODULUS);
    }
    REJOIN();
}

/* A CRC is a polynomial modulo that of PNG's clause 5.5. Its highest bit is the term of x^0. */
#define CRC_ONE 0x80000000u

INLINE uint times_x(uint polynomial)
{
    return polynomial >> 1 ^ (polynomial & 1 ? 0xEDB88320u : 0);
}

INLINE uint multiply(uint a, uint b)
{
    uint product = 0;
    for (; a; a <<= 1, b = times_x(b))
        product ^= a & CRC_ONE ? b : 0;
    return product;
}

/* What a span adds to the CRC of a message in which `count` bytes follow it. */
INLINE uint followed_by(uint crc, uint count)
{
    for (uint power = CRC_ONE >> 8; count; count /= 2, power = multiply(power, power))
        if (count % 2)
            crc = multiply(crc, power);
    return crc;
}

INLINE uint crc_of_span(local const uint *table, global const uchar *bytes, uint first, uint end)
{
    uint crc = first ? 0 : ~0u, at = first;
    for (; at + 4 <= end; at += 4) {
        crc ^= *(global const uint *)(bytes + at);
        for (uint i = 0; i < 4; i++)
            crc = crc >> 8 ^ table[crc & 255];
    }
    for (; at < end; at++)
        crc = crc >> 8 ^ table[(crc ^ bytes[at]) & 255];
    return crc;
}

/* Stores whole words wherever `to` has them. */
INLINE void copy_in_words(global uchar *to, global const uchar *from, uint size)
{
    const uint item = get_local_id(0);
    const uint head = min((uint)(-(size_t)to % 4), size), tail = size - (size - head) % 4;
    if (item < head)
        to[item] = from[item];
    if (tail + item < size)
        to[tail + item] = from[tail + item];
    for (uint i = head + 4 * item; i < tail; i += 4 * get_local_size(0))
        *(global uint *)(to + i) = as_uint(vload4(0, from + i));
}

kernel void odct_idat_pack(global uchar *arena, odct_offset tiles)
{
    local uint table[256], crc;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_png_file *file = AT(odct_png_file, tile.descriptor);
    const odct_receipt receipt = *AT(odct_receipt, file->receipt);
    if (!receipt.size)
        return;
    const uint item = get_local_id(0), items = get_local_size(0);
    for (uint byte = item; byte < 256; byte += items) {
        uint entry = byte;
        for (uint i = 0; i < 8; i++)
            entry = times_x(entry);
        table[byte] = entry;
    }
    if (item == 0)
        crc = ~0u;
    barrier(CLK_LOCAL_MEM_FENCE);

    const odct_segment segment = AT(odct_segment, file->segments)[tile.number];
    global const uchar *from = AT(uchar, file->chunks + tile.number * ODCT_IDAT_ROOM);
    global uchar *to =
        AT(uchar, AT(odct_depot, file->depot)->files + receipt.start + segment.start);
    copy_in_words(to + 4, from, segment.size);
    /* Moving a span's CRC to the end costs as much as several hundred of its bytes. */
    const uint span_size = ((segment.size - 1) / items / 512 + 1) * 512;
    const uint first = item * span_size, end = min(first + span_size, segment.size);
    if (first < end)
        atomic_xor(&crc, followed_by(crc_of_span(table, from, first, end), segment.size - end));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        store_high_first(to, segment.size - 4);
        store_high_first(to + 4 + segment.size, crc);
    }
    REJOIN();
}
