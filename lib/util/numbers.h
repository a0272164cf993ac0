/* Small arithmetic that every part uses. */
#ifndef ODCT_UTIL_NUMBERS_H
#define ODCT_UTIL_NUMBERS_H

#include <stdint.h>

#define ODCT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ODCT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ODCT_CLAMP(x, low, high) ODCT_MIN(ODCT_MAX(x, low), high)
#define ODCT_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define ODCT_ROUND_UP(a, b) (ODCT_DIV_UP(a, b) * (b))
#define ODCT_COUNT(array) (sizeof(array) / sizeof *(array))

#define ODCT_KIB ((uint64_t)1 << 10)
#define ODCT_MIB ((uint64_t)1 << 20)
#define ODCT_GIB ((uint64_t)1 << 30)

/* The smallest power of two that is at least `x`. */
static inline uint64_t odct_power_of_two(uint64_t x)
{
    uint64_t power = 1;
    while (power < x)
        power *= 2;
    return power;
}

#endif
