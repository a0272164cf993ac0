/* Makes JPEG files of any kind from a seed. libjpeg-turbo encodes the usual ones. The *deep* ones,
 * which are 12-bit or lossless, are the same bytes whichever version of it is there. */
#ifndef ODCT_DIAGNOSTICS_GENERATE_H
#define ODCT_DIAGNOSTICS_GENERATE_H

#include "octodct.h"
#include "rng.h"

typedef enum image_content {
    CONTENT_PHOTO,
    CONTENT_NOISE,
    CONTENT_FLAT,      /* One colour. */
    CONTENT_SCREENSHOT /* Flat panels and lines of glyphs. */
} image_content;

typedef enum image_coding {
    CODING_BASELINE,           /* Sequential Huffman coding in one scan. */
    CODING_MULTI_SCAN,         /* Likewise in several, if there are several components. */
    CODING_PROGRESSIVE,        /* libjpeg's scan script. */
    CODING_PROGRESSIVE_RANDOM, /* A complete, legal script drawn from the seed. */
    CODING_ARITHMETIC,
    CODING_ARITHMETIC_PROGRESSIVE
} image_coding;

/* A progressive file always has optimised tables. In a deep file, the standard or omitted ones are
 * stood in for by tables with every symbol. */
typedef enum image_tables {
    TABLES_STANDARD,
    TABLES_OPTIMISED,
    TABLES_SHARED,        /* One optimised pair for all components. */
    TABLES_PER_COMPONENT, /* An optimised pair for each. */
    TABLES_OMITTED        /* The standard ones, left out of the file as in Motion JPEG. */
} image_tables;

typedef struct image_spec {
    uint64_t seed; /* The seed of the picture and of the scan script. */
    uint32_t width, height;
    odct_colorspace colorspace;
    /* Each factor must divide the largest, and a scan holds at most 10 blocks per MCU. 0: 1. */
    uint8_t h_sampling[4], v_sampling[4];
    uint32_t quality;    /* 1 to 100. */
    int wide_quantizers; /* Store 16-bit tables, with factors above 255. */
    image_tables tables;
    uint32_t restart_interval; /* In MCUs, or in a lossless file in rows of them. 0: none. */
    image_coding coding;
    image_content content;
    uint32_t orientation; /* For an EXIF block, whose byte order follows the seed. 0: no block. */
    uint32_t precision;   /* 12, or in a lossless file 2 to 16. 0: 8. */
    /* 1 to 7 make the file lossless; each further scan takes the next predictor. Any coding but
     * CODING_BASELINE then means several scans. */
    uint32_t predictor;
    uint32_t point_transform; /* For a lossless file. It must be below the precision. */
} image_spec;

typedef struct image_file {
    uint8_t *data; /* From malloc(). */
    size_t size;
} image_file;

/* A baseline 4:2:0 photo at quality 90 with the standard tables: a spec to start from. */
image_spec photo_spec(uint64_t seed, uint32_t width, uint32_t height);

/* Draws every field, with sides from 1 to `max_side`. The spec stays valid if a field other than
 * the colour space or the sampling is then overwritten. */
image_spec random_spec(uint64_t seed, uint32_t max_side);

/* Likewise for a 12-bit file with Huffman coding. */
image_spec random_12_bit_spec(uint64_t seed, uint32_t max_side);

/* Likewise for a lossless file: grey, RGB or CMYK, since libjpeg-turbo converts no other. */
image_spec random_lossless_spec(uint64_t seed, uint32_t max_side);

uint32_t spec_precision(const image_spec *spec);

/* Draws valid options for a file of this spec. */
odct_options random_options(uint64_t seed, const image_spec *spec);

/* `data` is NULL if the encoder refuses the spec or memory runs out. */
image_file generate_jpeg(const image_spec *spec);

/* The spec in one line, for a report of a failure. */
typedef struct spec_text {
    char text[256];
} spec_text;

spec_text describe_spec(const image_spec *spec);

#endif
