/* The twin of the colour kernel: libjpeg-turbo's upsampling and conversions. */
#include "tests/twins/twins.h"

#include "util/numbers.h"

/* A place outside the plane moves to its nearest edge. */
static int sample(const uint8_t *arena, const odct_samples *plane, int x, int y)
{
    const uint32_t column = (uint32_t)ODCT_CLAMP(x, 0, (int)plane->width - 1);
    const uint32_t row = (uint32_t)ODCT_CLAMP(y, 0, (int)plane->height - 1);
    return arena[(odct_offset)(plane->origin + row * plane->pitch + column)];
}

static int upsample(const uint8_t *arena, const odct_samples *plane, int x, int y)
{
    const int near_x = x / (int)plane->x_ratio, far_x = x % 2 ? near_x + 1 : near_x - 1;
    const int near_y = y / (int)plane->y_ratio, far_y = y % 2 ? near_y + 1 : near_y - 1;
    const int nearest = sample(arena, plane, near_x, near_y);
    const int beside = sample(arena, plane, far_x, near_y);
    const int beyond = sample(arena, plane, near_x, far_y);
    const int diagonal = sample(arena, plane, far_x, far_y);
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

static void convert(uint32_t steps, int pixel[4])
{
    if (steps & ODCT_YCC_TO_RGB) {
        const int luma = pixel[0], cb = pixel[1] - 128, cr = pixel[2] - 128;
        pixel[0] = luma + whole(91881 * cr);
        pixel[1] = luma + whole(-22554 * cb - 46802 * cr);
        pixel[2] = luma + whole(116130 * cb);
    }
    for (int c = 0; c < 3; c++) {
        pixel[c] = ODCT_CLAMP(pixel[c], 0, 255);
        if (steps & ODCT_INVERT)
            pixel[c] = 255 - pixel[c];
        if (steps & ODCT_CMYK_TO_RGB)
            pixel[c] = (pixel[c] * pixel[3] + 127) / 255;
    }
    if (steps & ODCT_CMYK_TO_RGB)
        pixel[3] = 255;
    if (steps & ODCT_RGB_TO_GRAY)
        pixel[0] = whole(19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2]);
    if (steps & ODCT_SWAP_RED_BLUE) {
        const int red = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = red;
    }
}

void color_twin(uint8_t *arena, const odct_coloring *job)
{
    for (uint32_t y = 0; y < job->height; y++) {
        for (uint32_t x = 0; x < job->width; x++) {
            int pixel[4] = {0, 0, 0, 255};
            for (uint32_t c = 0; c < job->components; c++)
                pixel[c] =
                    upsample(arena, &job->from[c], (int)(job->left + x), (int)(job->top + y));
            if (job->components == 1)
                pixel[1] = pixel[2] = pixel[0];
            convert(job->conversion, pixel);
            for (uint32_t c = 0; c < job->to.channels; c++)
                *sample_at(arena, job->to, x, y, c) = (uint8_t)pixel[c];
        }
    }
}
