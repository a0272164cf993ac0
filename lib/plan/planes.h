/* The planes of samples that the IDCT makes of a frame's blocks. */
#ifndef ODCT_PLAN_PLANES_H
#define ODCT_PLAN_PLANES_H

#include "jpeg/frame.h"

/* One component after the IDCT. */
typedef struct odct_sampling {
    uint32_t idct_size; /* 1 in a lossless file, whose blocks are samples. */
    uint32_t width, height;
    uint32_t x_ratio, y_ratio;
    uint32_t upsampling; /* ODCT_COPY and so on. */
    odct_rect blocks;    /* The blocks that the output needs. */
} odct_sampling;

typedef struct odct_planes {
    uint32_t scale;         /* In eighths. */
    uint32_t width, height; /* The size of the scaled image, before any turn. */
    uint32_t precision;
    bool is_lossless;
    bool smooth;
    bool keeps_subsampling; /* No plane gets a larger IDCT than the scale. */
    bool has_residuals; /* The values have no level shift, and each counts as two 8-bit samples. */
    uint32_t count;     /* The number of components that the output needs. */
    odct_sampling sampling[ODCT_MAX_COMPONENTS];
} odct_planes;

/* Chooses the first `count` planes as libjpeg-turbo would, with all their blocks. */
odct_status odct_planes_choose(const odct_frame *frame, const odct_options *options, uint32_t count,
                               odct_planes *planes, odct_error *error);

/* Keeps only the blocks that this part of the scaled image depends on. */
void odct_planes_narrow(odct_planes *planes, odct_rect window);

/* The smallest rectangle that holds both. */
odct_rect odct_enclosing(odct_rect a, odct_rect b);

/* Whether the same IDCTs of a frame serve both. */
static inline bool odct_planes_are_alike(const odct_planes *a, const odct_planes *b)
{
    return a->scale == b->scale && a->keeps_subsampling == b->keeps_subsampling;
}

/* Adds the components and blocks of other planes that are alike. */
void odct_planes_join(odct_planes *planes, const odct_planes *other);

#endif
