/* What reading and writing PNG has to know of an ICC profile. */
#ifndef CLI_DRIVER_ICC_H
#define CLI_DRIVER_ICC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool icc_is_gray(const uint8_t *icc, size_t size);

/* Whether a profile from the library is also well formed, as PNG's readers demand. Recent versions
 * of libpng do not ask this when it is set: they write it as it is, or give up on the image. */
bool icc_suits_png(const uint8_t *icc, size_t size);

#endif
