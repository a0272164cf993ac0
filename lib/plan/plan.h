/* A plan: the steps from an image's blocks to one output. It is a plain value, made without a
 * device or any pixels, and both executors run it. */
#ifndef ODCT_PLAN_PLAN_H
#define ODCT_PLAN_PLAN_H

#include "jpeg/settings.h"
#include "plan/planes.h"
#include "plan/resize.h"
#include "plan/surface.h"

/* The steps that follow the IDCT, in their order. A file's plan starts with one of the first two,
 * and a picture's has only the last. */
typedef enum odct_step_kind {
    ODCT_STEP_PLANES,    /* Gives out planes, as video.h says. No other step goes with it. */
    ODCT_STEP_COLOR,     /* Upsamples a window of the planes, and converts it to pixels. */
    ODCT_STEP_REDUCE,    /* Shrinks by whole factors. A resampling follows. */
    ODCT_STEP_RESAMPLE,  /* Resizes along one axis. It can come twice. */
    ODCT_STEP_TRANSPOSE, /* Makes columns of the rows. */
    ODCT_STEP_FLIP,      /* Costs nothing: the step before it writes with negative strides. */
    ODCT_STEP_FINISH,    /* Pads the pixels, and looks their samples up in a table. */
    ODCT_STEP_ENCODE     /* Makes a JPEG file of the pixels. */
} odct_step_kind;

enum { ODCT_MAX_STEPS = 8 };

typedef struct odct_step {
    odct_step_kind kind;
    uint32_t width, height; /* Of what it makes. */
    union {
        struct {
            uint32_t left, top;  /* Of the window in the scaled image. */
            uint32_t conversion; /* ODCT_YCC_TO_RGB and so on. */
        } color;
        struct {
            uint32_t first;            /* The component that the first plane starts with. */
            uint32_t x_ratio, y_ratio; /* Samples of chroma that are averaged into one. */
        } planes;
        struct {
            uint32_t x, y;
        } reduce;
        struct {
            odct_axis axis;
            bool vertical;
        } resample;
        struct {
            bool x, y;
        } flip;
        struct {
            uint32_t left, top; /* The padding before the pixels. */
            uint32_t fill[4];
            const void *lookup;     /* The caller's, with samples of the shape's bits, or NULL. */
            uint32_t lookup_length; /* For each channel. */
        } finish;
        const odct_settings *settings; /* Of ODCT_STEP_ENCODE. They outlive the plan. */
    };
} odct_step;

typedef struct odct_plan {
    odct_planes planes; /* What the IDCT makes. */
    uint32_t step_count;
    odct_step steps[ODCT_MAX_STEPS];
    uint32_t channels;    /* Of a pixel between the steps, even if the output is planar. */
    bool inverts;         /* It reduces and resamples 255 minus each sample, as Pillow does CMYK. */
    odct_shape shape;     /* Of the output, or of the pixels in its file. */
    uint64_t peak_pixels; /* What `max_pixels` applies to. */
    bool stops_early;     /* Nothing below the colour step's window need be read. */
} odct_plan;

/* Checks the options against the frame. `orientation` is the file's, from 1 to 8. */
odct_status odct_plan_make(const odct_frame *frame, const odct_options *options,
                           uint32_t orientation, odct_plan *plan, odct_error *error);

/* The same, but without `orient` the image is turned upright after all that the options do. */
odct_status odct_plan_make_upright(const odct_frame *frame, const odct_options *options,
                                   uint32_t orientation, odct_plan *plan, odct_error *error);

bool odct_has_window_or_lookup(const odct_options *options);

/* Adds the last step. */
odct_status odct_plan_encode(odct_plan *plan, const odct_settings *settings, odct_error *error);

/* The settings of a plan that encodes, and otherwise NULL. */
const odct_settings *odct_plan_settings(const odct_plan *plan);

/* The bytes of a sample in all steps before ODCT_STEP_FINISH. */
static inline uint32_t odct_plan_sample_size(const odct_plan *plan)
{
    return odct_sample_size(plan->planes.precision);
}

/* The share of the file's rows that the host reads for it. */
static inline double odct_plan_share_read(const odct_plan *plan)
{
    const odct_step *first = plan->steps;
    return plan->stops_early ? (double)(first->color.top + first->height) / plan->planes.height : 1;
}

/* Fails unless a JPEG file can have this size. */
odct_status odct_check_file_sides(uint32_t width, uint32_t height, odct_error *error);

/* The first step of this kind, or NULL. */
const odct_step *odct_plan_find(const odct_plan *plan, odct_step_kind kind);

/* A surface for the plan's pixels, as the step before the flip sees it. */
odct_surface odct_plan_flip(const odct_plan *plan, odct_surface surface);

/* Where the last step that moves pixels writes: odct_shape_surface(), with the flip applied
 * unless that is for ODCT_STEP_FINISH to read. */
odct_surface odct_plan_surface(const odct_plan *plan, uint32_t plane, uint64_t origin,
                               size_t pitch);

#endif
