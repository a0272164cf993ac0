/* The step that blends with black, as Pillow's ImageEnhance.Brightness. */
#include "kernels/steps/arithmetic.h"

static inline uint32_t odct_brightness(uint32_t level, float factor)
{
    return odct_blend(0, level, factor);
}
