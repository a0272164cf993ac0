/* Deciding whether an ICC profile may go into a PNG file. */
#ifndef ODCT_ICC_PNG_H
#define ODCT_ICC_PNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a profile is well formed, as PNG's readers demand. Recent versions
 * of libpng do not ask this when it is set: they write it as it is, or give up on the image. */
bool odct_icc_suits_png(const uint8_t *icc, size_t size);

#endif
