/* How an output differs from the image in its file, as far as that bears on metadata. */
#ifndef ODCT_JPEG_CHANGE_H
#define ODCT_JPEG_CHANGE_H

#include "jpeg/header.h"

typedef struct odct_change {
    uint32_t old_width, old_height; /* As stored in the file. */
    uint32_t width, height;
    odct_format format;
    uint32_t orientation; /* What a viewer must apply to the output, from 1 to 8. */
    bool is_scaled;       /* A pixel covers more or less of the scene than before. */
    bool is_cropped;      /* The output shows only a part of the image, or has a border. */
    bool is_turned;       /* The pixels have been turned or mirrored in any way. */
    bool is_transposed;   /* Rows have become columns. */
} odct_change;

/* What these options do to the file's image, given the shape that they lead to. */
odct_change odct_change_of(const odct_header *header, const odct_options *options,
                           const odct_shape *shape);

/* Previews and marked regions no longer match such an output. */
static inline bool odct_is_rearranged(const odct_change *change)
{
    return change->is_cropped || change->is_turned;
}

/* Nothing that is measured in pixels holds for such an output. */
static inline bool odct_moves_pixels(const odct_change *change)
{
    return change->is_scaled || odct_is_rearranged(change);
}

static inline bool odct_has_new_size(const odct_change *change)
{
    return change->width != change->old_width || change->height != change->old_height;
}

#endif
