/* libjpeg-turbo's compressor, which makes a file in memory of rows or of blocks. */
#ifndef ODCT_JPEG_ENCODE_H
#define ODCT_JPEG_ENCODE_H

#include "jpeg/settings.h"

typedef struct odct_compressor odct_compressor;

/* For pixels of this format, which arrive interleaved even if it is planar. Returns NULL without
 * memory. After that, a failure makes the calls do nothing until odct_compressor_finish(). */
odct_compressor *odct_compressor_create(const odct_settings *settings, const odct_frame *frame,
                                        odct_format format);

/* Takes the next `count` rows, which are `pitch` bytes apart. */
void odct_compressor_take(odct_compressor *self, const uint8_t *rows, size_t pitch, uint32_t count);

/* After the last row, gives the file in memory from malloc(). */
odct_status odct_compressor_finish(odct_compressor *self, uint8_t **bytes, size_t *size,
                                   odct_error *error);

/* Accepts NULL. */
void odct_compressor_destroy(odct_compressor *self);

/* The blocks of one component in host memory. */
typedef struct odct_block_rows {
    const int16_t *first;
    size_t stride; /* Blocks from one row to the next. */
} odct_block_rows;

/* Gives the file of a frame's blocks, in memory from malloc(). */
odct_status odct_compress_blocks(const odct_settings *settings, const odct_frame *frame,
                                 const odct_block_rows *components, uint8_t **bytes, size_t *size,
                                 odct_error *error);

#endif
