/* The inner loops of resizing on the host. There is a set in plain C and one for AVX2, and both
 * give the same bytes. A pixel has 1, 3 or 4 channels. */
#ifndef ODCT_STEPS_LOOPS_H
#define ODCT_STEPS_LOOPS_H

#include "steps/host_weights.h"

/* A vertical pass adds up to this many rows at once, in runs of this many samples. */
enum { ODCT_BAND_ROWS = 16, ODCT_BAND_RUN = 32 };

/* Some or all of the input rows that make one output row. */
typedef struct odct_band {
    const uint8_t *rows[ODCT_BAND_ROWS];
    const int32_t *weights; /* One for each row. */
    uint32_t count;
    size_t size;    /* The samples of a row, a multiple of ODCT_BAND_RUN. */
    bool continues; /* `sums` has what earlier bands gave. */
    int32_t *sums;  /* The loops choose the order of the sums within a run. */
    uint8_t *out;   /* The last band rounds its sums into this. Others have NULL, and store them. */
} odct_band;

/* An interleaved row for a horizontal pass. */
typedef struct odct_row {
    const uint8_t *pixels;
    uint32_t width, channels;
    int16_t *planes; /* Scratch for loops that split weights: odct_plane_size() for each channel. */
} odct_row;

/* In samples. The taps of the last output may reach past the row, with weights of 0. */
static inline size_t odct_plane_size(uint32_t width, const odct_host_weights *weights)
{
    return width + (size_t)weights->runs * ODCT_SPLIT_TAPS;
}

/* A row of cells of one size, whose means are wanted. */
typedef struct odct_cells {
    const uint32_t *sums; /* The sum of each column of samples. */
    uint32_t count, channels, width;
    uint32_t bias, factor; /* A mean is `(sum + bias) * factor >> 24`. */
} odct_cells;

typedef struct odct_loops {
    bool splits_weights; /* Whether `resample_across` needs split weights. */
    void (*resample_across)(uint8_t *out, const odct_row *row, const odct_host_weights *weights);
    void (*resample_down)(const odct_band *band);
    /* Like `add_row` on sums of 0. */
    void (*start_sums)(uint32_t *sums, const uint8_t *row, size_t size);
    void (*add_row)(uint32_t *sums, const uint8_t *row, size_t size);
    void (*average)(uint8_t *out, const odct_cells *cells);
} odct_loops;

extern const odct_loops odct_plain_loops;

/* The fastest set that this processor can run. */
const odct_loops *odct_best_loops(void);

#endif
