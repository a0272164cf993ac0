/* The host side of the kernels that make pixels: colour, transposition and resampling. */
#ifndef ODCT_STAGES_PIXELS_H
#define ODCT_STAGES_PIXELS_H

#include "stages/image.h"

/* Describes the steps from the components' samples to the target. Returns false without memory. */
bool odct_describe_pixels(odct_layout *layout, const odct_recipe *recipe,
                          const odct_samples samples[ODCT_MAX_COMPONENTS], odct_offset flags,
                          odct_target target);

/* Reserves work memory for pixels of 1, 3 or 4 channels. */
odct_raster odct_reserve_raster(odct_layout *layout, uint32_t width, uint32_t height,
                                uint32_t channels);

void odct_describe_transposition(odct_layout *layout, odct_raster from, odct_surface to,
                                 odct_offset flags);

#endif
