/* Reserving the planes of samples, and the kernels that make them. */
#ifndef ODCT_DEVICE_IDCT_H
#define ODCT_DEVICE_IDCT_H

#include "device/image.h"

/* The `source` and `source_count` of an odct_plane. */
typedef struct odct_plane_source {
    odct_offset at;
    uint32_t count;
} odct_plane_source;

/* Turns 64 factors that are row by row into the `quantizer` of a plane. */
void odct_transpose_factors(uint16_t *restrict to, const uint16_t *restrict from);

/* Orders only the stage `producer`, which makes the blocks of a plane. The plane lacks its flags
 * and its `coefficients`. */
odct_order *odct_reserve_blocks(odct_booking *booking, const odct_plane *plane,
                                odct_stage producer);

/* Orders the IDCT of an 8-bit plane too. */
odct_order *odct_reserve_plane(odct_booking *booking, const odct_plane *plane, odct_stage producer);

/* Reserves scratch memory for a plane of `size` bytes that the colour step is to read. */
odct_offset odct_reserve_samples(odct_booking *booking, uint64_t size);

/* Orders the plane of a component, and returns its `origin` and `pitch`. */
odct_samples odct_reserve_component(odct_booking *booking, const odct_planes *planes,
                                    uint32_t component, odct_plane_source source,
                                    odct_stage producer, bool fuse);

#endif
