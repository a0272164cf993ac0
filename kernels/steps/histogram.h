/* What the steps that look at a channel's histogram learn from it. */
#ifndef ODCT_KERNELS_STEPS_HISTOGRAM_H
#define ODCT_KERNELS_STEPS_HISTOGRAM_H

#include "kernels/arena.h"

typedef struct odct_histogram {
    ODCT_LOCAL const uint32_t *below; /* For each level, how many samples are lower. */
    uint32_t least, greatest;
    uint32_t mean; /* Rounded to a whole level. */
} odct_histogram;

/* Overwrites the counts of the 256 levels with `below`. They must not all be 0. */
static inline odct_histogram odct_summarize(ODCT_LOCAL uint32_t *counts)
{
    odct_histogram histogram = {counts, 0, 0, 0};
    uint32_t total = 0;
    uint64_t sum = 0;
    for (uint32_t level = 0; level < 256; level++) {
        const uint32_t count = counts[level];
        counts[level] = total;
        histogram.least = total ? histogram.least : level;
        histogram.greatest = count ? level : histogram.greatest;
        total += count;
        sum += (uint64_t)count * level;
    }
    histogram.mean = (uint32_t)((sum + total / 2) / total);
    return histogram;
}

#endif
