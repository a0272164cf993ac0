/* A draft: the operations of a list of steps in the order in which they were written. Each kind of
 * step checks itself against the pixels so far, and appends what it comes to. */
#ifndef ODCT_STEPS_DRAFT_H
#define ODCT_STEPS_DRAFT_H

#include "steps/operation.h"

/* No side is resized or padded to more, so products of two sides and a pixel's size stay far from
 * 2^64. */
enum { ODCT_MAX_SIDE = 1 << 24 };

/* A draft may have this many operations. Rewriting it at most doubles them. */
enum { ODCT_MAX_DRAFTED = 160 };

typedef struct odct_operation_list {
    uint32_t count;
    odct_operation operations[2 * ODCT_MAX_DRAFTED];
} odct_operation_list;

/* All but `list` describes the pixels that its last operation makes. */
typedef struct odct_draft {
    odct_form form;
    odct_format format;
    bool has_alpha;     /* Its alpha comes from the file, and may be less than opaque. */
    bool has_plain_ink; /* In its CMYK, 0 is no ink. */
    uint32_t precision; /* The bits of a sample that count. */
    uint64_t levels;    /* Every sample is below this. */
    odct_geometry geometry;

    /* If the IDCT has shrunk the image for a thumbnail that is the next step: by this factor, from
     * this size. Otherwise the factor is 1. */
    uint32_t shrunk_by, stored[2];

    /* The next four fields are for the conversion to sRGB. */
    const odct_icc *icc;     /* The profile to convert from, or NULL. */
    odct_format srgb_format; /* The format that the conversion gives. */
    /* The conversion is still to come, though it is not in the list of steps. */
    bool converts_first;
    /* Until the conversion, the pixels are not in the format that was asked for. */
    bool has_borrowed_format;

    odct_operation_list *list;
} odct_draft;

/* The kinds of step go from 1 to this. */
extern const odct_step_kind odct_last_step_kind;

/* Checks a step and appends its operations. */
typedef odct_status odct_step_appender(odct_draft *draft, const odct_step *step, odct_error *error);

/* This one takes a step of any kind, and calls one of the others. */
odct_step_appender odct_append_step;
odct_step_appender odct_append_affine, odct_append_blur, odct_append_crop, odct_append_erase,
    odct_append_lookup, odct_append_orient, odct_append_pointwise, odct_append_resize,
    odct_append_sharpness, odct_append_srgb, odct_append_thumbnail, odct_append_turn;

/* Appends an operation that makes pixels of this form, and returns it for the rest to be set. */
odct_operation *odct_draft_add(odct_draft *draft, const odct_operation_type *type, odct_form out);

/* Notes in the geometry that the point (x, y) has moved to (x * x_scale + x_shift, ...). */
void odct_draft_move(odct_draft *draft, double x_scale, double y_scale, double x_shift,
                     double y_shift);

/* Checks that a sample for each channel fits, and notes that the image now holds them. */
odct_status odct_draft_fill(odct_draft *draft, const uint32_t fill[4], odct_error *error);

/* Appends the operations that resize along these axes, x and y, in the order that `like` and
 * `pillow` call for. */
void odct_draft_resample(odct_draft *draft, const odct_axis axes[2], const odct_resize_step *step);

/* Appends OpenCV's resize to this size. */
odct_status odct_draft_opencv(odct_draft *draft, uint32_t width, uint32_t height,
                              odct_filter filter, odct_error *error);

/* Appends a gather of this size. The caller may give it a mode or a fill. */
odct_operation *odct_draft_gather(odct_draft *draft, odct_stride x, odct_stride y, uint32_t width,
                                  uint32_t height);

/* Appends a pointwise operation for a row of kernels/steps/table.h. */
odct_operation *odct_draft_pointwise(odct_draft *draft, uint32_t function);

static inline bool odct_is_thumbnail(odct_resize mode)
{
    return mode == ODCT_RESIZE_THUMBNAIL || mode == ODCT_RESIZE_THUMBNAIL_COVER;
}

/* The factor by which the IDCT shrinks a file of this size for a thumbnail: 1, 2, 4 or 8. */
uint32_t odct_thumbnail_shrink(const odct_resize_step *step, uint32_t width, uint32_t height);

#endif
