/* What an erased rectangle holds. Its noise is a function of a seed and a place, made of integers
 * and of the operations on floats that every device rounds alike. */
#ifndef ODCT_KERNELS_STEPS_ERASURE_H
#define ODCT_KERNELS_STEPS_ERASURE_H

#include "kernels/steps/arithmetic.h"

enum { ODCT_FILLED, ODCT_FLOAT32_NOISE, ODCT_FLOAT16_NOISE, ODCT_BFLOAT16_NOISE };

typedef struct odct_erasure {
    int32_t left, top; /* The rectangle may reach beyond the image. */
    uint32_t width, height;
    uint32_t content; /* ODCT_FILLED, or a type of noise. */
    uint32_t fill[4];
    uint32_t seed[2];
    /* Channel c of the rectangle's pixel (x, y) has number `first + x x_step + y y_step + c` of the
     * seed's sequence, modulo 2^32. */
    uint32_t first, x_step, y_step;
} odct_erasure;

typedef union odct_float_bits {
    float value;
    uint32_t bits;
} odct_float_bits;

/* Each bit of the input changes each bit of the result half of the time. */
static inline uint32_t odct_scramble(uint32_t x)
{
    x = (x ^ x >> 16) * 0x85EBCA6Bu;
    x = (x ^ x >> 13) * 0xC2B2AE35u;
    return x ^ x >> 16;
}

/* One step of Horner's rule. */
static inline float odct_horner(float sum, float x, float coefficient)
{
    return ODCT_PRODUCT(float, sum + coefficient, x);
}

/* The logarithm to base 2 of a positive number, to within 2e-6. */
static inline float odct_logarithm(float x)
{
    odct_float_bits number = {x};
    const int32_t exponent = (int32_t)(number.bits >> 23) - 127;
    number.bits = (number.bits & 0x7FFFFF) | 0x3F800000;
    const float m = number.value - 1;
    float sum = odct_horner(0, m, 0.020490346f);
    sum = odct_horner(sum, m, -0.096066249f);
    sum = odct_horner(sum, m, 0.21558853f);
    sum = odct_horner(sum, m, -0.33924777f);
    sum = odct_horner(sum, m, 0.47770593f);
    sum = odct_horner(sum, m, -0.72116273f);
    return (float)exponent + odct_horner(sum, m, 1.4426933f);
}

/* Turns 32 random bits into a standard normal number. One is the sign, and the others are the
 * probability p of a greater value, for which a polynomial in log(-log p) gives the quantile. */
static inline float odct_normal(uint32_t random)
{
    const float p = ODCT_PRODUCT(float, (int32_t)(random >> 1 | 1), 0x1p-32f);
    const float s = odct_logarithm(-odct_logarithm(p));
    float sum = odct_horner(0, s, 5.6211256e-6f);
    sum = odct_horner(sum, s, 3.5412434e-5f);
    sum = odct_horner(sum, s, 7.8291285e-4f);
    sum = odct_horner(sum, s, 7.439552e-3f);
    sum = odct_horner(sum, s, 0.064068282f);
    odct_float_bits number = {odct_horner(sum, s, 0.60215638f)};
    number.bits = (number.bits & 0x7FFFFFFF) | random << 31;
    return number.value;
}

/* Rounds a float below 2^15 to half precision, with ties to even. */
static inline uint32_t odct_half_bits(uint32_t bits)
{
    odct_float_bits size = {.bits = bits & 0x7FFFFFFF};
    const uint32_t normal = (size.bits - 0x38000000 + 0xFFF + (size.bits >> 13 & 1)) >> 13;
    const int32_t is_subnormal = size.value < 0x1p-14f;
    size.value += 0.5f; /* That rounds it to multiples of 2^-24. */
    return (bits >> 16 & 0x8000) | (is_subnormal ? size.bits - 0x3F000000 : normal);
}

/* The bits of the sample that has this number in a seed's sequence. */
static inline uint32_t odct_noise_sample(const odct_erasure *erasure, uint32_t number)
{
    const odct_float_bits noise = {
        odct_normal(odct_scramble(odct_scramble(number + erasure->seed[0]) ^ erasure->seed[1]))};
    if (erasure->content == ODCT_FLOAT32_NOISE)
        return noise.bits;
    return erasure->content == ODCT_FLOAT16_NOISE
               ? odct_half_bits(noise.bits)
               : (noise.bits + 0x7FFF + (noise.bits >> 16 & 1)) >> 16;
}

/* The number of the first sample of the image's pixel (x, y). */
static inline uint32_t odct_noise_number(const odct_erasure *erasure, uint32_t x, uint32_t y)
{
    return erasure->first + (x - (uint32_t)erasure->left) * erasure->x_step +
           (y - (uint32_t)erasure->top) * erasure->y_step;
}

#endif
