/* The descriptor of a PNG file, and what its kernels hand to each other.
 *
 * The filtered rows are cut into segments. Each becomes one deflate block with Huffman tables of
 * its own, which ends on a byte and fills one IDAT chunk. So no segment waits for another. */
#ifndef ODCT_KERNELS_PNG_H
#define ODCT_KERNELS_PNG_H

#include "kernels/pixels.h"

enum {
    /* The largest multiple of 16 that a stored block can hold. */
    ODCT_SEGMENT_BYTES = 65520,
    /* An IDAT chunk is never longer than its segment by more than this: its length, type and CRC,
     * the header of a stored block, and zlib's header and checksum. */
    ODCT_IDAT_OVERHEAD = 12 + 5 + 6,
    ODCT_IDAT_ROOM = 65600 /* From one unpacked chunk to the next. */
};

typedef struct odct_segment {
    uint32_t sum, weighted_sum; /* The segment's shares of the two halves of Adler-32. */
    uint32_t size;              /* The bytes of its chunk's type and data. */
    uint32_t start;             /* Where in the file its chunk starts. */
} odct_segment;

typedef struct odct_png_file {
    odct_surface from;
    odct_offset flags, depot, receipt;
    uint32_t sample_size, precision;
    uint32_t swaps_red_blue;
    uint32_t is_stored;      /* The rows are neither filtered nor compressed. */
    uint32_t row_size, size; /* The bytes of a filtered row, with its type, and of all rows. */
    odct_offset filtered;
    odct_offset segments; /* odct_segment[segment_count] */
    uint32_t segment_count;
    odct_offset chunks;            /* The type and data of each chunk, ODCT_IDAT_ROOM apart. */
    uint32_t head_size, tail_size; /* These bytes are left free for the host to fill. */
} odct_png_file;

/* PNG's samples span all their 8 or 16 `bits`, so fewer are repeated to fill them. */
static inline uint32_t odct_stretch(uint32_t sample, uint32_t precision, uint32_t bits)
{
    const uint32_t most = (1u << precision) - 1;
    sample = (sample < most ? sample : most) << (bits - precision);
    for (uint32_t filled = precision; filled < bits; filled *= 2)
        sample |= sample >> filled;
    return sample;
}

#endif
