/* Checking the caller's pixels. */
#include "plan/picture.h"

#include "util/error.h"
#include "util/numbers.h"

#include <inttypes.h>

odct_status odct_picture_make(const odct_pixels *pixels, odct_picture *picture, odct_error *error)
{
    if ((unsigned)pixels->format > ODCT_FORMAT_RGB_PLANAR)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "pixels of format %d cannot be encoded: give grey, RGB, BGR, RGBA, BGRA, "
                         "planar RGB or CMYK",
                         (int)pixels->format);
    const odct_status status = odct_check_file_sides(pixels->width, pixels->height, error);
    if (status != ODCT_OK)
        return status;
    if (!pixels->data == !pixels->buffer)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the pixels need either `data` or a `buffer`");

    const bool planar = pixels->format == ODCT_FORMAT_RGB_PLANAR;
    odct_shape shape = {.format = pixels->format,
                        .width = pixels->width,
                        .height = pixels->height,
                        .channels = planar ? 1 : odct_format_channels(pixels->format),
                        .planes = planar ? 3 : 1,
                        .bits = 8};
    for (uint32_t i = 0; i < shape.planes; i++) {
        shape.plane_width[i] = shape.width;
        shape.plane_height[i] = shape.height;
    }
    shape.size = (size_t)odct_shape_extent(&shape, 0);
    const size_t row_size = odct_shape_row_size(&shape, 0);
    if (pixels->pitch && (pixels->pitch < row_size || pixels->pitch > ODCT_MAX_PITCH))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the pixels' pitch %zu must be from the %zu bytes of a row to 2^36",
                         pixels->pitch, row_size);
    *picture =
        (odct_picture){shape, pixels->data, pixels->buffer, pixels->buffer ? pixels->offset : 0,
                       pixels->pitch ? pixels->pitch : row_size};
    return pixels->data ? odct_picture_check_room(picture, pixels->size, error) : ODCT_OK;
}

odct_status odct_picture_check_room(const odct_picture *picture, size_t size, odct_error *error)
{
    const size_t room = size - ODCT_MIN(size, picture->offset);
    const uint64_t extent = odct_shape_extent(&picture->shape, picture->pitch);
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
                      .orientation = 1,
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

odct_status odct_picture_plan(const odct_picture *picture, const odct_options *options,
                              odct_plan *plan, odct_error *error)
{
    const odct_shape *shape = &picture->shape;
    const bool converts = options->format != ODCT_FORMAT_RGB &&
                          options->format != ODCT_FORMAT_AUTO && options->format != shape->format;
    if (converts || options->scale_num || options->scale_denom || options->crop_x ||
        options->crop_y || options->crop_width || options->crop_height || options->resize ||
        options->width || options->height || options->shorter_side || options->mirror ||
        options->bottom_up || options->plane || options->reserved || options->container ||
        odct_has_window_or_lookup(options))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "pixels are encoded as they are, with no other format, scale, crop, "
                         "resize, window, mirror, lookup or container");
    *plan = (odct_plan){.channels = odct_format_channels(shape->format),
                        .shape = *shape,
                        .peak_pixels = (uint64_t)shape->width * shape->height};
    return ODCT_OK;
}
