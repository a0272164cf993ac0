/* Reading the TIFF structure of an EXIF block (TIFF 6.0, section 2). Nothing in it is trusted. */
#ifndef ODCT_JPEG_TIFF_H
#define ODCT_JPEG_TIFF_H

#include "jpeg/frame.h"

#include <string.h>

enum { ODCT_TIFF_HEADER_SIZE = 8, ODCT_TIFF_ENTRY_SIZE = 12, ODCT_TIFF_ORIENTATION = 0x0112 };
/* The tags that point to EXIF's two directories, and those in them that tell the colour space. */
enum { ODCT_TIFF_PHOTO = 0x8769, ODCT_TIFF_INTEROP = 0xA005 };
enum { ODCT_TIFF_COLOR_SPACE = 0xA001, ODCT_TIFF_SRGB = 1, ODCT_TIFF_INTEROP_INDEX = 1 };
enum { ODCT_TIFF_SHORT = 3, ODCT_TIFF_LONG = 4, ODCT_TIFF_SSHORT = 8, ODCT_TIFF_SLONG = 9 };

static inline bool odct_is_tiff(odct_bytes tiff)
{
    return tiff.size >= 4 && (!memcmp(tiff.data, "II*\0", 4) || !memcmp(tiff.data, "MM\0*", 4));
}

/* A number of `length` bytes in the block's byte order. Past the end it is 0. */
static inline uint32_t odct_tiff_number(odct_bytes tiff, uint64_t offset, uint32_t length)
{
    uint32_t number = 0;
    if (offset + length <= tiff.size)
        for (uint32_t i = 0; i < length; i++)
            number = number << 8 | tiff.data[offset + (tiff.data[0] == 'M' ? i : length - 1 - i)];
    return number;
}

#endif
