/* JPEG files that no picture gives: with chosen coefficients, or with edited segments. */
#ifndef ODCT_TESTS_CRAFT_H
#define ODCT_TESTS_CRAFT_H

#include "tools/diagnostics/generate.h"

enum {
    MARKER_SOF0 = 0xC0,
    MARKER_SOF3 = 0xC3,
    MARKER_DHT = 0xC4,
    MARKER_RST0 = 0xD0,
    MARKER_SOI = 0xD8,
    MARKER_EOI = 0xD9,
    MARKER_SOS = 0xDA,
    MARKER_DQT = 0xDB,
    MARKER_DRI = 0xDD,
    MARKER_APP0 = 0xE0,
    MARKER_COM = 0xFE
};

/* One component as libjpeg-turbo reads it. Blocks and their terms go row by row. */
typedef struct component_blocks {
    uint32_t wide, high;
    uint16_t quantizer[64];
    int16_t *terms; /* From malloc(). */
} component_blocks;

component_blocks read_blocks(image_file file, uint32_t component);

/* The Huffman-coded file of `spec`, with each block replaced by what `draw` puts in a zeroed one.
 * A progressive file gets libjpeg's scan script. */
image_file craft_jpeg(const image_spec *spec, void (*draw)(rng *random, int16_t block[64]));

/* A grey lossless file of `spec` with differences of every size, or if it is flat with one alone.
 */
image_file craft_lossless(const image_spec *spec);

/* The offset of the FF of marker `code`, passing over `skip` earlier ones. It looks inside segments
 * too, which does no harm in generated files. */
size_t find_marker(image_file file, uint8_t code, unsigned skip);

void insert_bytes(image_file *file, size_t offset, const void *bytes, size_t size);

/* Puts a segment straight after SOI. */
void insert_segment(image_file *file, uint8_t code, const void *body, size_t size);

#endif
