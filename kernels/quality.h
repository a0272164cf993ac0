/* What a quality means, and the search for the highest at which a file fits. The host and the
 * kernels both compile this, so that they try the same qualities. */
#ifndef ODCT_KERNELS_QUALITY_H
#define ODCT_KERNELS_QUALITY_H

#include "kernels/arena.h"
#include "kernels/tables.h"

/* T.81, tables K.1 and K.2. */
/* clang-format off */
ODCT_TABLE unsigned char odct_standard_quantizers[2][64] = {
    {16, 11, 10, 16,  24,  40,  51,  61,
     12, 12, 14, 19,  26,  58,  60,  55,
     14, 13, 16, 24,  40,  57,  69,  56,
     14, 17, 22, 29,  51,  87,  80,  62,
     18, 22, 37, 56,  68, 109, 103,  77,
     24, 35, 55, 64,  81, 104, 113,  92,
     49, 64, 78, 87, 103, 121, 120, 101,
     72, 92, 95, 98, 112, 100, 103,  99},
    {17, 18, 24, 47, 99, 99, 99, 99,
     18, 21, 26, 66, 99, 99, 99, 99,
     24, 26, 56, 99, 99, 99, 99, 99,
     47, 66, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99},
};
/* clang-format on */

/* Factor `k` of the table in slot 0 or 1, as `cjpeg -baseline` scales it. */
static inline uint32_t odct_quality_factor(uint32_t quality, uint32_t slot, uint32_t k)
{
    const uint32_t percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    const uint32_t factor = (odct_standard_quantizers[slot][k] * percent + 50) / 100;
    return factor < 1 ? 1 : factor > 255 ? 255 : factor;
}

/* The highest quality that is allowed is tried first, and those below it are bisected. So many
 * trials end any search. */
enum { ODCT_MAX_TRIALS = 8 };

typedef struct odct_bisection {
    uint32_t fitting; /* The highest quality that has fitted, or 0. */
    uint32_t highest; /* The highest that may still fit. The search is over when they are equal. */
    uint32_t quality; /* The one to try. In the end it is the one that fits, or else 1. */
} odct_bisection;

/* Takes in whether the file has fitted at `search.quality`. */
static inline odct_bisection odct_bisect(odct_bisection search, int fits)
{
    if (fits)
        search.fitting = search.quality;
    else
        search.highest = search.quality - 1;
    search.quality = search.highest ? (search.fitting + search.highest + 1) / 2 : 1;
    return search;
}

#endif
