/* The step that keeps only the top bits, as Pillow's ImageOps.posterize. */
#include "kernels/arena.h"

static inline uint32_t odct_posterize(uint32_t level, float bits)
{
    return level & 0xFF00u >> (uint32_t)bits;
}
