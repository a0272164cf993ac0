/* The arithmetic that several steps share. */
#ifndef ODCT_KERNELS_STEPS_ARITHMETIC_H
#define ODCT_KERNELS_STEPS_ARITHMETIC_H

#include "kernels/arena.h"

/* A product that is rounded before anything is added to it, as in Pillow and OpenCV. OpenCL's
 * compilers would fuse the two, but cannot once it has an addend. The host is built not to fuse. */
#ifdef __OPENCL_VERSION__
#define ODCT_PRODUCT(type, a, b) fma((type)(a), (type)(b), (type)0)
#else
#define ODCT_PRODUCT(type, a, b) ((type)(a) * (type)(b))
#endif

typedef struct odct_rgb {
    uint32_t red, green, blue;
} odct_rgb;

static inline uint32_t odct_clamp_level(int32_t value)
{
    return (uint32_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

/* Pillow's Image.blend. The factor is small enough for the result to fit in 32 bits. */
static inline uint32_t odct_blend(uint32_t base, uint32_t level, float factor)
{
    const float change = ODCT_PRODUCT(float, factor, (int32_t)level - (int32_t)base);
    return odct_clamp_level((int32_t)((float)(int32_t)base + change));
}

/* The level of a colour in Pillow's mode L. */
static inline uint32_t odct_luma(odct_rgb color)
{
    return (19595 * color.red + 38470 * color.green + 7471 * color.blue + 32768) >> 16;
}

#endif
