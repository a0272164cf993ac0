/* The steps that blend each pixel with its grey, as Pillow's ImageEnhance.Color, or replace it. */
#include "kernels/steps/arithmetic.h"

static inline odct_rgb odct_saturation(odct_rgb color, float factor)
{
    const uint32_t gray = odct_luma(color);
    return (odct_rgb){odct_blend(gray, color.red, factor), odct_blend(gray, color.green, factor),
                      odct_blend(gray, color.blue, factor)};
}

static inline odct_rgb odct_gray(odct_rgb color, float amount)
{
    (void)amount;
    const uint32_t gray = odct_luma(color);
    return (odct_rgb){gray, gray, gray};
}
