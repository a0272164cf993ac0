/* The encoder's oracle: the file that libjpeg-turbo's ordinary API writes, used as cjpeg and Pillow
 * use it. It shares nothing with the library. */
#ifndef ODCT_DIAGNOSTICS_REFERENCE_ENCODE_H
#define ODCT_DIAGNOSTICS_REFERENCE_ENCODE_H

#include "generate.h"
#include "reference.h"

/* The pixels are at `pixels->data`. The file's `data` is NULL if libjpeg-turbo refuses them. */
image_file reference_encode(const odct_pixels *pixels, const odct_encoding *encoding);

/* The same for a file's decoded image, whose orientation is carried over as with a `keep` of 0. */
image_file reference_encode_image(const reference_image *image, const odct_encoding *encoding);

/* Describes a decoded image as pixels to encode. */
odct_pixels reference_pixels(const reference_image *image);

/* Compares a result with the file, which it must have given. */
difference reference_compare_file(image_file expected, const odct_result *result);

/* reference_check() for a request with an encoding, whose source is a file in memory. */
difference reference_check_encoded(const odct_request *request, const odct_result *result);

#endif
