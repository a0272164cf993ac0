/* The step that stretches each channel over all levels, as Pillow's ImageOps.autocontrast. Pillow
 * computes `level * scale - least * scale` in double precision, which often falls just short of a
 * whole number. These integers round as it does, and so any device can. */
#include "kernels/steps/histogram.h"

/* Rounds to the 53 significant bits of a double, with ties to even. */
static inline uint64_t odct_round_as_double(uint64_t value)
{
    uint64_t unit = 1;
    for (uint64_t excess = value >> 53; excess; excess >>= 1)
        unit *= 2;
    return unit == 1 ? value : (value + unit / 2 - !(value & unit)) & ~(unit - 1);
}

static inline uint32_t odct_autocontrast(uint32_t level, odct_histogram histogram, float amount)
{
    (void)amount;
    const uint32_t range = histogram.greatest - histogram.least;
    if (!range || level < histogram.least || level > histogram.greatest)
        return level;
    const uint32_t stretched = 255 * (level - histogram.least);
    if (stretched % range)
        return stretched / range;
    /* The scale has 53 bits, of which this many follow the point. */
    uint32_t point = 52;
    for (uint32_t whole = 255 / range; whole > 1; whole /= 2)
        point--;
    const uint64_t scale = (((uint64_t)255 << point) + range / 2) / range;
    const uint64_t difference =
        odct_round_as_double(level * scale) - odct_round_as_double(histogram.least * scale);
    return (uint32_t)(odct_round_as_double(difference) >> point);
}
