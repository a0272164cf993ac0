/* What libjpeg-turbo decodes for us: pixels on the host route, coefficients on the hybrid one. */
#ifndef ODCT_JPEG_DECODE_H
#define ODCT_JPEG_DECODE_H

#include "jpeg/frame.h"

/* libjpeg-turbo smooths a progressive image unless its first ten terms, in zigzag order, are sent
 * in full. */
enum { ODCT_SMOOTHED_TERMS = 10 };

typedef struct odct_pixel_request {
    /* An interleaved format that libjpeg-turbo can convert the file to, or its own planes. */
    odct_format format;
    uint32_t scale; /* In eighths. */
    bool smooth, strict;
    uint8_t *plane[3]; /* Only the first, unless the format is ODCT_FORMAT_YCBCR_PLANES. */
    size_t pitch[3];
} odct_pixel_request;

odct_status odct_decode_pixels(odct_bytes file, const odct_pixel_request *request,
                               odct_error *error);

typedef struct odct_coefficients {
    /* Room for `mcus_wide * h` by `mcus_high * v` blocks of each component, row by row. */
    int16_t *blocks[ODCT_MAX_COMPONENTS];
    uint16_t quantizer[ODCT_MAX_COMPONENTS][64];
    bool complete; /* Every component has a scan, and none would be smoothed. */
} odct_coefficients;

/* Fills `coefficients`, whose `blocks` the caller has set. A warning is an error here. */
odct_status odct_decode_coefficients(odct_bytes file, odct_coefficients *coefficients);

enum { ODCT_STANDARD_TABLE_SIZE = 16 + 256 };

/* The Huffman tables of T.81, annex K, in the form of a DHT segment: luminance and chrominance DC,
 * then AC. From malloc(), or NULL. */
uint8_t *odct_standard_tables(void);

#endif
