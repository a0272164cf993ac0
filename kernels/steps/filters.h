/* The arithmetic of the two steps that look at a pixel's neighbours. */
#ifndef ODCT_KERNELS_STEPS_FILTERS_H
#define ODCT_KERNELS_STEPS_FILTERS_H

#include "kernels/steps/arithmetic.h"

/* Pillow's ImageEnhance.Sharpness. `sum` is that of the level and its eight neighbours. */
static inline uint32_t odct_sharpen_level(uint32_t level, uint32_t sum, float factor)
{
    return odct_blend((uint16_t)(sum + 4 * level + 6) / 13u, level, factor);
}

/* One pass of Pillow's Gaussian blur: a box whose two ends count only in part. */
typedef struct odct_box {
    uint32_t reach; /* The samples on each side of the centre that count in full. */
    /* The weights of a full sample and of an end. A whole box weighs about 2^24. */
    uint32_t inner, outer;
} odct_box;

static inline uint32_t odct_box_mean(odct_box box, uint32_t inner_sum, uint32_t outer_sum)
{
    return (box.inner * inner_sum + box.outer * outer_sum + (1u << 23)) >> 24;
}

#endif
