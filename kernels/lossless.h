/* The descriptors of lossless decoding (T.81, annex H). A scan's "blocks" are single samples. */
#ifndef ODCT_KERNELS_LOSSLESS_H
#define ODCT_KERNELS_LOSSLESS_H

#include "kernels/scans.h"

/* A scan is walked like a sequential one, but has no marks, bases or index. */
typedef struct odct_lossless {
    odct_sequential walked;
    uint32_t row_samples; /* Samples in a row of MCUs. Every restart interval starts such a row. */
    odct_offset differences; /* uint16_t, in the order of the scan. */
    uint32_t pitch;          /* Bytes from a row of MCUs to the next, a multiple of 32. */
} odct_lossless;

enum { ODCT_SUM_TILE_ROWS = 32, ODCT_SUM_TILE_COLUMNS = 256 };

/* How one component's differences become its samples. */
typedef struct odct_prediction {
    odct_offset flags;
    odct_offset source; /* The component's odct_membership. */
    uint32_t width, height;
    uint32_t predictor, shift; /* Ss and Al. */
    uint32_t initial;          /* What the first sample of an interval is predicted to be. */
    uint32_t interval_rows;
    /* libjpeg-turbo moves a restart up to a multiple of this many rows: the vertical sampling
     * factor in a scan of one component, and otherwise 1. */
    uint32_t row_group;
    odct_offset first_column; /* uint16_t[height]: the sum of its differences above each row. */
    odct_offset values;       /* uint16_t, between the kernels. Predictor 1 needs none. */
    odct_offset samples;
    uint32_t row_length;  /* Samples in a row of `values` and of `samples`: a multiple of 32. */
    uint32_t sample_size; /* In bytes: 1 or 2. */
} odct_prediction;

#endif
