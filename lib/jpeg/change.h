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
    bool is_recolored;    /* A step has changed the samples' values. */
    bool is_converted;    /* It has left its colour space: for sRGB, or from CMYK for any other. */
} odct_change;

/* For coefficients, this is the format that has the colours of their components. */
static inline odct_format odct_colors_of(const odct_frame *frame, odct_format format)
{
    if (format != ODCT_FORMAT_COEFFICIENTS && format != ODCT_FORMAT_GRAY_COEFFICIENTS)
        return format;
    if (format == ODCT_FORMAT_GRAY_COEFFICIENTS || frame->components == 1)
        return ODCT_FORMAT_GRAY;
    return frame->components == 4 ? ODCT_FORMAT_CMYK : ODCT_FORMAT_RGB;
}

static inline odct_change odct_change_of(const odct_frame *frame, const odct_shape *shape,
                                         const odct_geometry *geometry)
{
    const bool was_cmyk =
        frame->colorspace == ODCT_COLORSPACE_CMYK || frame->colorspace == ODCT_COLORSPACE_YCCK;
    return (odct_change){.old_width = frame->width,
                         .old_height = frame->height,
                         .width = shape->width,
                         .height = shape->height,
                         .format = odct_colors_of(frame, shape->format),
                         .orientation = geometry->orientation,
                         .is_scaled = geometry->changes & ODCT_CHANGE_SCALE,
                         .is_cropped = geometry->changes & ODCT_CHANGE_CROP,
                         .is_turned = geometry->changes & ODCT_CHANGE_TURN,
                         .is_transposed = geometry->matrix[0] == 0,
                         .is_recolored = geometry->changes & ODCT_CHANGE_COLORS,
                         .is_converted = geometry->changes & ODCT_CHANGE_SRGB ||
                                         (was_cmyk && shape->format != ODCT_FORMAT_CMYK)};
}

/* Previews no longer match such an output. */
static inline bool odct_outdates_previews(const odct_change *change)
{
    return change->is_cropped || change->is_turned || change->is_recolored;
}

/* Nothing that is measured in pixels holds for such an output. */
static inline bool odct_moves_pixels(const odct_change *change)
{
    return change->is_scaled || change->is_cropped || change->is_turned;
}

static inline bool odct_has_new_size(const odct_change *change)
{
    return change->width != change->old_width || change->height != change->old_height;
}

#endif
