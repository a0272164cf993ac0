/* Finding a file's EXIF block and ICC profile. */
#ifndef ODCT_JPEG_METADATA_H
#define ODCT_JPEG_METADATA_H

#include "jpeg/markers.h"

typedef struct odct_exif {
    odct_bytes block;          /* From the TIFF header on. Empty if there is none. */
    uint32_t orientation;      /* 1 to 8. */
    size_t orientation_offset; /* Of its significant byte in `block`, or 0. */
} odct_exif;

/* If the segment is of this kind, these give what follows its label. */
bool odct_is_exif(const odct_marker *marker, odct_bytes *block);
bool odct_is_icc(const odct_marker *marker, odct_bytes *chunk);

odct_exif odct_exif_read(odct_bytes block);

/* As odct_read_icc(). */
size_t odct_icc_join(odct_bytes file, void *profile, size_t capacity);

#endif
