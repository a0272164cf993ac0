/* Where the pixels of an output lie in memory. */
#include "steps/surface.h"

#include "util/numbers.h"

uint32_t odct_format_channels(odct_format format)
{
    switch (format) {
    case ODCT_FORMAT_GRAY:
    case ODCT_FORMAT_YCBCR_PLANES:
    case ODCT_FORMAT_YCBCR_SUBSAMPLED:
    case ODCT_FORMAT_I420:
    case ODCT_FORMAT_NV12:
        return 1;
    case ODCT_FORMAT_TWO_CHANNEL:
        return 2;
    case ODCT_FORMAT_RGBA:
    case ODCT_FORMAT_BGRA:
    case ODCT_FORMAT_ARGB:
    case ODCT_FORMAT_ABGR:
    case ODCT_FORMAT_CMYK:
        return 4;
    default:
        return 3;
    }
}

size_t odct_shape_row_size(const odct_shape *shape, uint32_t plane)
{
    return (size_t)shape->plane_width[plane] * shape->channels * ODCT_DIV_UP(shape->bits, 8);
}

static size_t row_step(const odct_shape *shape, uint32_t plane, size_t pitch)
{
    return pitch ? pitch : odct_shape_row_size(shape, plane);
}

static uint64_t plane_start(const odct_shape *shape, uint32_t plane, size_t pitch)
{
    uint64_t start = 0;
    for (uint32_t i = 0; i < plane; i++)
        start += (uint64_t)row_step(shape, i, pitch) * shape->plane_height[i];
    return start;
}

uint64_t odct_shape_extent(const odct_shape *shape, size_t pitch)
{
    const uint32_t last = shape->planes - 1;
    return plane_start(shape, shape->planes, pitch) - row_step(shape, last, pitch) +
           odct_shape_row_size(shape, last);
}

odct_surface odct_shape_surface(const odct_shape *shape, uint32_t plane, uint64_t origin,
                                size_t pitch)
{
    odct_surface surface = odct_interleaved_surface(origin + plane_start(shape, plane, pitch),
                                                    row_step(shape, plane, pitch), shape->channels,
                                                    ODCT_DIV_UP(shape->bits, 8));
    if (shape->format == ODCT_FORMAT_RGB_PLANAR) {
        surface.channels = 3;
        surface.channel_step = surface.y_step * shape->height;
    }
    return surface;
}

odct_surface odct_interleaved_surface(uint64_t origin, size_t pitch, uint32_t channels,
                                      uint32_t sample_size)
{
    return (odct_surface){.origin = (int64_t)origin,
                          .x_step = (int64_t)channels * sample_size,
                          .y_step = (int64_t)pitch,
                          .channel_step = sample_size,
                          .channels = channels};
}

odct_shape odct_pixel_shape(odct_format format, uint32_t width, uint32_t height, uint32_t bits)
{
    const bool planar = format == ODCT_FORMAT_RGB_PLANAR;
    odct_shape shape = {.format = format,
                        .width = width,
                        .height = height,
                        .channels = planar ? 1 : odct_format_channels(format),
                        .planes = planar ? 3 : 1,
                        .bits = bits};
    for (uint32_t i = 0; i < shape.planes; i++) {
        shape.plane_width[i] = width;
        shape.plane_height[i] = height;
    }
    shape.size = (size_t)odct_shape_extent(&shape, 0);
    return shape;
}
