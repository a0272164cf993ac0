/* The steps of Pillow's Image.thumbnail. Unlike other resizes, they are chosen for the image as it
 * is stored, since that is what Pillow shrinks. */
#ifndef ODCT_PLAN_THUMBNAIL_H
#define ODCT_PLAN_THUMBNAIL_H

#include "plan/geometry.h"

static inline bool odct_is_thumbnail(const odct_options *options)
{
    return options->resize == ODCT_RESIZE_THUMBNAIL ||
           options->resize == ODCT_RESIZE_THUMBNAIL_COVER;
}

/* Checks the options, and gives the geometry of the stored image after it has been scaled by
 * 1 / `denominator`. Only the canvas is upright. */
odct_status odct_thumbnail_choose(const odct_options *options, const odct_frame *frame,
                                  bool transposes, uint32_t *denominator, odct_geometry *geometry,
                                  odct_error *error);

/* Image.reduce makes the sum of a cell of this many pixels `(sum + area / 2) * factor >> 24`. */
static inline uint32_t odct_reduction_factor(uint32_t area)
{
    return (uint32_t)(0x1p32F / (float)(256 * area));
}

#endif
