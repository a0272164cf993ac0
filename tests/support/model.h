/* What a 12-bit or lossless file must decode to, worked out by the C references. That takes no
 * libjpeg-turbo 3, but where there is one, the result is compared with it. */
#ifndef ODCT_TESTS_MODEL_H
#define ODCT_TESTS_MODEL_H

#include "tests/support/fixtures.h"

/* For a regular file with this EXIF orientation, and options that suit it. */
reference_image model_decode(image_file file, uint32_t orientation, const odct_options *options);

#endif
