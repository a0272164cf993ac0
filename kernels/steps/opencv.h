/* The arithmetic of OpenCV's resize. Nothing is rounded to 8 bits between its two passes. */
#ifndef ODCT_KERNELS_STEPS_OPENCV_H
#define ODCT_KERNELS_STEPS_OPENCV_H

#include "kernels/steps/arithmetic.h"

enum {
    ODCT_TWO_TAPS,    /* The first and the last input have whole weights that add up to 2048. */
    ODCT_WHOLE_CELLS, /* All inputs are added as integers, and their sum is scaled. */
    ODCT_PARTIAL_CELLS
};

/* The inputs that make one output along an axis, and their weights. */
typedef struct odct_taps {
    uint32_t first, last;
    float of_first, of_others, of_last;
} odct_taps;

static inline float odct_tap_weight(odct_taps taps, uint32_t input)
{
    return input == taps.first ? taps.of_first : input == taps.last ? taps.of_last : taps.of_others;
}

static inline int32_t odct_two_taps_across(odct_taps taps, int32_t first, int32_t last)
{
    return ((int32_t)taps.of_first * first + (int32_t)taps.of_last * last) >> 4;
}

static inline uint32_t odct_two_taps_down(odct_taps taps, int32_t first, int32_t last)
{
    return odct_clamp_level(
        (((int32_t)taps.of_first * first >> 16) + ((int32_t)taps.of_last * last >> 16) + 2) >> 2);
}

/* Rounds with ties to even: beside 2^23, a float has no room for a fraction. */
static inline uint32_t odct_round_level(float value)
{
    return odct_clamp_level((int32_t)(value + 0x1p23f) - (1 << 23));
}

#endif
