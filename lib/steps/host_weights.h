/* The weights of an axis as the host's loops read them. They are kept for later images, most of
 * which have one of a few sizes. Any thread may call these functions. */
#ifndef ODCT_STEPS_HOST_WEIGHTS_H
#define ODCT_STEPS_HOST_WEIGHTS_H

#include "steps/axis.h"

enum { ODCT_SPLIT_TAPS = 8 };

/* A run of taps of two neighbouring outputs, for 16-bit multiplications. */
typedef struct odct_split_weights {
    int16_t low[2][ODCT_SPLIT_TAPS], high[2][ODCT_SPLIT_TAPS];
} odct_split_weights;

/* A weight is exactly `high * 65536 + low`, where both halves have a sign. */
static inline int16_t odct_low_half(int32_t weight)
{
    return (int16_t)weight;
}

static inline int16_t odct_high_half(int32_t weight)
{
    return (int16_t)((weight + 0x8000) >> 16);
}

typedef struct odct_host_weights {
    odct_axis axis;
    odct_span *spans; /* One for each wanted output. */
    uint32_t taps;    /* How many of `weights` each output has. Those past its span are 0. */
    int32_t *weights;
    uint32_t runs; /* How many of `split` each pair of outputs has, or 0 if they are not split. */
    odct_split_weights *split;
    uint32_t slot; /* Where it is kept between images. */
} odct_host_weights;

/* Gives weights that are the caller's alone until it returns them, or NULL without memory. */
odct_host_weights *odct_host_weights_borrow(const odct_axis *axis, bool splits);

/* Accepts NULL. */
void odct_host_weights_return(odct_host_weights *weights);

/* Frees all that are kept, and leaves those that are borrowed. */
void odct_host_weights_forget(void);

#endif
