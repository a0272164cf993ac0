/* The pictures inside generated files. */
#ifndef ODCT_DIAGNOSTICS_PAINT_H
#define ODCT_DIAGNOSTICS_PAINT_H

#include "generate.h"

/* Fills row `y` with `spec->width` pixels of `channels` bytes. */
void paint_row(const image_spec *spec, uint32_t y, uint32_t channels, uint8_t *row);

/* Likewise with samples of the spec's precision. A lossless file without subsampling decodes to
 * these, but for the low bits that its point transform clears. */
void paint_deep_row(const image_spec *spec, uint32_t y, uint32_t channels, uint16_t *row);

#endif
