/* Making a stream of a scan's bytes as they lie in the file (T.81, B.1.1.5). A work-group takes a
 * tile of them, and a work-item 16 at a time.
 *
 *   odct_count     counts the tile's data bytes and its markers
 *   odct_unstuff   moves the data bytes to their place, and notes where each interval starts
 *
 * Whatever follows the scan's last marker is moved too, and never read. */
#include "kernels/common.cl"
#include "kernels/scans.h"

enum { RST0 = 0xD0, EOI = 0xD9 };

/* Sixteen bytes, and masks with a bit for each. */
typedef struct sorted_bytes {
    uint4 bytes;
    uint data, markers; /* A marker is known by its second byte. */
} sorted_bytes;

/* A bit for each byte of the word that is zero. */
INLINE uint zeros_in_word(uint word)
{
    const uint tops = ~(((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080;
    return (tops >> 7) * 0x01020408 >> 24;
}

INLINE uint zeros_in(uint4 words)
{
    return zeros_in_word(words.x) | zeros_in_word(words.y) << 4 | zeros_in_word(words.z) << 8 |
           zeros_in_word(words.w) << 12;
}

/* Sorts the bytes from `at` on, of a scan that lies from `begin` to `end`. Inside, the masks start
 * two bytes earlier and reach one further. FF FF 00 counts as a marker, which no scan may have. */
INLINE sorted_bytes sort_bytes(global uchar *arena, odct_offset at, odct_offset begin,
                               odct_offset end)
{
    sorted_bytes result = {(uint4)0, 0, 0};
    if (at >= end)
        return result;
    result.bytes = *AT(uint4, at);
    const uint before = *AT(ushort, at - 2), after = *AT(uchar, min(at + 16, end - 1));
    const uint inside = ~0u << (begin + 2 - min(at, begin + 2)) & ~(~0u << min(end - at + 2, 19u));
    const uint ones = ((zeros_in_word(~before) & 3) | zeros_in(~result.bytes) << 2) & inside;
    const uint zeros = (zeros_in(result.bytes) << 2 | (uint)(after == 0) << 18) & inside;
    const uint stuffed = zeros & ones << 1 & ~(ones << 2);
    result.data = (inside & (~(ones | ones << 1) | stuffed >> 1)) >> 2 & 0xFFFF;
    result.markers = (inside & ones << 1 & ~(ones | stuffed)) >> 2 & 0xFFFF;
    return result;
}

/* Both counts in one word. Those of a whole tile still fit. */
INLINE uint tally_of(sorted_bytes sorted)
{
    return popcount(sorted.data) | popcount(sorted.markers) << 16;
}

INLINE odct_offset tile_start(odct_offset begin, uint number)
{
    return begin / 16 * 16 + number * ODCT_UNSTUFF_TILE;
}

kernel void odct_count(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_stream *stream = AT(odct_stream, tile.descriptor);
    const odct_offset begin = stream->coded, end = begin + stream->coded_size;
    uint tally = 0, total;
    for (uint i = 16 * get_local_id(0); i < ODCT_UNSTUFF_TILE; i += 16 * get_local_size(0))
        tally += tally_of(sort_bytes(arena, tile_start(begin, tile.number) + i, begin, end));
    sum_before(tally, &partial, &total);
    if (get_local_id(0) == 0)
        AT(uint2, stream->tallies)[tile.number] = (uint2)(total & 0xFFFF, total >> 16);
}

/* Some cameras close the last interval with a restart marker too, which libjpeg-turbo ignores. */
INLINE bool ends_image(global const uchar *code, uint bytes_after)
{
    if ((code[0] & 0xF8) == RST0)
        return bytes_after >= 2 && code[1] == 0xFF && code[2] == EOI;
    return code[0] == EOI;
}

/* `kept` and `number` count the data bytes and the markers before `at`. */
static void note_markers(global uchar *arena, global odct_stream *stream, odct_offset at, uint data,
                         uint markers, uint kept, uint number)
{
    const uint intervals = stream->intervals;
    for (; markers && number < intervals; markers &= markers - 1, number++) {
        const uint below = ~markers & (markers - 1);
        const odct_offset code = at + popcount(below);
        const uint bytes_after = stream->coded + stream->coded_size - code - 1;
        AT(uint, stream->starts)[number + 1] = 8 * (kept + popcount(data & below));
        if (number + 1 < intervals) {
            if (*AT(uchar, code) != RST0 + number % 8)
                atomic_or(&stream->markers, ODCT_OUT_OF_PLACE);
        } else if (stream->ends_image ? ends_image(AT(uchar, code), bytes_after) : !bytes_after) {
            atomic_or(&stream->markers, ODCT_WELL_CLOSED);
            if (stream->ends_image)
                AT(odct_flags, stream->flags)->consumed =
                    code - stream->coded + (*AT(uchar, code) == EOI ? 1 : 3);
        }
    }
}

INLINE void stage_data(local uchar *to, sorted_bytes sorted)
{
    const uint words[4] = {sorted.bytes.x, sorted.bytes.y, sorted.bytes.z, sorted.bytes.w};
#pragma unroll
    for (uint i = 0; i < 16; i++) {
        if (sorted.data >> i & 1)
            to[i] = words[i / 4] >> i % 4 * 8;
        else
            to--;
    }
}

/* Stores the staged bytes from `first`, which is below 4, to `end`. The words at the edges are
 * shared with other groups. Byte `i` goes to `i ^ 3`, since words have their first byte on top. */
INLINE void store_staged(global uint *to, local const uint *staged, uint first, uint end)
{
    const uint item = get_local_id(0), head_end = min((first + 3) / 4 * 4, end);
    for (uint word = (first + 3) / 4 + item; word < end / 4; word += get_local_size(0))
        to[word] = as_uint(as_uchar4(staged[word]).wzyx);
    const uint edge = item < 4 ? first + item : max(end / 4 * 4, head_end) + item - 4;
    if (edge < (item < 4 ? head_end : end))
        ((global uchar *)to)[edge ^ 3] = ((local const uchar *)staged)[edge];
}

kernel void odct_unstuff(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    local uint staged[4 * ODCT_MAX_GROUP + 1];
    const odct_tile tile = my_tile(arena, tiles);
    global odct_stream *stream = AT(odct_stream, tile.descriptor);
    const uint item = get_local_id(0), items = get_local_size(0);
    const odct_offset begin = stream->coded, end = begin + stream->coded_size;
    const odct_offset first = tile_start(begin, tile.number);

    uint2 share = 0;
    for (uint number = item; number < tile.number; number += items)
        share += AT(uint2, stream->tallies)[number];
    uint kept, markers;
    sum_before(share.x, &partial, &kept);
    sum_before(share.y, &partial, &markers);
    if (tile.number == 0 && item == 0)
        *AT(uint, stream->starts) = 0;

    const uint size = min(end - min(first, end), (uint)ODCT_UNSTUFF_TILE);
    for (uint done = 0; done < size; done += 16 * items) {
        const odct_offset at = first + done + 16 * item;
        const sorted_bytes sorted = sort_bytes(arena, at, begin, end);
        uint total;
        const uint before = sum_before(tally_of(sorted), &partial, &total);
        stage_data((local uchar *)staged + kept % 4 + (before & 0xFFFF), sorted);
        if (sorted.markers)
            note_markers(arena, stream, at, sorted.data, sorted.markers, kept + (before & 0xFFFF),
                         markers + (before >> 16));
        barrier(CLK_LOCAL_MEM_FENCE);
        store_staged(AT(uint, stream->words) + kept / 4, staged, kept % 4,
                     kept % 4 + (total & 0xFFFF));
        kept += total & 0xFFFF;
        markers += total >> 16;
    }
    REJOIN();
}
