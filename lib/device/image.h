/* An image as the device executor takes it. */
#ifndef ODCT_DEVICE_IMAGE_H
#define ODCT_DEVICE_IMAGE_H

#include "arena/layout.h"
#include "jpeg/script.h"
#include "plan/output.h"
#include "plan/picture.h"

/* Where the coefficients come from. */
typedef enum odct_block_source {
    ODCT_FROM_SEQUENTIAL,  /* The device route, for a sequential or lossless file. */
    ODCT_FROM_PROGRESSIVE, /* The device route. */
    ODCT_FROM_LIBJPEG,     /* The hybrid route. */
    ODCT_FROM_CALLER,      /* The source is a picture of blocks. */
    ODCT_FROM_PIXELS,      /* There are none: the source is a picture of pixels. */
    ODCT_BLOCK_SOURCES
} odct_block_source;

/* How an attempt on the device ended. */
typedef enum odct_outcome {
    ODCT_DONE,
    ODCT_UNSETTLED, /* These three as in odct_flags. */
    ODCT_IRREGULAR,
    ODCT_OUT_OF_RANGE,
    ODCT_DAMAGED,    /* libjpeg-turbo warned or failed. */
    ODCT_INCOMPLETE, /* It would smooth the image, or a component has no scan. */
    ODCT_TOO_LARGE,  /* For the working set. */
    ODCT_OVERFLOWED, /* An encoded file needs more than the usual room. */
    ODCT_NO_DOUBLES, /* A step needs double precision, which the device lacks. */
    ODCT_NO_HOST_MEMORY,
    ODCT_DEVICE_FAILED,
    ODCT_WITHDRAWN /* Before it was started. */
} odct_outcome;

/* The executor only reads all of this, but for `consumed`. */
typedef struct odct_image {
    odct_block_source block_source;
    const odct_header *header;
    const odct_picture *picture; /* Or NULL for a file. */
    const odct_script *script;   /* For the device route. */
    const void *pinned;          /* Names the allocation that holds the file, if that is pinned. */
    const odct_output *outputs;
    size_t *consumed; /* With a header, and ODCT_DONE: is given the bytes through EOI. */
    bool fuse;        /* The IDCT with the Huffman decoding, where that applies. */
    bool ample;       /* Its encoded files get the most room that any could need. */
} odct_image;

/* How a sequential scan is to be walked and a file encoded, on this device and in this batch. */
typedef struct odct_launch_sizes {
    uint32_t piece_bytes, lead_bytes;
    uint32_t group;      /* Work-items. */
    uint32_t deep_group; /* The same in the deep program, or 0 if the image does not need that. */
    uint32_t lookup_entries;              /* In a table. */
    uint32_t forward_group, coding_group; /* Work-items, at least. */
    bool ample;                           /* As in odct_image. */
} odct_launch_sizes;

#endif
