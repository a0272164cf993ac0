/* Shrinking by whole factors, a row at a time: the C twin of kernels/reduce.cl. */
#ifndef ODCT_HOST_REDUCE_H
#define ODCT_HOST_REDUCE_H

#include "plan/plan.h"

typedef struct odct_reducer {
    const odct_step *step; /* NULL if there is nothing to reduce. */
    uint32_t channels, taken;
    uint32_t *sums; /* Of each column, over the rows of the current cells. */
    uint8_t *row;
} odct_reducer;

/* Returns false without memory. It needs closing in any case. */
bool odct_reducer_open(odct_reducer *reducer, const odct_step *step, uint32_t channels);

void odct_reducer_close(odct_reducer *reducer);

/* Takes the next row. Returns a finished one, which lasts until the next call, or NULL. */
const uint8_t *odct_reducer_take(odct_reducer *reducer, const uint8_t *row);

#endif
