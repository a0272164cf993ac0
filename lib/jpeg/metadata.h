/* Finding a file's EXIF block and its orientation. odct_read_icc() is here too. */
#ifndef ODCT_JPEG_METADATA_H
#define ODCT_JPEG_METADATA_H

#include "jpeg/frame.h"

typedef struct odct_exif {
    odct_bytes block;          /* From the TIFF header on. Empty if there is none. */
    uint32_t orientation;      /* 1 to 8. */
    size_t orientation_offset; /* Of its significant byte in `block`, or 0. */
} odct_exif;

odct_exif odct_find_exif(odct_bytes file);

#endif
