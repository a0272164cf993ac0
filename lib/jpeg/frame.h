/* A JPEG file in memory, and what its frame header says. */
#ifndef ODCT_JPEG_FRAME_H
#define ODCT_JPEG_FRAME_H

#include "octodct.h"

#include <stdbool.h>

enum { ODCT_MAX_COMPONENTS = 4 };

typedef struct odct_bytes {
    const uint8_t *data;
    size_t size;
} odct_bytes;

typedef struct odct_rect {
    uint32_t left, top, width, height;
} odct_rect;

/* What a container knows about a file. Where a pointer to them is NULL, it stands alone. */
typedef struct odct_facts odct_facts;

typedef struct odct_component {
    uint32_t id;
    uint32_t h, v;                     /* Sampling factors. */
    uint32_t quantizer_slot;           /* Not checked: may be above 3. */
    uint32_t blocks_wide, blocks_high; /* Without the blocks that only fill up an MCU. */
} odct_component;

typedef struct odct_frame {
    uint32_t width, height;
    uint32_t precision; /* Bits a sample. */
    uint32_t max_h, max_v;
    uint32_t mcus_wide, mcus_high; /* Of an interleaved scan. */
    uint32_t components;
    odct_component component[ODCT_MAX_COMPONENTS];
    odct_colorspace colorspace;
    odct_process process;
    bool arithmetic, multi_scan;
    bool plain_cmyk; /* As in odct_container. */
    uint32_t restart_interval;
    uint32_t density_unit, x_density, y_density;
} odct_frame;

/* Derives the counts of MCUs and blocks from the size and the sampling factors. */
void odct_frame_measure(odct_frame *frame);

/* Has libjpeg-turbo read the header. With ODCT_OK and ODCT_WARNING, all but `process` is filled. */
odct_status odct_frame_ask_libjpeg(odct_bytes file, const odct_facts *facts, bool strict,
                                   odct_frame *frame, odct_error *error);

#endif
