/* Slabs: horizontal parts of an image that start at a restart marker, so that libjpeg-turbo can
 * decode each one as an image of its own. */
#ifndef ODCT_JPEG_SLABS_H
#define ODCT_JPEG_SLABS_H

#include "jpeg/decode.h"

/* Upsampling looks at the rows above and below. So a slab leaves its first row of MCUs to the one
 * before, and decodes one more than it gives. */
typedef struct odct_slab {
    const uint8_t *coded;
    uint32_t top, bottom;  /* The rows of MCUs that the slab decodes. */
    uint32_t first, after; /* The rows of MCUs whose pixels it writes. */
    size_t consumed;       /* In the last slab, the file's size through EOI. */
} odct_slab;

/* Cuts an image into at most `most` slabs of about equal work, and returns their count. That is 0
 * unless it has one scan of DCT blocks, with restart markers in their order. */
size_t odct_cut_slabs(const odct_header *header, odct_slab *slabs, size_t most);

/* Writes the slab's rows of the request's `pixels`. Returns false after any warning or failure. */
bool odct_decode_slab(const odct_header *header, const odct_pixel_request *request,
                      odct_slab *slab);

#endif
