/* Deciding whether an ICC profile may go into a PNG file. */
#ifndef CLI_DRIVER_ICC_H
#define CLI_DRIVER_ICC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a profile from the library is also well formed, as PNG's readers demand. Recent versions
 * of libpng do not ask this when it is set: they write it as it is, or give up on the image. */
bool icc_suits_png(const uint8_t *icc, size_t size);

#endif
