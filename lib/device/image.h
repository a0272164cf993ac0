/* An image as the device executor takes it. */
#ifndef ODCT_DEVICE_IMAGE_H
#define ODCT_DEVICE_IMAGE_H

#include "arena/layout.h"
#include "jpeg/script.h"
#include "plan/output.h"
#include "plan/picture.h"

/* The block source: where an image's coefficients come from. */
typedef enum odct_block_source {
    ODCT_FROM_SEQUENTIAL,  /* The device route, for a sequential or lossless file. */
    ODCT_FROM_PROGRESSIVE, /* The device route, for a progressive file. */
    ODCT_FROM_LIBJPEG,     /* The hybrid route. */
    ODCT_FROM_CALLER,      /* The source is a picture of blocks. */
    ODCT_FROM_PIXELS,      /* There are no blocks: the source is a picture of pixels. */
    ODCT_BLOCK_SOURCES
} odct_block_source;

/* How an attempt on the device ended. */
typedef enum odct_outcome {
    ODCT_DONE,
    ODCT_UNSETTLED, /* This and the next two stand for the flags in odct_flags. */
    ODCT_IRREGULAR,
    ODCT_OUT_OF_RANGE,
    ODCT_DAMAGED,    /* libjpeg-turbo warned or failed. */
    ODCT_INCOMPLETE, /* libjpeg-turbo would smooth the image, or a component has no scan. */
    ODCT_TOO_LARGE,  /* The image does not fit in the working set. */
    ODCT_OVERFLOWED, /* An encoded file needs more than the usual room. */
    ODCT_NO_DOUBLES, /* A step needs double precision, which the device lacks. */
    ODCT_NO_HOST_MEMORY,
    ODCT_DEVICE_FAILED,
    ODCT_WITHDRAWN /* The image was withdrawn before it started. */
} odct_outcome;

/* The executor only reads all of this, but for `consumed`. */
typedef struct odct_image {
    odct_block_source block_source;
    const odct_header *header;
    const odct_picture *picture; /* The caller's pixels or blocks, or NULL for a file. */
    const odct_script *script;   /* The file's scans, which only the device route needs. */
    const void *pinned;          /* Names the allocation that holds the file, if that is pinned. */
    const odct_output *outputs;
    size_t *consumed; /* For a file that ends with ODCT_DONE, receives its size through EOI. */
    bool fuse;  /* Run the IDCT in the kernel that decodes the Huffman codes, where that applies. */
    bool ample; /* Its encoded files get the most room that any could need. */
} odct_image;

/* The launch sizes: how an image's work is divided among work-items, on this device and in this
 * batch. */
typedef struct odct_launch_sizes {
    uint32_t piece_bytes, lead_bytes;
    uint32_t group; /* Work-items in a group that walks a scan. */
    /* Work-items in such a group of the deep program, or 0 if the image does not need that. */
    uint32_t deep_group;
    uint32_t lookup_entries; /* Entries in a Huffman lookup table. */
    /* The fewest work-items in a group of the forward DCT, and of the Huffman coding. */
    uint32_t forward_group, coding_group;
    bool ample; /* The encoded files get the most room that any could need. */
} odct_launch_sizes;

#endif
