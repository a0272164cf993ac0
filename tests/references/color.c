/* The C reference of the colour kernel: libjpeg-turbo's upsampling and conversions. */
#include "tests/references/references.h"

#include "util/numbers.h"

/* A place outside the plane moves to its nearest edge. */
static int sample(const uint8_t *arena, const odct_samples *plane, bool is_deep, int x, int y)
{
    const uint32_t column = (uint32_t)ODCT_CLAMP(x, 0, (int)plane->width - 1);
    const uint32_t row = (uint32_t)ODCT_CLAMP(y, 0, (int)plane->height - 1);
    const uint8_t *at =
        arena + (odct_offset)(plane->origin + row * plane->pitch + (column << is_deep));
    return is_deep ? *(const uint16_t *)at : *at;
}

static int upsample(const uint8_t *arena, const odct_samples *plane, bool is_deep, int x, int y)
{
    const int near_x = x / (int)plane->x_ratio, far_x = x % 2 ? near_x + 1 : near_x - 1;
    const int near_y = y / (int)plane->y_ratio, far_y = y % 2 ? near_y + 1 : near_y - 1;
    const int nearest = sample(arena, plane, is_deep, near_x, near_y);
    const int beside = sample(arena, plane, is_deep, far_x, near_y);
    const int beyond = sample(arena, plane, is_deep, near_x, far_y);
    const int diagonal = sample(arena, plane, is_deep, far_x, far_y);
    switch (plane->upsampling) {
    case ODCT_FANCY_H2V1:
        return (3 * nearest + beside + 1 + x % 2) / 4;
    case ODCT_FANCY_H1V2:
        return (3 * nearest + beyond + 1 + y % 2) / 4;
    case ODCT_FANCY_H2V2:
        return (9 * nearest + 3 * beside + 3 * beyond + diagonal + 8 - x % 2) / 16;
    default:
        return nearest;
    }
}

/* Rounds away 16 fraction bits. */
static int whole(int value)
{
    return (value + 32768) >> 16;
}

static void convert(uint32_t steps, int top, int pixel[4])
{
    if (steps & ODCT_YCC_TO_RGB) {
        const int luma = pixel[0], cb = pixel[1] - (top + 1) / 2, cr = pixel[2] - (top + 1) / 2;
        pixel[0] = luma + whole(91881 * cr);
        pixel[1] = luma + whole(-22554 * cb - 46802 * cr);
        pixel[2] = luma + whole(116130 * cb);
    }
    for (int c = 0; c < 3; c++) {
        if (steps & ODCT_YCC_TO_RGB)
            pixel[c] = ODCT_CLAMP(pixel[c], 0, top);
        if (steps & ODCT_INVERT)
            pixel[c] = top - pixel[c];
        if (steps & ODCT_CMYK_TO_RGB)
            pixel[c] = (pixel[c] * pixel[3] + top / 2) / top;
    }
    if (steps & ODCT_CMYK_TO_RGB)
        pixel[3] = top;
    if (steps & ODCT_RGB_TO_GRAY)
        pixel[0] = whole(19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2]);
    if (steps & ODCT_SWAP_RED_BLUE) {
        const int red = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = red;
    }
}

void color_reference(uint8_t *arena, const odct_coloring *job, bool is_deep)
{
    const int top = is_deep ? 4095 : 255;
    for (uint32_t y = 0; y < job->height; y++) {
        for (uint32_t x = 0; x < job->width; x++) {
            int pixel[4] = {0, 0, 0, top};
            for (uint32_t c = 0; c < job->components; c++)
                pixel[c] = upsample(arena, &job->from[c], is_deep, (int)(job->left + x),
                                    (int)(job->top + y));
            if (job->components == 1)
                pixel[1] = pixel[2] = pixel[0];
            convert(job->conversion, top, pixel);
            for (uint32_t c = 0; c < job->to.channels; c++) {
                uint8_t *to = sample_at(arena, job->to, x, y, c);
                if (is_deep)
                    *(uint16_t *)to = (uint16_t)pixel[c];
                else
                    *to = (uint8_t)pixel[c];
            }
        }
    }
}
