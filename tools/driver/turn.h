/* Turns pixels upright, where no metadata may say how to show them and the library has not: those
 * that come from a PNG file or go into one. */
#ifndef CLI_DRIVER_TURN_H
#define CLI_DRIVER_TURN_H

#include <octodct.h>

/* Takes interleaved pixels without gaps and an EXIF orientation, and updates the sides. Returns
 * the upright pixels from malloc(), or NULL. */
uint8_t *turn_upright(const uint8_t *pixels, size_t size, uint32_t orientation, uint32_t *width,
                      uint32_t *height);

/* The orientation that shows a file's pixels rightly once these options have been applied. */
uint32_t orientation_after(const odct_options *options, uint32_t orientation);

#endif
