/* All that a file holds besides its image, for the output of a lossless transform. Unlike carry.h,
 * this keeps segments in their order and form, also those that it does not know. */
#ifndef ODCT_JPEG_PRESERVE_H
#define ODCT_JPEG_PRESERVE_H

#include "jpeg/trailer.h"

/* The new file is SOI, `segments`, the image from its first table through EOI, and `trailer`. */
typedef struct odct_preserved {
    odct_buffer segments, trailer;
    odct_buffer links; /* For odct_links_write(). */
} odct_preserved;

typedef struct odct_preserving {
    uint64_t keep;    /* A combination of odct_keep. */
    odct_bytes first; /* Segments that come first, in place of JFIF's and Adobe's, or none. */
    /* The kinds of metadata in `first`, which are then not taken from the source. */
    uint64_t given;
    /* Gives the file that `recoding` makes of a further image, in memory from malloc(). Its
     * metadata does not matter. */
    odct_status (*recode)(void *context, const odct_header *image, const odct_recoding *recoding,
                          uint8_t **file, size_t *size, odct_error *error);
    void *context;
} odct_preserving;

/* Fails if something that is to be kept cannot be made true of the output. Clear `preserved` in any
 * case. */
odct_status odct_preserve(const odct_header *header, const odct_change *change,
                          const odct_preserving *asked, odct_preserved *preserved,
                          odct_error *error);

/* Adds to `to` the whole new file, with the tables and scans of the file `image`. */
void odct_preserved_join(const odct_preserved *preserved, odct_bytes image, odct_buffer *to);

void odct_preserved_clear(odct_preserved *preserved);

#endif
