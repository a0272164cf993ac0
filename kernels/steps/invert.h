/* The step that makes a negative, as Pillow's ImageOps.invert. */
#include "kernels/arena.h"

static inline uint32_t odct_invert(uint32_t level, float amount)
{
    (void)amount;
    return 255 - level;
}
