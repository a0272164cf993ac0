/* Reads the PNG and PNM files that `encode` and `thumbnail` take, as grey or RGB of eight bits. */
#ifndef CLI_DRIVER_READ_PIXELS_H
#define CLI_DRIVER_READ_PIXELS_H

#include "tools/read.h"

/* How an image with transparency is made opaque. */
typedef struct backdrop {
    const uint8_t *color; /* The red, green and blue behind it. */
    /* Grey that becomes RGB first has its samples looked up in `levels`. */
    bool has_levels;
    uint8_t levels[256];
} backdrop;

/* Fills in the format, the sides and the size. If `data` is not NULL, it has room for that size and
 * receives the pixels. Returns false with a message. */
typedef bool pixels_reader(const cli_file *file, const backdrop *behind, odct_pixels *pixels,
                           uint8_t *data, odct_error *error);
pixels_reader read_png, read_pnm;

/* The reader for this file's signature, or NULL. */
pixels_reader *reader_of(const cli_file *file);

#endif
