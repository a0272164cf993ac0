/* Checking the caller's pixels. */
#include "plan/picture.h"

#include "jpeg/segments.h"
#include "jpeg/settings.h"
#include "util/error.h"
#include "util/numbers.h"

#include <inttypes.h>

odct_status odct_picture_make(const odct_pixels *pixels, odct_picture *picture, odct_error *error)
{
    if ((unsigned)pixels->format > ODCT_FORMAT_RGB_PLANAR)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "pixels of format %d cannot be a source: give grey, RGB, BGR, RGBA, BGRA, "
                         "planar RGB or CMYK",
                         (int)pixels->format);
    const odct_status status = odct_check_file_sides(pixels->width, pixels->height, error);
    if (status != ODCT_OK)
        return status;
    if (!pixels->data == !pixels->buffer)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the pixels need either `data` or a `buffer`");

    if (pixels->orientation > ODCT_TURN_270 || pixels->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the pixels' orientation %u must be from 0 to 8, and `reserved` 0",
                         pixels->orientation);
    if (pixels->icc_size && (!pixels->icc || pixels->icc_size > ODCT_MAX_ICC))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the pixels' icc_size is %zu: give an `icc` with it, of at most %zu bytes",
                         pixels->icc_size, ODCT_MAX_ICC);

    const odct_shape shape = odct_pixel_shape(pixels->format, pixels->width, pixels->height, 8);
    const size_t row_size = odct_shape_row_size(&shape, 0);
    if (pixels->pitch && (pixels->pitch < row_size || pixels->pitch > ODCT_MAX_PITCH))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the pixels' pitch %zu must be from the %zu bytes of a row to 2^36",
                         pixels->pitch, row_size);
    *picture = (odct_picture){.shape = shape,
                              .bytes = pixels->data,
                              .buffer = pixels->buffer,
                              .offset = pixels->buffer ? pixels->offset : 0,
                              .pitch = pixels->pitch ? pixels->pitch : row_size,
                              .orientation = ODCT_MAX(pixels->orientation, 1),
                              .icc = {pixels->icc, pixels->icc_size}};
    return pixels->data ? odct_picture_check_room(picture, pixels->size, error) : ODCT_OK;
}

odct_shape odct_blocks_shape(const odct_frame *frame)
{
    return odct_pixel_shape(ODCT_FORMAT_GRAY, 64, (uint32_t)odct_frame_blocks(frame), 16);
}

odct_status odct_picture_check_room(const odct_picture *picture, size_t size, odct_error *error)
{
    const size_t room = size - ODCT_MIN(size, picture->offset);
    const uint64_t extent = odct_shape_extent(&picture->shape, picture->pitch);
    if (extent > room && picture->quantizers)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the source has %zu bytes, but its blocks need %" PRIu64, size,
                         picture->offset + extent);
    if (extent > room)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the source has %zu bytes, but its %ux%u pixels need %" PRIu64, room,
                         picture->shape.width, picture->shape.height, extent);
    return ODCT_OK;
}

odct_info odct_picture_info(const odct_picture *picture)
{
    const odct_format format = picture->shape.format;
    odct_info info = {.struct_size = sizeof info,
                      .width = picture->shape.width,
                      .height = picture->shape.height,
                      .components = 3,
                      .colorspace = ODCT_COLORSPACE_RGB,
                      .orientation = picture->orientation,
                      .x_density = 1,
                      .y_density = 1};
    if (format == ODCT_FORMAT_GRAY || format == ODCT_FORMAT_CMYK) {
        info.components = picture->shape.channels;
        info.colorspace = info.components == 1 ? ODCT_COLORSPACE_GRAY : ODCT_COLORSPACE_CMYK;
    }
    for (uint32_t c = 0; c < info.components; c++)
        info.h_sampling[c] = info.v_sampling[c] = 1;
    return info;
}

odct_status odct_picture_choose_format(const odct_picture *picture, const odct_options *options,
                                       odct_format *format, odct_error *error)
{
    const odct_format own = picture->shape.format, asked = options->format;
    const bool is_rgb = own == ODCT_FORMAT_RGB || own == ODCT_FORMAT_RGB_PLANAR;
    *format = is_rgb && (asked == ODCT_FORMAT_RGB || asked == ODCT_FORMAT_RGB_PLANAR) ? asked : own;
    if ((asked != *format && asked != ODCT_FORMAT_RGB && asked != ODCT_FORMAT_AUTO) ||
        options->scale_num != options->scale_denom || options->plane || options->container)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "pixels keep their colours, and take no scale, plane or container");
    return ODCT_OK;
}

odct_surface odct_picture_surface(const odct_picture *picture, uint64_t origin, odct_rect region)
{
    odct_surface surface = odct_shape_surface(&picture->shape, 0, origin, picture->pitch);
    surface.origin += region.left * surface.x_step + region.top * surface.y_step;
    return surface;
}
