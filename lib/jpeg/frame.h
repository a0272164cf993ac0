/* A JPEG file in memory, and what its frame header says. */
#ifndef ODCT_JPEG_FRAME_H
#define ODCT_JPEG_FRAME_H

#include "octodct.h"

#include <stdbool.h>

enum { ODCT_MAX_COMPONENTS = 4, ODCT_MAX_MCU_BLOCKS = 10 };

typedef struct odct_bytes {
    const uint8_t *data;
    size_t size;
} odct_bytes;

static inline odct_bytes odct_bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (odct_bytes){start, (size_t)(end - start)};
}

static inline odct_bytes odct_bytes_after(odct_bytes bytes, size_t count)
{
    return (odct_bytes){bytes.data + count, bytes.size - count};
}

/* A string literal with its closing zero. */
#define ODCT_BYTES_OF(text) ((odct_bytes){(const uint8_t *)(text), sizeof(text)})

typedef struct odct_rect {
    uint32_t left, top, width, height;
} odct_rect;

/* What a container, such as TIFF, knows about a file in it. It is NULL for a file that stands
 * alone. */
typedef struct odct_parsed_container odct_parsed_container;

typedef struct odct_component {
    uint32_t id;
    uint32_t h, v;                     /* Sampling factors. */
    uint32_t quantizer_slot;           /* Not checked: may be above 3. */
    uint32_t blocks_wide, blocks_high; /* Without the blocks that only fill up an MCU. */
} odct_component;

typedef struct odct_frame {
    uint32_t width, height;
    uint32_t precision; /* Bits a sample. */
    uint32_t predictor; /* The predictor of a lossless file's first scan. */
    uint32_t max_h, max_v;
    uint32_t mcus_wide, mcus_high; /* The MCUs of an interleaved scan. */
    uint32_t components;
    odct_component component[ODCT_MAX_COMPONENTS];
    odct_colorspace colorspace;
    odct_process process;
    bool arithmetic, multi_scan;
    bool plain_cmyk; /* In CMYK, 0 is no ink, as odct_container can state. */
    uint32_t restart_interval;
    uint32_t density_unit, x_density, y_density;
    const uint16_t *quantizers; /* If it is being written: 64 factors for each slot, row by row. */
} odct_frame;

static inline bool odct_is_lossless(const odct_frame *frame)
{
    return frame->process == ODCT_PROCESS_LOSSLESS;
}

/* Whether it is the usual kind, and neither 12-bit nor lossless. */
static inline bool odct_is_8_bit_dct(const odct_frame *frame)
{
    return frame->precision == 8 && !odct_is_lossless(frame);
}

/* Only a container can say so. */
static inline bool odct_has_alpha(const odct_frame *frame)
{
    return frame->colorspace == ODCT_COLORSPACE_RGB && frame->components == 4;
}

static inline bool odct_has_luma(const odct_frame *frame)
{
    return frame->colorspace == ODCT_COLORSPACE_GRAY || frame->colorspace == ODCT_COLORSPACE_YCBCR;
}

/* The bytes of a decoded sample. Those of 2 bytes are called deep. */
static inline uint32_t odct_sample_size(uint32_t precision)
{
    return precision > 8 ? 2 : 1;
}

/* The factors of a component, in a frame that is being written. */
static inline const uint16_t *odct_frame_factors(const odct_frame *frame, uint32_t component)
{
    return frame->quantizers + 64 * (size_t)frame->component[component].quantizer_slot;
}

/* Derives the counts of MCUs and blocks from the size and the sampling factors. A lossless frame's
 * blocks are single samples. */
void odct_frame_measure(odct_frame *frame);

/* Of all its components together. */
uint64_t odct_frame_blocks(const odct_frame *frame);

/* The blocks in an MCU of a scan of all its components. A lone component has one. */
uint32_t odct_frame_mcu_blocks(const odct_frame *frame);

/* The bytes that all its blocks take. libjpeg-turbo holds them at once to read several scans, and
 * to write with optimised tables. */
uint64_t odct_frame_block_bytes(const odct_frame *frame);

/* Whether the linked libjpeg-turbo can decode this kind of file. If not, only the kernels can. */
bool odct_libjpeg_knows(const odct_frame *frame);

/* The failure of a file that it does not know. `why` is what keeps it from the kernels. */
odct_status odct_libjpeg_is_too_old(const odct_frame *frame, const char *why, odct_error *error);

/* Has libjpeg-turbo read the header. With ODCT_OK and ODCT_WARNING, all but `process` and
 * `predictor` is filled. */
odct_status odct_frame_ask_libjpeg(odct_bytes file, const odct_parsed_container *container,
                                   bool strict, odct_frame *frame, odct_error *error);

#endif
