/* Checking the caller's pixels and blocks. */
#include "plan/picture.h"

#include "jpeg/progression.h"
#include "jpeg/segments.h"
#include "jpeg/settings.h"
#include "kernels/planes.h"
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
    odct_shape shape =
        odct_pixel_shape(ODCT_FORMAT_GRAY, 64, (uint32_t)odct_frame_blocks(frame), 16);
    shape.format = ODCT_FORMAT_COEFFICIENTS;
    shape.width = frame->width;
    shape.height = frame->height;
    return shape;
}

static odct_status make_frame(const odct_coefficients *blocks, odct_frame *frame, odct_error *error)
{
    static const uint8_t components[] = {
        [ODCT_COLORSPACE_GRAY] = 1, [ODCT_COLORSPACE_YCBCR] = 3, [ODCT_COLORSPACE_RGB] = 3,
        [ODCT_COLORSPACE_CMYK] = 4, [ODCT_COLORSPACE_YCCK] = 4,  [ODCT_COLORSPACE_UNKNOWN] = 2};
    const odct_colorspace space = blocks->colorspace;
    if ((unsigned)space >= ODCT_COUNT(components) || blocks->components != components[space])
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "colour space %d does not have %u components",
                         (int)space, blocks->components);
    *frame = (odct_frame){blocks->width, blocks->height, .precision = 8,
                          .components = blocks->components, .colorspace = space};
    for (uint32_t c = 0; c < frame->components; c++) {
        const uint32_t h = blocks->h_sampling[c], v = blocks->v_sampling[c];
        if (h - 1 >= 4 || v - 1 >= 4)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the sampling factors %ux%u of component %u must be from 1 to 4", h, v,
                             c);
        for (uint32_t k = 0; k < 64; k++)
            if (!blocks->quantizers[c][k])
                return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "factor %u of quantizer %u is 0", k, c);
        frame->component[c] = (odct_component){odct_component_id(space, c), h, v,
                                               .quantizer_slot = odct_table_slot(frame, c)};
    }
    if (odct_frame_mcu_blocks(frame) > ODCT_MAX_MCU_BLOCKS)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the sampling factors make an MCU of %u blocks, and the most is %d",
                         odct_frame_mcu_blocks(frame), ODCT_MAX_MCU_BLOCKS);
    odct_frame_measure(frame);
    return odct_check_file_sides(frame->width, frame->height, error);
}

odct_status odct_picture_make_blocks(const odct_coefficients *blocks, odct_picture *picture,
                                     odct_frame *frame, odct_error *error)
{
    const odct_status status = make_frame(blocks, frame, error);
    if (status != ODCT_OK)
        return status;
    if (!blocks->data == !blocks->buffer || (uintptr_t)blocks->data % sizeof *blocks->data)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the coefficients need either aligned `data` or a `buffer`");
    if (blocks->orientation > ODCT_TURN_270 || blocks->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the coefficients' orientation %u must be from 0 to 8, and `reserved` 0",
                         blocks->orientation);
    if (odct_frame_block_bytes(frame) > SIZE_MAX / 2)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the image is too large for this address space");
    *picture = (odct_picture){.shape = odct_blocks_shape(frame),
                              .bytes = (const uint8_t *)blocks->data,
                              .buffer = blocks->buffer,
                              .offset = blocks->buffer ? blocks->offset : 0,
                              .pitch = ODCT_BLOCK_SIZE,
                              .orientation = ODCT_MAX(blocks->orientation, 1),
                              .quantizers = (const uint16_t *)blocks->quantizers};
    return blocks->data ? odct_picture_check_room(picture, blocks->size, error) : ODCT_OK;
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
