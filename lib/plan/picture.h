/* A picture: the caller's pixels or blocks as a source, in place of a file. */
#ifndef ODCT_PLAN_PICTURE_H
#define ODCT_PLAN_PICTURE_H

#include "jpeg/frame.h"
#include "steps/surface.h"

typedef struct odct_picture {
    odct_shape shape;
    const uint8_t *bytes;   /* The source, if it is in host memory. */
    struct _cl_mem *buffer; /* NOLINT: OpenCL's name. The source, if it is a cl_mem. */
    size_t offset;          /* Where in `buffer` the picture starts. */
    size_t pitch;           /* Never 0. */
    uint32_t orientation;   /* From 1 to 8. */
    odct_bytes icc;         /* Empty if there is none. */

    /* If it is the blocks of a frame: the 64 factors of each component, row by row. Else NULL. */
    const uint16_t *quantizers;
    bool is_for_idct;     /* The blocks are those of odct_idct(), which no file need hold. */
    bool gives_residuals; /* The IDCT is to give residuals in place of samples. */
} odct_picture;

/* The shape of a frame's blocks in memory, where each is a row of 64 terms. They are ordered by
 * component and then row by row, and none only fills up an MCU. */
odct_shape odct_blocks_shape(const odct_frame *frame);

/* Checks all but the size of a buffer. */
odct_status odct_picture_make(const odct_pixels *pixels, odct_picture *picture, odct_error *error);

/* Likewise for blocks. The picture points to their quantisers. */
odct_status odct_picture_make_blocks(const odct_coefficients *blocks, odct_picture *picture,
                                     odct_frame *frame, odct_error *error);

/* Fails unless the picture ends within this many bytes of its memory or buffer. */
odct_status odct_picture_check_room(const odct_picture *picture, size_t size, odct_error *error);

/* What it has of a header, in the API's terms. The shape is left zero. */
odct_info odct_picture_info(const odct_picture *picture);

/* Checks the options that are no steps, and gives the output's format. */
odct_status odct_picture_choose_format(const odct_picture *picture, const odct_options *options,
                                       odct_format *format, odct_error *error);

/* A region of the picture, if the whole of it starts at `origin`. */
odct_surface odct_picture_surface(const odct_picture *picture, uint64_t origin, odct_rect region);

#endif
