/* Filtering the rows of a PNG file with Paeth's predictor (PNG, clause 9), and summing them for
 * Adler-32 (RFC 1950). A work-group takes a segment, and a work-item 16 of its bytes at a time. */
#include "kernels/png.h"
#include "kernels/surface.cl"

enum { NO_FILTER = 0, PAETH = 4, ADLER_MODULUS = 65521 };

INLINE uint segment_size(global const odct_png_file *file, uint number)
{
    return min(file->size - number * ODCT_SEGMENT_BYTES, (uint)ODCT_SEGMENT_BYTES);
}

/* Of a wide sample, an even `part` is the high byte. */
INLINE int load_byte(global const uchar *at, uint sample_size, uint precision, uint part)
{
    if (precision == 8)
        return *at;
    const uint sample = odct_stretch(load_sample(at, sample_size), precision, 8 * sample_size);
    return sample_size == 2 && part % 2 == 0 ? sample >> 8 : sample & 255;
}

INLINE int predict(int left, int above, int corner)
{
    const uint to_left = abs(above - corner), to_above = abs(left - corner);
    const uint to_corner = abs(left + above - 2 * corner);
    return to_left <= min(to_above, to_corner) ? left : to_above <= to_corner ? above : corner;
}

/* The filtered byte that is number `part` of a pixel. Without neighbours, it is the byte itself. */
INLINE uint filter_byte(global const uchar *pixel, const odct_png_file *file, uint part,
                        bool has_left, bool has_above)
{
    const uint size = file->sample_size, precision = file->precision, channel = part >> (size - 1);
    const long across = file->from.x_step, down = file->from.y_step;
    global const uchar *at = pixel + (file->swaps_red_blue && channel < 3 ? 2 - channel : channel) *
                                         file->from.channel_step;
    const int left = has_left ? load_byte(at - across, size, precision, part) : 0;
    const int above = has_above ? load_byte(at - down, size, precision, part) : 0;
    const int corner =
        has_left && has_above ? load_byte(at - down - across, size, precision, part) : 0;
    return (load_byte(at, size, precision, part) - predict(left, above, corner)) & 255;
}

/* The 16 filtered bytes from `first` on. Those past the last row are 0. */
INLINE uint4 filter_bytes(global uchar *arena, global uchar *external, const odct_png_file *file,
                          uint first)
{
    const uint pixel_size = file->from.channels * file->sample_size;
    uint y = first / file->row_size, column = first % file->row_size;
    const uint in_row = max(column, 1u) - 1;
    uint part = in_row % pixel_size;
    global const uchar *pixel = surface_at(arena, external, file->from, in_row / pixel_size, y);
    const bool is_filtered = !file->is_stored;
    uint4 words = 0;
    for (uint word = 0; word < 4; word++) {
        words = (uint4)(words.yzw, 0);
        for (uint i = 0; i < 4 && first + 4 * word + i < file->size; i++) {
            if (column == file->row_size) {
                column = 0;
                pixel = surface_at(arena, external, file->from, 0, ++y);
            }
            const uint byte =
                column        ? filter_byte(pixel, file, part, is_filtered && column > pixel_size,
                                            is_filtered && y > 0)
                : is_filtered ? PAETH
                              : NO_FILTER;
            words.w |= byte << 8 * i;
            part += column++ > 0;
            if (part == pixel_size) {
                part = 0;
                pixel += file->from.x_step;
            }
        }
    }
    return words;
}

/* Adler-32's second half counts each byte once for every byte from there to the end. */
kernel void odct_paeth(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local uint sums[2];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_png_file file = *AT(odct_png_file, tile.descriptor);
    const uint item = get_local_id(0), start = tile.number * ODCT_SEGMENT_BYTES;
    const uint size = segment_size(AT(odct_png_file, tile.descriptor), tile.number);
    if (item < 2)
        sums[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = 0;
    ulong weighted_sum = 0;
    for (uint first = start + 16 * item; first < start + size; first += 16 * get_local_size(0)) {
        const uint4 words = filter_bytes(arena, external, &file, first);
        *AT(uint4, file.filtered + first) = words;
        uint own = 0, by_place = 0;
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            const uint4 bytes = words >> 8 * i & 255;
            const uint4 placed = bytes * ((uint4)(0, 4, 8, 12) + i);
            own += bytes.x + bytes.y + bytes.z + bytes.w;
            by_place += placed.x + placed.y + placed.z + placed.w;
        }
        sum += own;
        weighted_sum += (ulong)own * (file.size - first) - by_place;
    }
    atomic_add(&sums[0], sum);
    atomic_add(&sums[1], (uint)(weighted_sum % ADLER_MODULUS));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        global odct_segment *segment = AT(odct_segment, file.segments) + tile.number;
        segment->sum = sums[0] % ADLER_MODULUS;
        segment->weighted_sum = sums[1] % ADLER_MODULUS;
    }
}
