/* Writes the 12-bit and lossless files that libjpeg-turbo 2.1 cannot. */
#ifndef ODCT_DIAGNOSTICS_GENERATE_DEEP_H
#define ODCT_DIAGNOSTICS_GENERATE_DEEP_H

#include "generate.h"
#include "trap.h"

/* Writes all that follows SOI and EXIF. `settings` is an encoder that has been set up for the spec
 * but not started; it also lends memory. Returns 0, or -1 if a restart interval is too long. */
int write_deep_image(j_compress_ptr settings, const image_spec *spec, FILE *stream);

#endif
