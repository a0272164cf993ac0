/* The step that turns the hue, as torchvision does through Pillow's HSV of 8 bits. Pillow mixes
 * single and double precision there. These integers give its result for every colour. */
#include "kernels/steps/arithmetic.h"

/* Whether Pillow's rounding falls short of this hue where it is exactly a whole number. */
static inline uint32_t odct_hue_falls_short(uint32_t hue)
{
    return (hue >= 1 && hue <= 31) || (hue >= 88 && hue <= 104 && hue % 4 == 0) ||
           (hue >= 129 && hue <= 149 && hue % 2 == 1) ||
           (hue >= 153 && hue <= 209 && hue % 4 == 1) || hue == 176 || hue == 184;
}

/* `shift` is a whole number of 255ths of a turn. */
static inline odct_rgb odct_hue(odct_rgb color, float shift)
{
    const uint32_t r = color.red, g = color.green, b = color.blue;
    const uint32_t higher = r > g ? r : g, lower = r > g ? g : r;
    const uint32_t value = higher > b ? higher : b, chroma = value - (lower < b ? lower : b);
    if (!chroma)
        return color;
    const uint32_t saturation = 255 * chroma / value;
    /* A full turn is six times the chroma. */
    const uint32_t angle = r == value   ? (g < b ? 6 * chroma : 0) + g - b
                           : g == value ? 2 * chroma + b - r
                                        : 4 * chroma + r - g;
    uint32_t hue = 85 * angle / (2 * chroma);
    hue -= hue * 2 * chroma == 85 * angle && odct_hue_falls_short(hue);
    hue = (hue + (uint32_t)(int32_t)shift) % 256;

    const uint32_t sector = 6 * hue / 255 % 6, part = 6 * hue % 255;
    const uint32_t low = (value * (255 - saturation) + 127) / 255;
    const uint32_t middle =
        (value * (65025 - saturation * (sector % 2 ? part : 255 - part)) + 32512) / 65025;
    return (odct_rgb){sector == 0 || sector == 5   ? value
                      : sector == 1 || sector == 4 ? middle
                                                   : low,
                      sector == 1 || sector == 2   ? value
                      : sector == 0 || sector == 3 ? middle
                                                   : low,
                      sector == 3 || sector == 4   ? value
                      : sector == 2 || sector == 5 ? middle
                                                   : low};
}
