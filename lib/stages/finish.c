/* The host route: libjpeg-turbo's pixels, then the C twins of the steps that it lacks. */
#include "stages/finish.h"

#include "jpeg/decode.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>

/* In place, to `recipe->channels` bytes a pixel. The formulas are djpeg's and libjpeg-turbo's. */
static void convert_cmyk(const odct_recipe *recipe, uint8_t *pixels)
{
    const size_t count = (size_t)recipe->width * recipe->height;
    const int red = recipe->conversion & ODCT_SWAP_RED_BLUE ? 2 : 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *in = pixels + 4 * i;
        uint8_t out[4] = {0, 0, 0, 255};
        out[red] = (uint8_t)((in[0] * in[3] + 127) / 255);
        out[1] = (uint8_t)((in[1] * in[3] + 127) / 255);
        out[2 - red] = (uint8_t)((in[2] * in[3] + 127) / 255);
        if (recipe->conversion & ODCT_RGB_TO_GRAY)
            out[0] = (uint8_t)((19595 * out[0] + 38470 * out[1] + 7471 * out[2] + 32768) >> 16);
        memcpy(pixels + i * recipe->channels, out, recipe->channels);
    }
}

/* The window of the whole scaled image, the right way up. No pixel has to move for that. */
static odct_surface orient(const odct_recipe *recipe)
{
    const size_t pitch = (size_t)recipe->width * recipe->channels;
    const uint64_t corner = recipe->window.top * pitch + recipe->window.left * recipe->channels;
    odct_surface surface = odct_packed_surface(corner, pitch, recipe->channels);
    if (recipe->transpose) {
        surface.y_step = surface.x_step;
        surface.x_step = (int64_t)pitch;
    }
    return odct_flip_surface(surface, recipe->axis[0].inputs, recipe->axis[1].inputs,
                             recipe->flip_x, recipe->flip_y);
}

static void copy_view(odct_view from, odct_view to, uint32_t width, uint32_t height)
{
    const odct_surface a = from.surface, b = to.surface;
    const bool packed = a.x_step == b.channels && b.x_step == b.channels;
    for (uint32_t y = 0; y < height; y++) {
        const uint8_t *in = from.base + (a.origin + y * a.y_step);
        uint8_t *out = to.base + (b.origin + y * b.y_step);
        if (packed)
            memcpy(out, in, (size_t)width * b.channels);
        for (uint32_t c = 0; !packed && c < b.channels; c++)
            for (uint32_t x = 0; x < width; x++)
                out[x * b.x_step + c * b.channel_step] = in[x * a.x_step + c];
    }
}

static bool finish(const odct_recipe *recipe, uint8_t *whole, uint8_t *pixels, size_t pitch)
{
    const odct_shape *shape = &recipe->shape;
    if (recipe->conversion & ODCT_CMYK_TO_RGB)
        convert_cmyk(recipe, whole);
    const odct_view from = {whole, orient(recipe)};
    const odct_view to = {pixels,
                          odct_flip_surface(odct_shape_surface(shape, 0, 0, pitch), shape->width,
                                            shape->height, recipe->mirror, false)};
    if (recipe->passes)
        return odct_resize_view(from, to, recipe->axis, recipe->passes, recipe->vertical,
                                recipe->filter);
    copy_view(from, to, shape->width, shape->height);
    return true;
}

static bool libjpeg_does_it_all(const odct_recipe *recipe)
{
    return recipe->window.width == recipe->width && recipe->window.height == recipe->height &&
           !recipe->transpose && !recipe->flip_x && !recipe->flip_y && !recipe->passes &&
           !recipe->mirror && !(recipe->conversion & ODCT_CMYK_TO_RGB) &&
           recipe->shape.format != ODCT_FORMAT_RGB_PLANAR;
}

odct_status odct_decode_on_host(odct_bytes file, const odct_recipe *recipe, bool strict,
                                uint8_t *pixels, size_t pitch, odct_error *error)
{
    odct_pixel_request request = {.format = recipe->shape.format,
                                  .scale = recipe->scale,
                                  .smooth = recipe->smooth,
                                  .strict = strict};
    if (libjpeg_does_it_all(recipe)) {
        for (uint32_t i = 0; i < recipe->shape.planes; i++) {
            const odct_surface plane = odct_shape_surface(&recipe->shape, i, 0, pitch);
            request.plane[i] = pixels + plane.origin;
            request.pitch[i] = (size_t)plane.y_step;
        }
        return odct_decode_pixels(file, &request, error);
    }

    if (recipe->conversion & ODCT_CMYK_TO_RGB)
        request.format = ODCT_FORMAT_CMYK;
    if (request.format == ODCT_FORMAT_RGB_PLANAR)
        request.format = ODCT_FORMAT_RGB;
    request.pitch[0] = (size_t)recipe->width * odct_format_channels(request.format);
    request.plane[0] = malloc(request.pitch[0] * recipe->height);
    if (!request.plane[0])
        return ODCT_NO_MEMORY(error);
    odct_status status = odct_decode_pixels(file, &request, error);
    if (status >= ODCT_OK && !finish(recipe, request.plane[0], pixels, pitch))
        status = ODCT_NO_MEMORY(error);
    free(request.plane[0]);
    return status;
}
