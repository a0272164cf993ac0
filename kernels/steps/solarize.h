/* The steps that change the levels on one side of a threshold: Pillow's ImageOps.solarize, and
 * timm's solarize_add. */
#include "kernels/steps/arithmetic.h"

static inline uint32_t odct_solarize(uint32_t level, float threshold)
{
    return level < (uint32_t)threshold ? level : 255 - level;
}

static inline uint32_t odct_solarize_add(uint32_t level, float addend)
{
    return level < 128 ? odct_clamp_level((int32_t)level + (int32_t)addend) : level;
}
