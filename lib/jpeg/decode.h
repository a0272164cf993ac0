/* What libjpeg-turbo decodes for us: pixels, or blocks of coefficients. */
#ifndef ODCT_JPEG_DECODE_H
#define ODCT_JPEG_DECODE_H

#include "jpeg/header.h"

/* libjpeg-turbo smooths a progressive image unless its first ten terms, in zigzag order, are sent
 * in full. */
enum { ODCT_SMOOTHED_TERMS = 10 };

typedef struct odct_pixel_request {
    /* An interleaved format that libjpeg-turbo can convert the file to, or its own planes. */
    odct_format format;
    uint32_t scale; /* In eighths. */
    bool smooth, strict;

    /* The whole image goes here. Deep samples must be aligned. */
    uint8_t *pixels;
    size_t pitch;

    /* If this is set, it gets each row of `window` instead, from the top, and only the blocks near
     * the window are transformed. `y` counts from the top of the image. */
    void (*take_row)(void *context, uint32_t y, const uint8_t *pixels);
    void *context;
    odct_rect window;
    bool stops_early; /* What lies below the window is not read. */

    /* For ODCT_FORMAT_YCBCR_PLANES, the rows of each component go to this, from the top. */
    void (*take_samples)(void *context, uint32_t component, uint32_t y, const uint8_t *samples);
    bool keeps_subsampling; /* No plane gets a larger IDCT than the scale. */

    size_t consumed; /* Receives the file's size through EOI, unless decoding stops early. */
} odct_pixel_request;

odct_status odct_decode_pixels(const odct_header *header, odct_pixel_request *request,
                               odct_error *error);

typedef struct odct_block_request {
    /* Room for `mcus_wide * h` by `mcus_high * v` blocks of each component, row by row. */
    int16_t *blocks[ODCT_MAX_COMPONENTS];
    bool strict;

    uint16_t quantizer[ODCT_MAX_COMPONENTS][64];
    bool complete; /* Every component has a scan, and none would be smoothed. */
    size_t consumed;
} odct_block_request;

/* Fills the request's blocks, and sets its fields after `strict`. */
odct_status odct_decode_blocks(const odct_header *header, odct_block_request *request,
                               odct_error *error);

#endif
