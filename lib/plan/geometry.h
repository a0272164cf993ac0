/* The sizes that a crop, a resize and a window lead to, by the rules of Pillow and its peers. */
#ifndef ODCT_PLAN_GEOMETRY_H
#define ODCT_PLAN_GEOMETRY_H

#include "jpeg/frame.h"
#include "plan/resize.h"

/* All in the upright image. */
typedef struct odct_geometry {
    odct_rect cut;         /* The pixels that the output depends on. */
    odct_axis axis[2];     /* x and y. One with as many outputs as inputs needs no pass. */
    odct_rect canvas;      /* The output's size, and where in it the resized pixels start. */
    uint32_t reduction[2]; /* The whole factors that shrink the cut before the axes apply. */
    bool down_first;
    uint64_t peak_pixels; /* The most that Pillow would hold after a pass. */
} odct_geometry;

/* Checks the options against an upright image of this size. */
odct_status odct_geometry_choose(const odct_options *options, uint32_t width, uint32_t height,
                                 odct_geometry *geometry, odct_error *error);

/* Checks the kind of resize, the filter and the release of Pillow. */
odct_status odct_check_filter(const odct_options *options, odct_error *error);

/* Cuts away the inputs that the wanted outputs do not depend on. It adds to `start`. */
void odct_axis_narrow(odct_axis *axis, uint32_t *start, uint32_t *length);

#endif
