/* The step that flattens each channel's histogram, as Pillow's ImageOps.equalize. */
#include "kernels/steps/histogram.h"

static inline uint32_t odct_equalize(uint32_t level, odct_histogram histogram, float amount)
{
    (void)amount;
    /* An image with too few pixels below its greatest level stays as it is. */
    const uint32_t each = histogram.below[histogram.greatest] / 255, below = histogram.below[level];
    const uint32_t spread = each ? below / each + (below % each + each / 2) / each : level;
    return spread < 255 ? spread : 255;
}
