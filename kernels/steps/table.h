/* The table of the pointwise steps, which change the colour of each pixel and move none. Each has a
 * file in this folder, which the host and the kernels both compile. A row gives the end of the
 * step's name in odct_step_kind, and the name of its function. */
#ifndef ODCT_KERNELS_STEPS_TABLE_H
#define ODCT_KERNELS_STEPS_TABLE_H

#include "kernels/steps/equalize.h"
#include "kernels/steps/invert.h"

/* These functions map one level to another. */
#define ODCT_LEVEL_STEPS(ROW) ROW(INVERT, invert)

/* These make a channel's table of 256 levels from its histogram. */
#define ODCT_HISTOGRAM_STEPS(ROW) ROW(EQUALIZE, equalize)

/* All the rest follows from the rows. */

#define ODCT_POINTWISE_STEPS(ROW) ODCT_LEVEL_STEPS(ROW) ODCT_HISTOGRAM_STEPS(ROW)

#define ODCT_FUNCTION_NUMBER(KIND, name) ODCT_BY_##KIND,
enum {
    ODCT_LEVEL_STEPS(ODCT_FUNCTION_NUMBER) ODCT_BY_TABLE,
    ODCT_HISTOGRAM_STEPS(ODCT_FUNCTION_NUMBER)
};

#define ODCT_NEEDS_HISTOGRAM(function) ((function) > ODCT_BY_TABLE)

#define ODCT_MAP_LEVEL(KIND, name)                                                                 \
    if (function == ODCT_BY_##KIND)                                                                \
        return odct_##name(level);

static inline uint32_t odct_map_level(uint32_t function, uint32_t level)
{
    ODCT_LEVEL_STEPS(ODCT_MAP_LEVEL)
    return level;
}

#define ODCT_MAP_HISTOGRAM(KIND, name)                                                             \
    if (function == ODCT_BY_##KIND)                                                                \
        odct_##name(counts, table);

static inline void odct_map_histogram(uint32_t function, ODCT_GLOBAL const uint32_t *counts,
                                      ODCT_GLOBAL uint8_t *table)
{
    ODCT_HISTOGRAM_STEPS(ODCT_MAP_HISTOGRAM)
}

#endif
