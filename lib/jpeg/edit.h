/* Editing metadata, so that it holds only what is to be kept and is true of a changed image. */
#ifndef ODCT_JPEG_EDIT_H
#define ODCT_JPEG_EDIT_H

#include "jpeg/frame.h"

typedef struct odct_edit {
    uint64_t keep;          /* Of odct_keep. */
    uint32_t width, height; /* Of the new image. */
    uint32_t orientation;   /* What shows it rightly, */
    bool must_state_it;     /* if need be by a tag that EXIF does not have yet. */
    bool is_resized;        /* The sides have changed. */
    bool is_rearranged;     /* It has been cut, turned or flipped, so that previews are wrong. */
} odct_edit;

/* Each of these writes the edited block to `to`, and returns its size, or 0 if nothing is left. */

/* `to` is zeroed and has odct_exif_room() bytes. Returns SIZE_MAX without memory. */
size_t odct_edit_exif(odct_bytes tiff, const odct_edit *edit, uint8_t *to);

static inline size_t odct_exif_room(size_t size)
{
    return 2 * size + 128;
}

/* For these two, `to` has as many bytes as the input. */
size_t odct_edit_xmp(odct_bytes packet, const odct_edit *edit, uint8_t *to);

/* Takes Photoshop's image resources, and gives the IPTC data sets among them. */
size_t odct_edit_iptc(odct_bytes resources, const odct_edit *edit, uint8_t *to);

#endif
