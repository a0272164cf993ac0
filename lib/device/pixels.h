/* Reserving the kernels that run a plan's steps: colour, resampling and transposition. */
#ifndef ODCT_DEVICE_PIXELS_H
#define ODCT_DEVICE_PIXELS_H

#include "device/image.h"

/* Where an output's pixels go. */
typedef struct odct_target {
    uint64_t origin;
    size_t pitch;
    bool external; /* In the application's buffer instead of the arena. */
} odct_target;

/* Orders the steps from the planes, of which `samples` has the `origin` and `pitch`, to the target.
 */
void odct_reserve_steps(odct_booking *booking, const odct_plan *plan,
                        const odct_samples samples[ODCT_MAX_COMPONENTS], odct_target target);

/* Reserves scratch memory for pixels of 1, 3 or 4 channels. */
odct_raster odct_reserve_raster(odct_booking *booking, uint32_t width, uint32_t height,
                                uint32_t channels, uint32_t sample_size);

void odct_reserve_transposition(odct_booking *booking, odct_raster from, odct_surface to);

#endif
