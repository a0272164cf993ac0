/* Resizing along one axis, a row at a time: the C twin of kernels/resample.cl. */
#ifndef ODCT_HOST_RESAMPLE_H
#define ODCT_HOST_RESAMPLE_H

#include "plan/plan.h"

typedef struct odct_resampler {
    bool vertical;
    uint32_t channels, outputs, taps;
    size_t row_size; /* Of what it makes. */
    odct_span *spans;
    int32_t *weights; /* [outputs][taps] */
    uint8_t *row;

    uint32_t taken, made; /* Rows. */
    const uint8_t *latest;
    /* A vertical pass keeps a ring of `depth` rows: of sums if it shrinks, and otherwise of inputs.
     * Either way they are few. */
    uint32_t depth;
    int32_t *sums;
    uint8_t *inputs;
} odct_resampler;

/* Returns false without memory. It needs closing in any case. */
bool odct_resampler_open(odct_resampler *resampler, const odct_step *step, uint32_t channels);

void odct_resampler_close(odct_resampler *resampler);

/* Takes the next row. It must stay unchanged until odct_resampler_next() has returned NULL. */
void odct_resampler_take(odct_resampler *resampler, const uint8_t *row);

/* Returns the next finished row, which lasts until the next call, or NULL if it needs more. */
const uint8_t *odct_resampler_next(odct_resampler *resampler);

#endif
