/* The steps of the oracle that libjpeg-turbo does not have. */
#ifndef ODCT_DIAGNOSTICS_REFERENCE_STEPS_H
#define ODCT_DIAGNOSTICS_REFERENCE_STEPS_H

#include "reference.h"

/* Drops the pixels and records a failure. Returns -1. */
int reference_fail(reference_image *image, odct_status status, const char *message);

/* Gives an image that has no pixels yet one plane of them, for its precision. Returns 0, or -1
 * after failing it. */
int reference_allocate(reference_image *image, odct_format format, uint32_t width, uint32_t height);

/* Sample `index` of those at `samples`, which have 8 or 16 bits. */
uint32_t reference_sample(const uint8_t *samples, uint32_t bits, size_t index);

/* Turns libjpeg-turbo's grey, RGB or CMYK image into what `options` ask for, or fails it. */
void reference_finish(reference_image *image, const odct_options *options, uint32_t orientation);

#endif
