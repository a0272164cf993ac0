/* The colour profile that an image states: an embedded one, or else the one that its EXIF implies.
 */
#ifndef ODCT_JPEG_STATED_ICC_H
#define ODCT_JPEG_STATED_ICC_H

#include "icc/png.h"
#include "jpeg/header.h"

typedef struct odct_stated_icc {
    /* As many bytes as the profile declares. Empty if it is cut short or lacks a chunk. */
    odct_bytes bytes;
    uint32_t colors; /* As odct_icc_colors() gives them. */
    void *memory;    /* For the caller to free. */
} odct_stated_icc;

/* In both, `given` is the profile of pixels that come from no file, and `header` may be NULL. */

/* Whether there is one, even a broken one. */
bool odct_states_icc(const odct_header *header, odct_bytes given);

/* Returns false without memory. */
bool odct_read_stated_icc(const odct_header *header, odct_bytes given, odct_stated_icc *stated);

/* The colours that a profile must describe to go with pixels of this format. */
static inline uint32_t odct_format_colors(odct_format format)
{
    return format == ODCT_FORMAT_GRAY          ? 1
           : format == ODCT_FORMAT_TWO_CHANNEL ? 2
           : format == ODCT_FORMAT_CMYK        ? 4
                                               : 3;
}

/* Whether a profile can go into the file that this encoding makes of pixels of this format. */
static inline bool odct_can_hold(const odct_encoding *encoding, odct_format format,
                                 const odct_stated_icc *icc)
{
    return icc->colors == odct_format_colors(format) &&
           (encoding->type != ODCT_FILE_PNG ||
            odct_icc_suits_png(icc->bytes.data, icc->bytes.size));
}

/* Whether an output with this `keep` takes over a profile that suits it. */
static inline bool odct_keeps_icc(uint64_t keep)
{
    return !keep || keep & ODCT_KEEP_ICC;
}

#endif
