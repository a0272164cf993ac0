/* Plain C references of the kernels that the library itself has none for. Most take their kernel's
 * descriptor, and work on an arena in host memory a sample at a time. */
#ifndef ODCT_TESTS_REFERENCES_H
#define ODCT_TESTS_REFERENCES_H

#include "jpeg/script.h"
#include "kernels/scans.h"
#include "plan/plan.h"

/* From a scan's bytes to its stream and pieces. The descriptor lies in `arena`. */
void count_reference(uint8_t *arena, const odct_stream *stream);
void unstuff_reference(uint8_t *arena, odct_stream *stream);
void cut_reference(uint8_t *arena, odct_sequential *scan);

/* From a regular lossless file to its components' samples, with no gaps between rows. */
void lossless_reference(const odct_frame *frame, const odct_script *script,
                        uint16_t *const planes[ODCT_MAX_COMPONENTS]);

/* Both passes of the 12-bit IDCT. The block and the quantiser go row by row. */
void deep_idct_reference(const int16_t block[64], const uint16_t quantizer[64], uint32_t size,
                         uint16_t *samples, size_t row_length);

/* Upsampling and colour conversion. */
void color_reference(uint8_t *arena, const odct_coloring *job, bool is_deep);

/* Runs the host executor's resampler. Returns false without memory. */
bool resample_reference(uint8_t *arena, const odct_resampling *job,
                        const odct_operation *operation);

void transpose_reference(uint8_t *arena, const odct_transposition *job);

void transpose_block(const int16_t in[64], int16_t out[64]);

static inline uint8_t *sample_at(uint8_t *arena, odct_surface surface, uint32_t x, uint32_t y,
                                 uint32_t channel)
{
    return arena + (surface.origin + x * surface.x_step + y * surface.y_step +
                    channel * surface.channel_step);
}

#endif
