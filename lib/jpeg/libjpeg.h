/* Running libjpeg-turbo so that its errors and warnings become statuses. For lib/jpeg/ only. */
#ifndef ODCT_JPEG_LIBJPEG_H
#define ODCT_JPEG_LIBJPEG_H

#include "jpeg/frame.h"

#include <stdio.h>

#include <jpeglib.h>

typedef enum odct_on_warning { ODCT_CARRY_ON, ODCT_STOP } odct_on_warning;

/* Reads the header of `file` and calls `work`, which an error leaves by longjmp(). The message is
 * the error or else the first warning. ODCT_STOP makes a warning an error.
 *
 * Each file gets a new decompressor, because a used one would keep the last file's tables. */
odct_status odct_libjpeg_run(odct_bytes file, const odct_parsed_container *container,
                             odct_on_warning on_warning,
                             void (*work)(j_decompress_ptr decompressor, void *argument),
                             void *argument, odct_error *error);

/* Sets the scale in eighths, the exact IDCT, and the kind of upsampling. */
void odct_libjpeg_configure(j_decompress_ptr decompressor, uint32_t scale, bool smooth);

/* jpeg_read_scanlines() and jpeg_crop_scanline(), for the file's precision. */
JDIMENSION odct_libjpeg_read_rows(j_decompress_ptr decompressor, JSAMPARRAY rows, JDIMENSION count);
void odct_libjpeg_crop(j_decompress_ptr decompressor, JDIMENSION *left, JDIMENSION *width);

/* The bytes of `file` that it has read. */
size_t odct_libjpeg_consumed(j_decompress_ptr decompressor, odct_bytes file);

/* Its name for the colour space of a file's components. */
J_COLOR_SPACE odct_libjpeg_stored_space(odct_colorspace stated, int components);

/* Its name for the pixels of an interleaved format. Any other counts as RGB. */
J_COLOR_SPACE odct_libjpeg_space(odct_format format);

#endif
