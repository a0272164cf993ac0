/* The geometry of every step from a file's blocks to the requested pixels. All routes follow it. */
#ifndef ODCT_STAGES_RECIPE_H
#define ODCT_STAGES_RECIPE_H

#include "jpeg/frame.h"
#include "stages/resize.h"

typedef struct odct_rect {
    uint32_t left, top, width, height;
} odct_rect;

/* One component after the IDCT. */
typedef struct odct_sampling {
    uint32_t idct_size;
    uint32_t width, height;
    uint32_t x_ratio, y_ratio;
    uint32_t upsampling; /* ODCT_COPY and so on. */
} odct_sampling;

typedef struct odct_recipe {
    uint32_t scale;         /* In eighths. */
    uint32_t width, height; /* Of the scaled image, as stored. */
    bool smooth;
    uint32_t components; /* Those that the output needs. */
    odct_sampling sampling[ODCT_MAX_COMPONENTS];
    uint32_t conversion; /* ODCT_YCC_TO_RGB and so on. */
    uint32_t channels;   /* Per pixel, even if the output is planar. */

    odct_rect window;    /* The part of the scaled image that is needed. */
    bool transpose;      /* Then, for the EXIF orientation: */
    bool flip_x, flip_y; /* after transposing. */
    odct_axis axis[2];   /* Then, x and y. */
    uint32_t passes;     /* Of resizing: 0, 1 or 2. */
    bool vertical[2];    /* Whether each pass is along y. */
    odct_filter filter;
    bool mirror;
    odct_shape shape;
} odct_recipe;

/* Checks the options against the frame. `orientation` is 1 unless one is to be applied. */
odct_status odct_recipe_make(const odct_frame *frame, const odct_options *options,
                             uint32_t orientation, odct_recipe *recipe, odct_error *error);

/* The most pixels that any step holds. */
uint64_t odct_recipe_peak_pixels(const odct_recipe *recipe);

#endif
