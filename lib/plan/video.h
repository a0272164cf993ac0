/* The outputs that stay YCbCr: a file's own planes, I420 and NV12. */
#ifndef ODCT_PLAN_VIDEO_H
#define ODCT_PLAN_VIDEO_H

#include "plan/plan.h"

/* What one plane of such an output is made of. */
typedef struct odct_video_plane {
    uint32_t first, count;     /* Components, which take turns. One that the file lacks is 128. */
    uint32_t x_ratio, y_ratio; /* The components' samples for each of the plane's. */
    uint32_t width, height;    /* In samples of one component. */
} odct_video_plane;

/* Gives a plan that has its planes the rest of ODCT_START_PLANES, and its shape. */
odct_status odct_plan_video(const odct_frame *frame, const odct_options *options, odct_plan *plan,
                            odct_error *error);

/* `plane` counts those of the plan's shape. */
odct_video_plane odct_plan_video_plane(const odct_plan *plan, uint32_t plane);

#endif
