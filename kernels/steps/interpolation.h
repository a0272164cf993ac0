/* The arithmetic of Pillow's affine transform. Nothing but double precision, in this order, gives
 * its bytes: round magnitudes put many results on a whole number, where the last bit decides. */
#ifndef ODCT_KERNELS_STEPS_INTERPOLATION_H
#define ODCT_KERNELS_STEPS_INTERPOLATION_H

#include "kernels/steps/arithmetic.h"

/* One coordinate of the source of pixel (x, y), by a row of the matrix. */
static inline double odct_source_coordinate(const double row[3], uint32_t x, uint32_t y)
{
    return ODCT_PRODUCT(double, row[0], x + 0.5) + ODCT_PRODUCT(double, row[1], y + 0.5) + row[2];
}

/* These two take integers as well, whose differences are the same and cost less. */
#define ODCT_LINEAR(p0, p1, t) ((p0) + ODCT_PRODUCT(double, (p1) - (p0), t))
#define ODCT_CUBIC(p0, p1, p2, p3, t)                                                              \
    odct_polynomial(p1, (p2) - (p0), 2 * ((p0) - (p1)) + (p2) - (p3), (p1) - (p0) - (p2) + (p3), t)

static inline double odct_polynomial(double c0, double c1, double c2, double c3, double t)
{
    const double inner = c2 + ODCT_PRODUCT(double, t, c3);
    return c0 + ODCT_PRODUCT(double, t, c1 + ODCT_PRODUCT(double, t, inner));
}

/* Interpolates between `taps` samples in a row, 2 or 4, at the fraction `t` of the middle gap. */
static inline double odct_interpolate_row(const int32_t p[4], uint32_t taps, double t)
{
    return taps == 2 ? ODCT_LINEAR(p[0], p[1], t) : ODCT_CUBIC(p[0], p[1], p[2], p[3], t);
}

/* Likewise between the results of the rows, to a level. */
static inline uint32_t odct_interpolate_column(const double p[4], uint32_t taps, double t)
{
    return odct_clamp_level(
        (int32_t)(taps == 2 ? ODCT_LINEAR(p[0], p[1], t) : ODCT_CUBIC(p[0], p[1], p[2], p[3], t)));
}

#endif
