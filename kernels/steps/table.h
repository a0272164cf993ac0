/* The table of the pointwise steps, which change the colour of each pixel and move none. Their
 * functions are in this folder, which the host and the kernels both compile. A row gives the end of
 * the step's name in odct_step_kind, and the name of its function. Each is given the step's amount.
 */
#ifndef ODCT_KERNELS_STEPS_TABLE_H
#define ODCT_KERNELS_STEPS_TABLE_H

#include "kernels/steps/autocontrast.h"
#include "kernels/steps/brightness.h"
#include "kernels/steps/contrast.h"
#include "kernels/steps/equalize.h"
#include "kernels/steps/hue.h"
#include "kernels/steps/invert.h"
#include "kernels/steps/posterize.h"
#include "kernels/steps/saturation.h"
#include "kernels/steps/solarize.h"

/* These functions map one colour to another, and leave grey as it is. */
#define ODCT_COLOR_STEPS(ROW) ROW(GRAY, gray) ROW(SATURATION, saturation) ROW(HUE, hue)

/* These map one level to another. */
#define ODCT_LEVEL_STEPS(ROW)                                                                      \
    ROW(INVERT, invert)                                                                            \
    ROW(POSTERIZE, posterize)                                                                      \
    ROW(SOLARIZE, solarize)                                                                        \
    ROW(SOLARIZE_ADD, solarize_add)                                                                \
    ROW(BRIGHTNESS, brightness)

/* These map one level to another, and are given the histogram of the level's channel. */
#define ODCT_HISTOGRAM_STEPS(ROW)                                                                  \
    ROW(EQUALIZE, equalize) ROW(AUTOCONTRAST, autocontrast) ROW(CONTRAST, contrast)

/* This one is given the histogram of the pixels' grey instead. */
#define ODCT_COUNTS_GRAY(function) ((function) == ODCT_BY_CONTRAST)

/* All the rest follows from the rows. */

#define ODCT_POINTWISE_STEPS(ROW)                                                                  \
    ODCT_COLOR_STEPS(ROW) ODCT_LEVEL_STEPS(ROW) ODCT_HISTOGRAM_STEPS(ROW)

#define ODCT_FUNCTION_NUMBER(KIND, name) ODCT_BY_##KIND,
enum {
    ODCT_COLOR_STEPS(ODCT_FUNCTION_NUMBER) ODCT_BY_TABLE,
    ODCT_LEVEL_STEPS(ODCT_FUNCTION_NUMBER) ODCT_BEFORE_HISTOGRAMS,
    ODCT_HISTOGRAM_STEPS(ODCT_FUNCTION_NUMBER)
};

#define ODCT_MIXES_CHANNELS(function) ((function) < ODCT_BY_TABLE)
#define ODCT_NEEDS_HISTOGRAM(function) ((function) > ODCT_BEFORE_HISTOGRAMS)

#define ODCT_MAP(KIND, name)                                                                       \
    if (function == ODCT_BY_##KIND)                                                                \
        return odct_##name(input, amount);

static inline odct_rgb odct_map_color(uint32_t function, odct_rgb input, float amount)
{
    ODCT_COLOR_STEPS(ODCT_MAP)
    return input;
}

static inline uint32_t odct_map_level(uint32_t function, uint32_t input, float amount)
{
    ODCT_LEVEL_STEPS(ODCT_MAP)
    return input;
}

#define ODCT_MAP_BY_HISTOGRAM(KIND, name)                                                          \
    if (function == ODCT_BY_##KIND)                                                                \
        return odct_##name(level, histogram, amount);

static inline uint32_t odct_map_by_histogram(uint32_t function, uint32_t level,
                                             odct_histogram histogram, float amount)
{
    ODCT_HISTOGRAM_STEPS(ODCT_MAP_BY_HISTOGRAM)
    return level;
}

#endif
