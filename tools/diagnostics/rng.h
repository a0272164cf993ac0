/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef ODCT_DIAGNOSTICS_RNG_H
#define ODCT_DIAGNOSTICS_RNG_H

#include <stdint.h>

/* Any value is a good seed: `rng random = {seed};`. */
typedef struct rng {
    uint64_t state;
} rng;

static inline uint32_t rng_next(rng *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(bits >> 32);
}

/* Both ends are included. */
static inline uint32_t rng_between(rng *random, uint32_t low, uint32_t high)
{
    const uint64_t span = (uint64_t)high - low + 1;
    return low + (uint32_t)((rng_next(random) * span) >> 32);
}

static inline int rng_one_in(rng *random, uint32_t count)
{
    return rng_between(random, 1, count) == 1;
}

#endif
