/* The descriptors of the kernels in steps.cl. */
#ifndef ODCT_KERNELS_STEPS_H
#define ODCT_KERNELS_STEPS_H

#include "kernels/pixels.h"
#include "kernels/steps/erasure.h"
#include "kernels/steps/filters.h"

/* Most of these kernels give a work-group a run of this many pixels of their output. */
enum { ODCT_RUN_TILE = 1024 };

/* Every descriptor in this file starts with these fields. */
typedef struct odct_raster_pass {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t channels;      /* The number of channels in use. */
    uint32_t width, height; /* The size of the output. */
    uint32_t sample_size;   /* The bytes of an output sample. */
} odct_raster_pass;

/* Which channel of a pixel is which. Green lies between red and blue. */
typedef struct odct_channel_order {
    uint8_t red, blue;
    uint8_t alpha; /* ODCT_NO_ALPHA if there is none. */
    uint8_t unused;
} odct_channel_order;

enum { ODCT_NO_ALPHA = 4 };

typedef struct odct_instruction {
    uint32_t function; /* A row of steps/table.h. */
    float amount;
    odct_channel_order order;
    odct_offset table; /* If it is not 0, 256 samples for each channel replace the function. */
} odct_instruction;

enum { ODCT_MAX_INSTRUCTIONS = 8 };

/* The pixels of a tile. */
enum { ODCT_POINTWISE_TILE = 2048, ODCT_HISTOGRAM_TILE = 4096 };

/* A program has at most one instruction that needs a histogram. The kernels make its table. */
typedef struct odct_mapping {
    odct_raster_pass pass;
    uint32_t count;         /* The number of instructions. Each maps bytes to bytes. */
    uint32_t counted;       /* The index of the instruction that needs the histogram. */
    odct_offset counts;     /* uint32_t[channels][256], which start as zero, or one for grey. */
    odct_offset wide_table; /* If not 0, this table then maps the bytes to wider samples. */
    odct_erasure erasure;   /* The erasure comes last, and may be empty. */
    odct_instruction program[ODCT_MAX_INSTRUCTIONS];
} odct_mapping;

typedef struct odct_sharpening {
    odct_raster_pass pass;
    float factor;
    uint32_t alpha; /* The index of the alpha channel, or ODCT_NO_ALPHA. */
} odct_sharpening;

/* A work-group that does all passes of a blur holds a square of this side: its tile, and around
 * that what the passes reach. Two such squares fit in 16 KiB. */
enum { ODCT_BLUR_PATCH = 44, ODCT_BLUR_PASSES = 6 };

/* For a single pass: the pixels of a work-item's run along the axis, and the runs of a tile. */
enum { ODCT_BOX_RUN = 16, ODCT_BOX_TILE = 256 };

typedef struct odct_blurring {
    odct_raster_pass pass;
    odct_box box;
    uint32_t vertical; /* Bit i is set if pass i is vertical. */
    uint32_t tile_side, tiles_wide;
} odct_blurring;

/* In place of a column or a row: the pixel is the fill. */
#define ODCT_OUTSIDE 0xFFFFFFFFu

typedef struct odct_gathering {
    odct_raster_pass pass;
    odct_offset sources; /* A uint32_t for each column of the output, then one for each row. */
    uint32_t fill;       /* A pixel of 8-bit samples. */
} odct_gathering;

typedef struct odct_affine_map {
    /* With one tap, 16.16 fixed point that takes a pixel's index and not its centre. Otherwise the
     * bits of doubles, which not every device can name. */
    int64_t matrix[6];
    uint32_t taps;      /* Samples read along each axis: 1, 2 or 4. */
    uint32_t fill;      /* The pixel that stands for whatever lies outside the input. */
    uint32_t left, top; /* The first pixel that is wanted. */
} odct_affine_map;

typedef struct odct_warping {
    odct_raster_pass pass;
    odct_affine_map map;
} odct_warping;

typedef struct odct_opencv_resizing {
    odct_raster_pass pass;
    uint32_t method;  /* One of the methods in steps/opencv.h. */
    float cell_scale; /* With ODCT_WHOLE_CELLS, a cell's sum is multiplied by this. */
    odct_offset taps; /* An odct_taps for each column of the output, then one for each row. */
    uint32_t unused;
} odct_opencv_resizing;

#endif
