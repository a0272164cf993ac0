/* Finding a file's metadata, and the orientation in it. */
#ifndef ODCT_JPEG_METADATA_H
#define ODCT_JPEG_METADATA_H

#include "jpeg/markers.h"

typedef struct odct_exif {
    odct_bytes block;     /* From the TIFF header on. Empty if there is none. */
    uint32_t orientation; /* 1 to 8. */
    /* There is an orientation tag. Even if its value is wrong, XMP is then not asked. */
    bool has_tag;
    size_t orientation_offset; /* Where the orientation's significant byte lies in `block`, or 0. */
} odct_exif;

/* If the segment is of this kind, these give what follows its label. */
bool odct_is_exif(const odct_marker *marker, odct_bytes *block);
bool odct_is_icc(const odct_marker *marker, odct_bytes *chunk);
bool odct_is_mpf(const odct_marker *marker, odct_bytes *index);
bool odct_is_xmp(const odct_marker *marker, odct_bytes *packet);

odct_exif odct_exif_read(odct_bytes block);

/* For a file whose first EXIF segment has no orientation: looks in the others if it has any, and
 * then in XMP, as Pillow does. Returns 0 without memory. */
uint32_t odct_find_orientation(odct_bytes file, bool has_more_exif, odct_bytes xmp);

/* What can lie in several segments. A second EXIF block is no part of the first, and comments are
 * joined as lines. */
typedef enum odct_joining { ODCT_JOIN_EXIF, ODCT_JOIN_PHOTOSHOP, ODCT_JOIN_COMMENTS } odct_joining;

/* Returns the size of the whole, and writes it to `to` unless that is NULL. */
size_t odct_join(odct_bytes file, odct_joining kind, uint8_t *to);

/* As odct_read_icc(). */
size_t odct_icc_join(odct_bytes file, void *profile, size_t capacity);

/* One of Photoshop's image resources. */
typedef struct odct_resource {
    uint32_t id;
    odct_bytes whole, data; /* Both without the padding at the end. */
} odct_resource;

/* Takes the next one from the front of `rest`. Its data may be cut short. */
bool odct_next_resource(odct_bytes *rest, odct_resource *resource);

#endif
