/* Writing PNG files through libpng: what comes before the pixels for all routes, and the pixels for
 * the host. */
#ifndef ODCT_PNG_WRITE_H
#define ODCT_PNG_WRITE_H

#include "octodct.h"

#include <stdbool.h>

/* The default level, and the highest that the kernels write. */
enum { ODCT_FAST_PNG_LEVEL = 1 };

enum { ODCT_PNG_TAIL_SIZE = 12 }; /* The IEND chunk. */

/* A PNG file without its pixels. */
typedef struct odct_png {
    uint32_t width, height, channels;
    uint32_t bits, precision; /* A sample has 8 or 16 bits, of which the low `precision` count. */
    uint32_t pixel_size;
    bool swaps_red_blue; /* The pixels come as BGR or BGRA. */
    int level;           /* zlib's, from 0 to 9. */
    size_t head_size;
    uint8_t head[]; /* The signature, and the chunks before the first IDAT. */
} odct_png;

/* Checks that PNG can hold pixels of this shape. The caller frees the result with free(). */
odct_status odct_png_create(const odct_encoding *encoding, const odct_shape *shape,
                            uint32_t precision, odct_png **result, odct_error *error);

/* Fills in the head and the tail of a file that has its IDAT chunks between them. */
void odct_png_complete(const odct_png *png, uint8_t *file, size_t size);

typedef struct odct_png_writer odct_png_writer;

/* Returns NULL without memory. After that, a failure makes the calls do nothing until
 * odct_png_writer_finish(). `png` must outlive the writer. */
odct_png_writer *odct_png_writer_create(const odct_png *png);

/* Takes the next row, which is interleaved. */
void odct_png_writer_take(odct_png_writer *self, const uint8_t *row);

/* After the last row, gives the file in memory from malloc(). */
odct_status odct_png_writer_finish(odct_png_writer *self, uint8_t **bytes, size_t *size,
                                   odct_error *error);

/* Accepts NULL. */
void odct_png_writer_destroy(odct_png_writer *self);

#endif
