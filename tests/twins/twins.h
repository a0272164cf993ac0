/* Plain C twins of the kernels that the library itself has none for. Each takes its kernel's
 * descriptor, and works on an arena in host memory a sample at a time. */
#ifndef ODCT_TESTS_TWINS_H
#define ODCT_TESTS_TWINS_H

#include "kernels/descriptors.h"

/* Upsampling and colour conversion. */
void color_twin(uint8_t *arena, const odct_coloring *job);

void transpose_twin(uint8_t *arena, const odct_transposition *job);

void transpose_block(const int16_t in[64], int16_t out[64]);

static inline uint8_t *sample_at(uint8_t *arena, odct_surface surface, uint32_t x, uint32_t y,
                                 uint32_t channel)
{
    return arena + (surface.origin + x * surface.x_step + y * surface.y_step +
                    channel * surface.channel_step);
}

#endif
