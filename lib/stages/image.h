/* Describing all the device's work on one image. */
#ifndef ODCT_STAGES_IMAGE_H
#define ODCT_STAGES_IMAGE_H

#include "jpeg/script.h"
#include "stages/layout.h"
#include "stages/recipe.h"

/* Where the coefficients come from. */
typedef enum odct_source {
    ODCT_SOURCE_SEQUENTIAL,  /* The device route, for a file with one scan. */
    ODCT_SOURCE_PROGRESSIVE, /* The device route. */
    ODCT_SOURCE_LIBJPEG,     /* The hybrid route. */
    ODCT_SOURCE_COUNT
} odct_source;

/* How an attempt on the device ended. */
typedef enum odct_outcome {
    ODCT_DONE,
    ODCT_UNSETTLED, /* These three as in odct_flags. */
    ODCT_IRREGULAR,
    ODCT_OUT_OF_RANGE,
    ODCT_DAMAGED,    /* libjpeg-turbo warned or failed. */
    ODCT_INCOMPLETE, /* It would smooth the image, or a component has no scan. */
    ODCT_NO_HOST_MEMORY,
    ODCT_DEVICE_FAILED
} odct_outcome;

typedef struct odct_image {
    odct_bytes file;
    odct_frame frame;
    odct_recipe recipe;
    odct_script script; /* Unless the source is libjpeg-turbo. */
    odct_source source;
    bool fuse;
    uint32_t piece_bytes, lead_bytes;
    uint32_t walk_group;     /* The size of the groups that walk. */
    uint32_t lookup_entries; /* In a table, on this device. */
} odct_image;

/* Where the pixels go. */
typedef struct odct_target {
    uint64_t origin;
    size_t pitch;
    bool external; /* In the application's buffer instead of the arena. */
} odct_target;

/* Measures the image or, with staging memory, does the host's part of decoding it and writes its
 * descriptors and tiles. Measuring cannot fail. After a failure, the tiles must not run. */
odct_outcome odct_describe_image(odct_layout *layout, const odct_image *image, odct_offset flags,
                                 odct_target target);

/* What the kernels made of the image. */
odct_outcome odct_outcome_of(odct_flags flags);

#endif
