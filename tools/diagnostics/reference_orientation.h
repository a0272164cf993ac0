/* The oracle's own reading of a file's orientation. */
#ifndef ODCT_DIAGNOSTICS_REFERENCE_ORIENTATION_H
#define ODCT_DIAGNOSTICS_REFERENCE_ORIENTATION_H

#include <stdint.h>
#include <stdio.h>

#include <jpeglib.h>

/* 1 to 8, from the APP1 segments that libjpeg-turbo has saved: by EXIF, or without a tag there by
 * XMP. */
uint32_t reference_orientation(j_decompress_ptr decoder);

#endif
