/* Making I420 and NV12 of a file's planes, in plain loops. */
#include "reference_video.h"

#include <stdlib.h>
#include <string.h>

#include "reference_steps.h"

/* The rounded mean of those samples of a box that lie inside chroma plane `c`. */
static uint8_t mean(const reference_image *from, size_t c, size_t x, size_t y, const size_t box[2])
{
    const odct_shape *shape = &from->shape;
    const size_t width = shape->plane_width[c], height = shape->plane_height[c];
    const uint8_t *plane = from->pixels + shape->size - (3 - c) * width * height;
    size_t sum = 0, count = 0;
    for (size_t row = y * box[1]; row < (y + 1) * box[1] && row < height; row++)
        for (size_t i = x * box[0]; i < (x + 1) * box[0] && i < width; i++, count++)
            sum += plane[row * width + i];
    return count ? (uint8_t)((sum + count / 2) / count) : 0;
}

/* How many chroma samples there are to two of luma along an axis, or 0 unless that is 1 or 2. */
static size_t box_side(int luma, int cb, int cr)
{
    if (cb != cr)
        return 0;
    return luma == cb ? 2 : luma == 2 * cb;
}

int reference_video(reference_image *image, const struct jpeg_decompress_struct *decoder,
                    odct_format format)
{
    const reference_image old = *image;
    const jpeg_component_info *all = decoder->comp_info;
    size_t box[2] = {1, 1};
    if (old.shape.planes == 3) {
        box[0] = box_side(all[0].h_samp_factor, all[1].h_samp_factor, all[2].h_samp_factor);
        box[1] = box_side(all[0].v_samp_factor, all[1].v_samp_factor, all[2].v_samp_factor);
    }
    if (!box[0] || !box[1])
        return reference_fail(image, ODCT_ERR_UNSUPPORTED, "this sampling has no I420 or NV12");

    odct_shape *shape = &image->shape;
    const uint32_t width = (shape->width + 1) / 2, height = (shape->height + 1) / 2;
    const size_t luma = (size_t)shape->width * shape->height, area = (size_t)width * height;
    const int is_nv12 = format == ODCT_FORMAT_NV12;
    uint8_t *pixels = malloc(luma + 2 * area);
    if (!pixels)
        return reference_fail(image, ODCT_ERR_MEMORY, "out of memory");
    memcpy(pixels, old.pixels, luma);
    for (size_t c = 0; c < 2; c++)
        for (size_t i = 0; i < area; i++)
            pixels[luma + (is_nv12 ? 2 * i + c : c * area + i)] =
                old.shape.planes == 3 ? mean(&old, 1 + c, i % width, i / width, box) : 128;
    free(old.pixels);
    image->pixels = pixels;
    shape->format = format;
    shape->size = luma + 2 * area;
    shape->planes = is_nv12 ? 2 : 3;
    for (uint32_t c = 1; c < 3; c++) {
        shape->plane_width[c] = c < shape->planes ? width << is_nv12 : 0;
        shape->plane_height[c] = c < shape->planes ? height : 0;
    }
    return 0;
}
