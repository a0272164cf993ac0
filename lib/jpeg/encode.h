/* libjpeg-turbo's compressor, which takes rows and makes a file in memory. */
#ifndef ODCT_JPEG_ENCODE_H
#define ODCT_JPEG_ENCODE_H

#include "jpeg/settings.h"

typedef struct odct_compressor odct_compressor;

/* For pixels of this shape, which arrive interleaved even if it is planar. Returns NULL without
 * memory. After that, a failure makes the calls do nothing until odct_compressor_finish(). */
odct_compressor *odct_compressor_create(const odct_settings *settings, const odct_shape *shape);

/* Takes the next `count` rows, which are `pitch` bytes apart. */
void odct_compressor_take(odct_compressor *self, const uint8_t *rows, size_t pitch, uint32_t count);

/* After the last row, gives the file in memory from malloc(). */
odct_status odct_compressor_finish(odct_compressor *self, uint8_t **bytes, size_t *size,
                                   odct_error *error);

/* Accepts NULL. */
void odct_compressor_destroy(odct_compressor *self);

#endif
