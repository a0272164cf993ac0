/* Where the pixels of an output lie in memory. */
#ifndef ODCT_STEPS_SURFACE_H
#define ODCT_STEPS_SURFACE_H

#include "kernels/pixels.h"
#include "octodct.h"

#include <stdbool.h>

/* The channels of a pixel. YCbCr planes count as three grey images. */
uint32_t odct_format_channels(odct_format format);

/* Whether it gives out the file's own Y, Cb and Cr. */
static inline bool odct_format_is_ycbcr(odct_format format)
{
    return format == ODCT_FORMAT_YCBCR_PLANES || format == ODCT_FORMAT_YCBCR_SUBSAMPLED ||
           format == ODCT_FORMAT_I420 || format == ODCT_FORMAT_NV12;
}

static inline bool odct_format_is_coefficients(odct_format format)
{
    return format == ODCT_FORMAT_COEFFICIENTS || format == ODCT_FORMAT_GRAY_COEFFICIENTS;
}

/* Larger pitches would overflow the offsets of a surface. */
#define ODCT_MAX_PITCH ((uint64_t)1 << 36)

/* In all of these, a `pitch` of 0 means rows without gaps. */

size_t odct_shape_row_size(const odct_shape *shape, uint32_t plane);

/* The bytes from an image's first to its last. */
uint64_t odct_shape_extent(const odct_shape *shape, size_t pitch);

/* One plane of an image that starts at `origin`. For planar RGB, plane 0 gives all three. */
odct_surface odct_shape_surface(const odct_shape *shape, uint32_t plane, uint64_t origin,
                                size_t pitch);

/* Pixels of `channels` samples, one after another. */
odct_surface odct_interleaved_surface(uint64_t origin, size_t pitch, uint32_t channels,
                                      uint32_t sample_size);

/* The shape of an image in any format but those of YCbCr planes. */
odct_shape odct_pixel_shape(odct_format format, uint32_t width, uint32_t height, uint32_t bits);

#endif
