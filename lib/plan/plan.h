/* A plan: how one output is made of an image. It is a plain value, made without a device or any
 * pixels, and both executors run it. */
#ifndef ODCT_PLAN_PLAN_H
#define ODCT_PLAN_PLAN_H

#include "jpeg/header.h"
#include "jpeg/settings.h"
#include "plan/blocks.h"
#include "plan/picture.h"
#include "plan/planes.h"
#include "png/write.h"
#include "steps/operation.h"
#include "steps/surface.h"

/* What comes before a plan's operations. */
typedef enum odct_start {
    ODCT_START_BLOCKS, /* The blocks are given out, as `blocks` says. There are no operations. */
    ODCT_START_PLANES, /* The planes are given out, as video.h says. There are no operations. */
    ODCT_START_COLOR,  /* A region of the planes is upsampled, and converted to pixels. */
    ODCT_START_PIXELS  /* A region of the caller's pixels is taken as it is. */
} odct_start;

/* Few plans have more operations. */
enum { ODCT_USUAL_OPERATIONS = 5 };

typedef struct odct_plan {
    odct_start start;
    odct_planes planes;  /* What the IDCT makes. */
    odct_rect region;    /* The part of the scaled image that the output depends on. */
    odct_form form;      /* The form of the pixels in `region`. */
    odct_format format;  /* The format of the pixels in `region`. */
    uint32_t conversion; /* For ODCT_START_COLOR: ODCT_YCC_TO_RGB and so on. */
    struct {
        uint32_t first;            /* The component that the first plane starts with. */
        uint32_t x_ratio, y_ratio; /* Samples of chroma that are averaged into one. */
    } video;                       /* For ODCT_START_PLANES. */

    odct_block_plan *blocks; /* For ODCT_START_BLOCKS. It is from malloc(). */

    odct_icc *icc;       /* The profile that it converts from, or NULL. */
    const char *warning; /* Why it ignores the profile, as a static sentence, or NULL. */

    const odct_settings *settings; /* How the output is encoded, or NULL. They outlive the plan. */
    odct_png *png;    /* If the file is a PNG file, all that is known of it. From malloc(). */
    odct_shape shape; /* The shape of the output, or of the pixels in its file. */
    odct_geometry geometry;
    uint32_t precision;   /* The significant bits of an output sample. */
    uint64_t peak_pixels; /* What `max_pixels` applies to. */
    bool stops_early;     /* Nothing below the region need be read. */

    uint32_t operation_count;
    odct_operation *many; /* The operations, from malloc(), if `usual` is too small. */
    odct_operation usual[ODCT_USUAL_OPERATIONS]; /* Those that are not in use are unset. */
} odct_plan;

/* The image that a plan is made for. It has a frame, or else a picture of pixels. */
typedef struct odct_subject {
    const odct_frame *frame;
    const odct_picture *picture;
    const odct_header *header; /* The header that `frame` belongs to, or NULL. */
    uint32_t orientation;      /* From 1 to 8. */
    /* If the output is a file: what that does not keep must be done to the pixels. */
    const odct_encoding *encoding;
    bool gives_residuals; /* The planes are to hold residuals in place of samples. */
    /* A combination of odct_rewrite, for tests that compare with the list as written. */
    unsigned skipped_rewrites;
} odct_subject;

static inline odct_subject odct_file_subject(const odct_header *header)
{
    return (odct_subject){
        .frame = &header->frame, .header = header, .orientation = header->exif.orientation};
}

static inline odct_subject odct_picture_subject(const odct_picture *picture)
{
    return (odct_subject){.picture = picture, .orientation = picture->orientation};
}

/* Checks the options against the image. After ODCT_OK the plan needs clearing, and after a failure
 * it is zero, as far as it is set. */
odct_status odct_plan_make(odct_subject subject, const odct_options *options, odct_plan *plan,
                           odct_error *error);

/* Frees its operations, its profile, `blocks` and `png`, and leaves all else. Accepts a plan that
 * is zero.
 */
void odct_plan_clear(odct_plan *plan);

/* Has the plan's pixels encoded. */
odct_status odct_plan_encode(odct_plan *plan, const odct_settings *settings, odct_error *error);

/* The frame of the file of a plan that encodes to JPEG. */
odct_frame odct_plan_frame(const odct_plan *plan);

/* Whether its pixels are encoded several times, to find the quality at which the file fits. */
static inline bool odct_plan_searches(const odct_plan *plan)
{
    return plan->settings && plan->settings->encoding.max_bytes;
}

static inline const odct_operation *odct_plan_operations(const odct_plan *plan)
{
    return plan->many ? plan->many : plan->usual;
}

/* The share of the file's rows that the host reads for it. */
static inline double odct_plan_share_read(const odct_plan *plan)
{
    const odct_rect region = plan->region;
    return plan->stops_early ? (double)(region.top + region.height) / plan->planes.height : 1;
}

#endif
