/* Applies an EXIF orientation to pixels. */
#include "turn.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

uint8_t *turn_upright(const uint8_t *pixels, size_t size, uint32_t orientation, uint32_t *width,
                      uint32_t *height)
{
    uint8_t *upright = malloc(size);
    if (!upright)
        return NULL;
    const size_t row_size = size / *height, pixel_size = row_size / *width;
    /* The bytes from one stored pixel to the next, along the upright image's axes. */
    ptrdiff_t across = (ptrdiff_t)pixel_size, down = (ptrdiff_t)row_size;
    if (orientation >= 5) {
        const uint32_t stored_width = *width;
        *width = *height;
        *height = stored_width;
        across = (ptrdiff_t)row_size;
        down = (ptrdiff_t)pixel_size;
    }
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
        pixels += across * (*width - 1);
        across = -across;
    }
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8) {
        pixels += down * (*height - 1);
        down = -down;
    }
    uint8_t *to = upright;
    for (ptrdiff_t y = 0; y < *height; y++)
        for (ptrdiff_t x = 0; x < *width; x++, to += pixel_size)
            memcpy(to, pixels + y * down + x * across, pixel_size);
    return upright;
}

uint32_t orientation_after(const odct_options *options, uint32_t orientation)
{
    static const uint8_t after_mirror[] = {0, 1, 2, 3, 4, 7, 8, 5, 6};
    const bool is_mirrored = !options->mirror != !options->bottom_up;
    return options->orient ? 1 : is_mirrored ? after_mirror[orientation] : orientation;
}
