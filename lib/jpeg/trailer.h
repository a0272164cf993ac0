/* What follows the end of an image in its file: the further images that an MPF segment lists (CIPA
 * DC-007), among them previews and gain maps, a motion photo's video, and data of unknown form. */
#ifndef ODCT_JPEG_TRAILER_H
#define ODCT_JPEG_TRAILER_H

#include "jpeg/edit.h"
#include "util/buffer.h"

/* What a lossless transform does to a further image: it turns it, trims its partial MCUs, cuts
 * `region` out of that, and with `gray` keeps its luma alone. The region starts at an MCU. */
typedef struct odct_recoding {
    odct_rect region;
    odct_turn turn;
    bool gray;
} odct_recoding;

/* Adds to `to` what becomes of a further image. Without `recoding`, its scans stay as they are. */
typedef odct_status odct_remake(void *context, const odct_header *image,
                                const odct_recoding *recoding, const odct_edit *edit,
                                odct_buffer *to, odct_error *error);

/* One of the images that MPF lists. */
typedef struct odct_further_image {
    odct_bytes old;
    size_t entry;       /* Where its entry lies in the MPF segment, from the TIFF header on. */
    size_t start, size; /* Where the image lies in the new trailer. */
} odct_further_image;

typedef struct odct_trailer {
    odct_bytes old;
    odct_bytes index;           /* The MPF segment from its TIFF header on, or empty. */
    size_t first_entry;         /* Where in `index` the main image's entry lies, or 0. */
    odct_further_image *images; /* From malloc(), in the order of the file. */
    size_t image_count;
    odct_buffer made;
} odct_trailer;

/* Lists the images of a trailer that has its `old` and `index`. Returns false without memory. */
bool odct_trailer_read(odct_trailer *trailer);

/* Fills `made`, or fails with the reason why a part cannot follow the main image's change. */
odct_status odct_trailer_make(odct_trailer *trailer, const odct_edit *edit, odct_remake *remake,
                              void *context, odct_error *error);

/* Where in `made` the byte at this offset of the old trailer lies, if no image around it changed.
 */
size_t odct_trailer_move(const odct_trailer *trailer, size_t offset);

#endif
