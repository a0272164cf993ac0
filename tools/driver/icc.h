/* Deciding whether an ICC profile may go with an output. */
#ifndef CLI_DRIVER_ICC_H
#define CLI_DRIVER_ICC_H

#include <stdbool.h>

#include "octodct.h"

/* The length that a profile declares, or 0 if it is cut short or describes other samples than
 * these, as the profile of a CMYK file does after the conversion to RGB. */
size_t icc_fitting_size(const uint8_t *icc, size_t size, odct_format format);

/* Whether a fitting profile is also well formed, as PNG's readers demand. Recent versions of libpng
 * do not ask this when it is set: they write it as it is, or give up on the image. */
bool icc_suits_png(const uint8_t *icc, size_t size);

#endif
