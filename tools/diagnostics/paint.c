/* Paints synthetic pictures. A pixel depends only on the seed and its position, so an image of any
 * size needs memory for one row. */
#include "paint.h"

/* Independent random fields over the plane. Those from FIELD_TINT on are one per channel. */
enum { FIELD_SHAPES, FIELD_DETAIL, FIELD_TEXTURE, FIELD_GRAIN, FIELD_GLYPHS, FIELD_TINT };
enum { FIELD_LOW_BITS = FIELD_TINT + 4 };

/* 0 to 255, unrelated from one point to the next. */
static int white_noise(uint64_t seed, uint32_t field, uint32_t x, uint32_t y)
{
    rng random = {(seed << 40) ^ (seed >> 24) ^ ((uint64_t)field << 34) ^ ((uint64_t)y << 17) ^ x};
    return (int)(rng_next(&random) >> 24);
}

/* 0 to 255, interpolated between white noise at points that are 2^shift apart. */
static int smooth_noise(uint64_t seed, uint32_t field, uint32_t x, uint32_t y, int shift)
{
    const int cell = 1 << shift;
    const int right = (int)x % cell;
    const int down = (int)y % cell;
    x >>= shift;
    y >>= shift;
    const int upper = white_noise(seed, field, x, y) * (cell - right) +
                      white_noise(seed, field, x + 1, y) * right;
    const int lower = white_noise(seed, field, x, y + 1) * (cell - right) +
                      white_noise(seed, field, x + 1, y + 1) * right;
    return (upper * (cell - down) + lower * down) >> (2 * shift);
}

static uint8_t clamp(int value)
{
    if (value < 0)
        return 0;
    return value > 255 ? 255 : (uint8_t)value;
}

/* Smooth regions and textured ones, with sharp edges between them. */
static void paint_photo(uint64_t seed, uint32_t x, uint32_t y, uint32_t channels, uint8_t *pixel)
{
    const int shapes = smooth_noise(seed, FIELD_SHAPES, x, y, 6);
    int light = shapes + (smooth_noise(seed, FIELD_DETAIL, x, y, 3) - 128) / 6 +
                (white_noise(seed, FIELD_GRAIN, x, y) - 128) / 40;
    if (shapes > 128)
        light += (smooth_noise(seed, FIELD_TEXTURE, x, y, 1) - 128) / 4 - 50;
    for (uint32_t c = 0; c < channels; c++)
        pixel[c] = clamp(light + (smooth_noise(seed, FIELD_TINT + c, x, y, 4) - 128) / 3);
}

static void paint_screenshot(uint64_t seed, uint32_t x, uint32_t y, uint32_t channels,
                             uint8_t *pixel)
{
    const uint32_t panel_x = x / 400;
    const uint32_t panel_y = y / 180;
    const int panel = white_noise(seed, FIELD_SHAPES, panel_x, panel_y);
    const int in_text = panel % 3 == 0 && y % 18 < 10 && x % 8 < 6 &&
                        white_noise(seed, FIELD_DETAIL, x / 8, y / 18) > 50;
    const int inked = in_text && white_noise(seed, FIELD_GLYPHS, x / 2, y / 2) > 140;
    for (uint32_t c = 0; c < channels; c++) {
        if (inked)
            pixel[c] = 20;
        else if (panel < 170)
            pixel[c] = 255;
        else
            pixel[c] = clamp(128 + white_noise(seed, FIELD_TINT + c, panel_x, panel_y) / 2);
    }
}

static void paint_pixel(const image_spec *spec, uint32_t x, uint32_t y, uint32_t channels,
                        uint8_t *pixel)
{
    switch (spec->content) {
    case CONTENT_PHOTO:
        paint_photo(spec->seed, x, y, channels, pixel);
        break;
    case CONTENT_SCREENSHOT:
        paint_screenshot(spec->seed, x, y, channels, pixel);
        break;
    case CONTENT_NOISE:
        for (uint32_t c = 0; c < channels; c++)
            pixel[c] = (uint8_t)white_noise(spec->seed, FIELD_TINT + c, x, y);
        break;
    case CONTENT_FLAT:
        for (uint32_t c = 0; c < channels; c++)
            pixel[c] = (uint8_t)white_noise(spec->seed, FIELD_TINT + c, 0, 0);
        break;
    }
}

void paint_row(const image_spec *spec, uint32_t y, uint32_t channels, uint8_t *row)
{
    for (uint32_t x = 0; x < spec->width; x++)
        paint_pixel(spec, x, y, channels, row + (size_t)x * channels);
}

/* Noise is rich in the values that make the largest differences, 32768 among them. */
static int deepen(const image_spec *spec, int high, int low)
{
    static const int extremes[] = {0, 0x8000, 0xffff};
    if (spec->content == CONTENT_NOISE && low % 4 == 0)
        return extremes[high % 3];
    return high << 8 |
           (spec->content == CONTENT_NOISE || spec->content == CONTENT_PHOTO ? low : high);
}

void paint_deep_row(const image_spec *spec, uint32_t y, uint32_t channels, uint16_t *row)
{
    const uint32_t shift = 16 - spec_precision(spec);
    for (uint32_t x = 0; x < spec->width; x++) {
        uint8_t pixel[4] = {0};
        paint_pixel(spec, x, y, channels, pixel);
        for (uint32_t c = 0; c < channels; c++) {
            const int low = white_noise(spec->seed, FIELD_LOW_BITS + c, x, y);
            *row++ = (uint16_t)(deepen(spec, pixel[c], low) >> shift);
        }
    }
}
