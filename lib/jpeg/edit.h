/* Editing metadata, so that it holds only what is to be kept and is true of a changed image. */
#ifndef ODCT_JPEG_EDIT_H
#define ODCT_JPEG_EDIT_H

#include "jpeg/change.h"

typedef struct odct_edit {
    uint64_t keep; /* A combination of odct_keep. */
    odct_change change;
    /* The output stands in for the original, so what can be corrected is not left out. */
    bool is_lossless;
    const struct odct_trailer *trailer; /* With `is_lossless`: what follows the output, or NULL. */
} odct_edit;

/* Whether of this kind of block only the creator and the rights are kept. */
static inline bool odct_keeps_only_credits(const odct_edit *edit, odct_keep kind)
{
    return edit->keep & ODCT_KEEP_COPYRIGHT && !(edit->keep & kind);
}

/* Whether data of these kinds stays although it cannot be read, and so may hold anything. */
static inline bool odct_keeps_unread(const odct_edit *edit, uint64_t kinds)
{
    kinds |= ODCT_KEEP_GPS | ODCT_KEEP_SERIAL;
    return (edit->keep & kinds) == kinds;
}

/* Makes a block true of the output of a lossless transform, and returns its new size. */
size_t odct_patch_exif(uint8_t *block, size_t size, const odct_change *change);

/* Each of these writes the edited block to `to`, and returns its size, or 0 if nothing is left. The
 * first two return SIZE_MAX without memory. */

/* `to` is zeroed and has odct_exif_room() bytes. The result states the orientation unless that is
 * 1, even if `tiff` is empty. */
size_t odct_edit_exif(odct_bytes tiff, const odct_edit *edit, uint8_t *to);

static inline size_t odct_exif_room(size_t size)
{
    return 2 * size + 128;
}

/* `to` has as many bytes as the packet, or with `is_lossless` odct_xmp_room(). `guid` names the
 * extended XMP that goes with the result, or is NULL if there is none. */
size_t odct_edit_xmp(odct_bytes packet, const odct_edit *edit, const char *guid, uint8_t *to);

/* A corrected number has at most 20 characters, and a property takes at least 7. */
static inline size_t odct_xmp_room(size_t size)
{
    return 4 * size;
}

/* Takes Photoshop's image resources, and gives the IPTC data sets among them. `to` has as many
 * bytes as the resources. */
size_t odct_edit_iptc(odct_bytes resources, const odct_edit *edit, uint8_t *to);

#endif
