/* The step that flattens each channel's histogram, as Pillow's ImageOps.equalize. */
#include "kernels/arena.h"

static inline void odct_equalize(ODCT_GLOBAL const uint32_t *counts, ODCT_GLOBAL uint8_t *table)
{
    uint32_t below_greatest = 0, total = 0;
    for (uint32_t level = 0; level < 256; level++) {
        below_greatest = counts[level] ? total : below_greatest;
        total += counts[level];
    }
    /* An image with too few pixels below its greatest level stays as it is. */
    const uint32_t each = below_greatest / 255;
    for (uint32_t level = 0, below = 0; level < 256; below += counts[level++]) {
        const uint32_t spread = each ? below / each + (below % each + each / 2) / each : level;
        table[level] = (uint8_t)(spread < 255 ? spread : 255);
    }
}
