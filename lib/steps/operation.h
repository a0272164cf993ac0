/* Operations: what a caller's steps come to for one image, once every size is known. A resize, for
 * example, becomes an operation for each axis that changes. Each file of this folder defines one
 * type of operation for the planner and both executors. */
#ifndef ODCT_STEPS_OPERATION_H
#define ODCT_STEPS_OPERATION_H

#include "arena/layout.h"
#include "icc/cache.h"
#include "jpeg/frame.h"
#include "steps/axis.h"

#include <stdio.h>

/* The pixels that go into an operation, or come out of it. */
typedef struct odct_form {
    uint32_t width, height;
    uint16_t channels;
    uint16_t sample_size; /* In bytes: 1, 2 or 4. */
} odct_form;

static inline size_t odct_row_size(odct_form form)
{
    return (size_t)form.width * form.channels * form.sample_size;
}

/* One of the eight ways to turn or flip an image. The flips follow the transposition. */
typedef struct odct_symmetry {
    bool transposes, flips_x, flips_y;
} odct_symmetry;

/* The positions of a gather's outputs along one axis of its input. */
typedef struct odct_stride {
    double start, step;
} odct_stride;

typedef struct odct_picks {
    odct_stride stride;
    uint32_t inputs;  /* The pixels of the whole input along this axis. */
    uint32_t skipped; /* The number of leading inputs that the operation is not given. */
} odct_picks;

typedef struct odct_opencv_axis {
    uint32_t inputs, outputs; /* The pixels of the whole input and output along this axis. */
    uint32_t first;           /* The first output that is wanted. */
    uint32_t skipped;         /* The number of leading inputs that the operation is not given. */
} odct_opencv_axis;

typedef struct odct_operation {
    const struct odct_operation_type *type;
    odct_form in, out;
    union {
        struct {
            int32_t left, top; /* Where the output's corner lies in the input. */
            uint32_t fill[4];  /* The samples of whatever lies outside the input. */
        } crop;
        struct {
            uint32_t x, y;
        } reduce;
        struct {
            odct_axis axis;
            bool vertical;
        } resample;
        odct_symmetry turn;
        struct {
            const odct_icc *icc; /* The plan's profile, or NULL for CMYK without a profile. */
            odct_srgb_recipe recipe;
        } srgb;
        /* Lookups and pointwise operations map each sample to another. Sharpening uses it too. */
        struct {
            const void *table; /* The caller's table, or NULL. */
            uint32_t length;   /* The samples that the table has for each channel. */
            uint32_t levels;   /* How many of those the input can reach. */
            uint32_t function; /* For a pointwise operation, a row of kernels/steps/table.h. */
            float amount;      /* What that function is given. */
            odct_channel_order order;
        } map;
        struct {
            odct_box box;
            uint32_t passes;   /* One, or all of ODCT_BLUR_PASSES. */
            uint32_t vertical; /* Bit i is set if pass i is vertical. */
        } blur;
        struct {
            odct_picks axes[2];
            odct_pad_mode mode;
            uint8_t fill[4]; /* Only an image of 8-bit samples can need it. */
        } gather;
        struct {
            odct_opencv_axis axes[2];
            odct_filter filter;
            uint32_t method; /* One of the methods in kernels/steps/opencv.h. */
        } opencv;
        odct_affine_map affine;
        odct_erasure erasure;
    };
} odct_operation;

struct odct_element;

/* Operations that follow each other and take one launch on the device. */
typedef struct odct_launch_group {
    const odct_operation *first, *last;
    odct_raster from;
    odct_surface to;
} odct_launch_group;

typedef struct odct_operation_type {
    const char *name;
    void (*describe)(const odct_operation *operation, FILE *text);

    /* Makes the operation produce only `region` of its output, and changes `region` to the part of
     * its input that this needs. The caller sets the new sizes. Returns false, with nothing
     * changed, if it needs all of its input. */
    bool (*narrow)(odct_operation *operation, odct_rect *region);

    /* In place of `narrow`, for an operation that keeps the size and can be given any part of its
     * input: how many pixels it then gets wrong along an edge that has been cut. */
    uint32_t (*margin)(const odct_operation *operation);

    /* Changes an operation that follows a turn into one that gives the same pixels if the turn
     * follows it instead. The caller swaps the sides. NULL: no turn can be moved past it. */
    void (*move_before)(odct_operation *operation, odct_symmetry turn);

    /* On the host, `open` allocates what `take` needs, and returns false without memory. It may be
     * NULL. `take` is given each row of the input, and calls odct_pass_on() for each that it makes.
     */
    bool (*open)(struct odct_element *element);
    void (*take)(struct odct_element *element, const uint8_t *row);
    /* Ends what `open` has made other than by odct_element_allocate(). It may be NULL. */
    void (*close)(struct odct_element *element);

    /* On the device, `can_add` says whether a group that starts with this type can also do the
     * operation after its last. It may be NULL. `reserve` orders the group's kernels. */
    bool (*can_add)(const odct_launch_group *group, const odct_operation *next);
    void (*reserve)(odct_booking *booking, const odct_launch_group *group);
} odct_operation_type;

extern const odct_operation_type odct_affine_type, odct_blur_type, odct_crop_type, odct_erase_type,
    odct_gather_type, odct_lookup_type, odct_opencv_type, odct_pointwise_type, odct_reduce_type,
    odct_resample_type, odct_sharpen_type, odct_srgb_type, odct_turn_type;

/* Whether its kernel computes in double precision. */
static inline bool odct_needs_doubles(const odct_operation *operation)
{
    return operation->type == &odct_affine_type && operation->affine.taps > 1;
}

#endif
