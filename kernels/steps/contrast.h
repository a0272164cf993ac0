/* The step that blends with the image's mean grey, as Pillow's ImageEnhance.Contrast. */
#include "kernels/steps/arithmetic.h"
#include "kernels/steps/histogram.h"

static inline uint32_t odct_contrast(uint32_t level, odct_histogram of_gray, float factor)
{
    return odct_blend(of_gray.mean, level, factor);
}
