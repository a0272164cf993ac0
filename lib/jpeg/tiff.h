/* Reading the TIFF structure of an EXIF block (TIFF 6.0, section 2). Nothing in it is trusted. */
#ifndef ODCT_JPEG_TIFF_H
#define ODCT_JPEG_TIFF_H

#include "jpeg/frame.h"

#include <string.h>

enum { ODCT_TIFF_HEADER_SIZE = 8, ODCT_TIFF_ENTRY_SIZE = 12, ODCT_TIFF_ORIENTATION = 0x0112 };
/* The tags that point to EXIF's two directories, and those in them that tell the colour space. */
enum { ODCT_TIFF_PHOTO = 0x8769, ODCT_TIFF_INTEROP = 0xA005 };
enum { ODCT_TIFF_COLOR_SPACE = 0xA001, ODCT_TIFF_SRGB = 1, ODCT_TIFF_INTEROP_INDEX = 1 };
enum { ODCT_TIFF_MAKER_NOTE = 0x927C };
enum { ODCT_TIFF_SHORT = 3, ODCT_TIFF_LONG = 4, ODCT_TIFF_SSHORT = 8, ODCT_TIFF_SLONG = 9 };

static inline bool odct_is_tiff(odct_bytes tiff)
{
    return tiff.size >= 4 && (!memcmp(tiff.data, "II*\0", 4) || !memcmp(tiff.data, "MM\0*", 4));
}

static inline uint32_t odct_get_number(const uint8_t *from, uint32_t length, bool is_big_endian)
{
    uint32_t number = 0;
    for (uint32_t i = 0; i < length; i++)
        number = number << 8 | from[is_big_endian ? i : length - 1 - i];
    return number;
}

static inline void odct_put_number(uint8_t *to, uint32_t number, uint32_t length,
                                   bool is_big_endian)
{
    for (uint32_t i = 0; i < length; i++)
        to[is_big_endian ? length - 1 - i : i] = (uint8_t)(number >> 8 * i);
}

/* A number of `length` bytes in the block's byte order. Past the end it is 0. */
static inline uint32_t odct_tiff_number(odct_bytes tiff, uint64_t offset, uint32_t length)
{
    return offset + length <= tiff.size
               ? odct_get_number(tiff.data + offset, length, tiff.data[0] == 'M')
               : 0;
}

/* Where a directory's entries end, and the offset of the next directory lies. */
static inline uint64_t odct_tiff_link(odct_bytes tiff, uint64_t directory)
{
    return directory + 2 + (uint64_t)odct_tiff_number(tiff, directory, 2) * ODCT_TIFF_ENTRY_SIZE;
}

/* Where the first entry with this tag lies in the block, or 0. */
static inline uint64_t odct_tiff_find(odct_bytes tiff, uint64_t directory, uint32_t tag)
{
    const uint64_t end = directory < ODCT_TIFF_HEADER_SIZE ? 0 : odct_tiff_link(tiff, directory);
    for (uint64_t entry = directory + 2; entry < end && entry + ODCT_TIFF_ENTRY_SIZE <= tiff.size;
         entry += ODCT_TIFF_ENTRY_SIZE)
        if (odct_tiff_number(tiff, entry, 2) == tag)
            return entry;
    return 0;
}

/* The last four bytes of that entry as a number, or 0. */
static inline uint32_t odct_tiff_value(odct_bytes tiff, uint64_t directory, uint32_t tag)
{
    const uint64_t entry = odct_tiff_find(tiff, directory, tag);
    return entry ? odct_tiff_number(tiff, entry + 8, 4) : 0;
}

/* It is empty if there is none. */
static inline odct_bytes odct_tiff_maker_note(odct_bytes tiff)
{
    if (!tiff.data || !odct_is_tiff(tiff))
        return (odct_bytes){0};
    const uint32_t first = odct_tiff_number(tiff, 4, 4);
    const uint64_t entry =
        odct_tiff_find(tiff, odct_tiff_value(tiff, first, ODCT_TIFF_PHOTO), ODCT_TIFF_MAKER_NOTE);
    const uint64_t size = odct_tiff_number(tiff, entry + 4, 4);
    const uint64_t start = odct_tiff_number(tiff, entry + 8, 4);
    return entry && size > 4 && start + size <= tiff.size ? (odct_bytes){tiff.data + start, size}
                                                          : (odct_bytes){0};
}

#endif
