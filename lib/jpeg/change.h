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

    /* Only a lossless transform sets and reads these. */
    uint32_t old_orientation;
    bool is_cut;      /* A crop was asked for, and not just partial MCUs were trimmed. */
    double matrix[6]; /* Maps the stored image to the output, as in odct_geometry. */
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

/* The axis of the output along which an axis of the file runs. Across is 0, and down 1. */
static inline uint32_t odct_new_axis(const odct_change *change, uint32_t axis)
{
    return axis ^ change->is_transposed;
}

/* Where a coordinate of the file lies in the output, along odct_new_axis(). */
static inline double odct_move(const odct_change *change, uint32_t axis, double pixels)
{
    const double *row = change->matrix + 3 * odct_new_axis(change, axis);
    return row[axis] * pixels + row[2];
}

/* The same for a coordinate that goes from 0 to 1 across the image. */
static inline double odct_move_share(const odct_change *change, uint32_t axis, double share)
{
    return odct_move(change, axis, share * (axis ? change->old_height : change->old_width)) /
           (odct_new_axis(change, axis) ? change->height : change->width);
}

/* Whether a viewer that heeds the orientation shows the same things to the left, or with a
 * `shown_axis` of 1 at the top, as before. */
static inline bool odct_keeps_shown_axis(const odct_change *change, uint32_t shown_axis)
{
    /* For each orientation, the directions in which the stored x and y are shown. */
    static const int8_t shown[9][2][2] = {
        [1] = {{1, 0}, {0, 1}},   [2] = {{-1, 0}, {0, 1}}, [3] = {{-1, 0}, {0, -1}},
        [4] = {{1, 0}, {0, -1}},  [5] = {{0, 1}, {1, 0}},  [6] = {{0, 1}, {-1, 0}},
        [7] = {{0, -1}, {-1, 0}}, [8] = {{0, -1}, {1, 0}}};
    bool is_same = true;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t to = odct_new_axis(change, axis);
        is_same &= shown[change->old_orientation][axis][shown_axis] ==
                   change->matrix[3 * to + axis] * shown[change->orientation][to][shown_axis];
    }
    return is_same;
}

/* Whether a viewer that heeds the orientation shows what it did, but for a trimmed edge. */
static inline bool odct_is_shown_as_before(const odct_change *change)
{
    return !change->is_cut && odct_keeps_shown_axis(change, 0) && odct_keeps_shown_axis(change, 1);
}

#endif
