/* libpng, set up to write into memory and to print nothing. */
#ifndef ODCT_PNG_LIBPNG_H
#define ODCT_PNG_LIBPNG_H

#include "png/write.h"
#include "util/buffer.h"

#include <png.h>

/* It starts as zero, and must not move while it is open. */
typedef struct odct_libpng {
    png_structp png;
    png_infop info;
    odct_buffer file;
    uint8_t *scratch;   /* From malloc(). It lies here so that a jump does not lose it. */
    odct_status status; /* The first failure, even one that libpng has passed over. */
    char message[200];
} odct_libpng;

/* It needs closing in any case. Unless `status` is a failure, the caller goes on with setjmp(). */
void odct_libpng_open(odct_libpng *self);

/* Gives `info` the IHDR chunk. */
void odct_libpng_describe(odct_libpng *self, const odct_png *png);

/* Returns `status`, with its message. */
odct_status odct_libpng_report(const odct_libpng *self, odct_error *error);

void odct_libpng_close(odct_libpng *self);

#endif
