/* The descriptors of the steps that make and move pixels. */
#ifndef ODCT_KERNELS_PIXELS_H
#define ODCT_KERNELS_PIXELS_H

#include "kernels/arena.h"

/* Where pixels go. Negative steps flip the image, and a large channel step makes it planar. */
typedef struct odct_surface {
    int64_t origin, x_step, y_step, channel_step;
    uint32_t channels;
    /* Whether the pixels are in the application's buffer instead of the arena. */
    uint32_t external;
} odct_surface;

/* How a plane's samples become a channel. */
enum {
    ODCT_COPY,
    ODCT_FANCY_H2V1,
    ODCT_FANCY_H1V2,
    ODCT_FANCY_H2V2,
    ODCT_REPLICATE,
    ODCT_AVERAGE, /* The ratios, 1 or 2, count samples to a pixel instead. */
    ODCT_NEUTRAL  /* The plane has no samples, and the channel is 128. */
};

typedef struct odct_samples {
    odct_offset origin; /* Where sample (0, 0) would be, modulo 2^32. Aligned to 8 samples. */
    uint32_t pitch, width, height;
    uint32_t upsampling, x_ratio, y_ratio;
} odct_samples;

/* The steps of colour conversion, in their order. */
enum {
    ODCT_YCC_TO_RGB = 1,
    ODCT_INVERT = 2, /* Together with ODCT_YCC_TO_RGB, this turns YCCK into CMYK. */
    ODCT_CMYK_TO_RGB = 4,
    ODCT_RGB_TO_GRAY = 8,
    ODCT_SWAP_RED_BLUE = 16,
    ODCT_ALPHA_FIRST = 32,
    ODCT_PLAIN_INK = 64,  /* Inverts all four, before ODCT_CMYK_TO_RGB. */
    ODCT_WIDE_ALPHA = 128 /* Deep alpha is 65535, and not 4095. */
};

/* In the whole image, tiles start at a multiple of 8 pixels, and at an odd row or row -1. */
enum { ODCT_COLOR_TILE_WIDTH = 128, ODCT_COLOR_TILE_HEIGHT = 128 };

typedef struct odct_coloring {
    odct_surface to;
    odct_offset flags;
    uint32_t left, top, width, height; /* The part of the image to produce. */
    uint32_t tiles_wide;
    uint32_t conversion;
    uint32_t components;
    odct_samples from[4];
} odct_coloring;

/* Pixels between two steps. Rows are aligned to 16 bytes. */
typedef struct odct_raster {
    odct_offset origin;
    uint32_t pitch, width, height;
    /* The bytes of 1 sample, or of 4 whether three or four channels are used. */
    uint32_t pixel_size;
} odct_raster;

enum { ODCT_TRANSPOSE_TILE_BYTES = 128, ODCT_TRANSPOSE_TILE_ROWS = 64 };

typedef struct odct_transposition {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t tiles_wide;
    uint32_t unused;
} odct_transposition;

/* A work-item makes a quad: four pixels that have the same weights, so side by side when resizing
 * vertically and one above the other otherwise. */
enum { ODCT_RESAMPLE_TILE = 1024 }; /* The most quads in a tile. */
enum { ODCT_WEIGHT_BITS = 22 };

/* The inputs that make one output along an axis. */
typedef struct odct_span {
    uint32_t first, count;
} odct_span;

enum { ODCT_REDUCE_TILE = 1024 }; /* Output pixels in a tile. */

typedef struct odct_reduction {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t width, height; /* The size of the output. */
    uint32_t cell_width, cell_height;
    uint32_t factors[4]; /* For a whole cell, and those at the right, the bottom and the corner. */
} odct_reduction;

typedef struct odct_resampling {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t vertical;
    uint32_t channels;   /* The number of channels in use. */
    uint32_t outputs;    /* The number of output pixels along the axis. */
    odct_offset weights; /* odct_span[outputs], then int32_t[longest span][outputs] */
    uint32_t quads_wide, quads_high;
    /* A tile's size in quads, and the tiles in a row. */
    uint32_t tile_width, tile_height, tiles_wide;
} odct_resampling;

/* A tile is this many of a row's samples, in the order of memory, in this many rows. */
enum { ODCT_COPY_TILE_SAMPLES = 1024, ODCT_COPY_TILE_ROWS = 16 };

typedef struct odct_copying {
    odct_surface to, from;
    odct_offset flags;
    uint32_t channels;
    uint32_t from_size, to_size; /* The bytes of a sample. */
    uint32_t from_width, from_height;
    int32_t left, top; /* Where the corner of `to` lies in `from`. */
    uint32_t width, height;
    uint32_t fill[4]; /* The samples of whatever lies outside `from`. */
    /* A lookup table for each channel in turn. 0: the samples stay as they are. */
    odct_offset table;
    uint32_t table_length; /* Samples for each channel. */
    uint32_t tiles_wide;
} odct_copying;

#endif
