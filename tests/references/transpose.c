/* The C references of the kernels that transpose pixels and blocks. */
#include "tests/references/references.h"

void transpose_reference(uint8_t *arena, const odct_transposition *job)
{
    const odct_raster from = job->from;
    for (uint32_t y = 0; y < from.height; y++) {
        for (uint32_t x = 0; x < from.width; x++) {
            const uint8_t *pixel = arena + from.origin + y * from.pitch + x * from.pixel_size;
            for (uint32_t c = 0; c < job->to.channels; c++)
                *sample_at(arena, job->to, y, x, c) = pixel[c];
        }
    }
}

void transpose_block(const int16_t in[64], int16_t out[64])
{
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            out[8 * x + y] = in[8 * y + x];
}
