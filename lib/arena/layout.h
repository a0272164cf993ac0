/* Reserving places in an arena. It touches no memory: what is to be written there is noted as
 * orders, which are filled later. */
#ifndef ODCT_ARENA_LAYOUT_H
#define ODCT_ARENA_LAYOUT_H

#include "kernels/coding.h"
#include "kernels/lossless.h"
#include "kernels/pixels.h"
#include "kernels/planes.h"
#include "kernels/png.h"
#include "kernels/scans.h"
#include "kernels/srgb.h"
#include "kernels/steps.h"

#include <stdbool.h>
#include <stddef.h>

/* A stage is one kernel. Up to the step stages, they are launched in this order. */
typedef enum odct_stage {
    ODCT_STAGE_LOOKUP,
    ODCT_STAGE_COUNT_BYTES,
    ODCT_STAGE_UNSTUFF,
    ODCT_STAGE_CUT,
    ODCT_STAGE_SYNCHRONIZE,
    ODCT_STAGE_MEND,
    ODCT_STAGE_SETTLE,
    ODCT_STAGE_LOCATE,
    ODCT_STAGE_PREDICT,
    ODCT_STAGE_FIRST_PASSES,
    ODCT_STAGE_TRACE,
    ODCT_STAGE_LOSSLESS_SYNCHRONIZE,
    ODCT_STAGE_LOSSLESS_MEND,
    ODCT_STAGE_LOSSLESS_SETTLE,
    ODCT_STAGE_EXPAND_FUSED, /* From here to DEFLATE, they use scratch memory. */
    ODCT_STAGE_EXPAND_SEQUENTIAL,
    ODCT_STAGE_EXPAND_PROGRESSIVE,
    ODCT_STAGE_IMPORT,
    ODCT_STAGE_ROWS,
    ODCT_STAGE_COLUMNS,
    ODCT_STAGE_DEEP_ROWS,
    ODCT_STAGE_DEEP_COLUMNS,
    ODCT_STAGE_DIFFERENCES,
    ODCT_STAGE_FIRST_COLUMN,
    ODCT_STAGE_SUM_ROWS,
    ODCT_STAGE_SUM_COLUMNS,
    ODCT_STAGE_WAVEFRONT,
    ODCT_STAGE_COLOR, /* From here to PAETH, they may use the application's buffer. */
    ODCT_STAGE_COLOR_YCC,
    ODCT_STAGE_DEEP_COLOR,
    ODCT_STAGE_EXPORT,
    ODCT_STAGE_FORWARD, /* From here to IDAT_PACK, they make files. */
    ODCT_STAGE_TOKENIZE,
    ODCT_STAGE_PAETH,
    ODCT_STAGE_DEFLATE,
    /* A file with `max_bytes` has these in place of FORWARD and of TALLY to CODE. They are gone
     * through for each trial, and once more without the last. */
    ODCT_STAGE_TRY_FORWARD,
    ODCT_STAGE_TRY_TALLY,
    ODCT_STAGE_TRY_FIND_RUNS,
    ODCT_STAGE_TRY_OPTIMIZE,
    ODCT_STAGE_TRY_CODE,
    ODCT_STAGE_CHOOSE_QUALITY,
    ODCT_STAGE_TALLY,
    ODCT_STAGE_FIND_RUNS,
    ODCT_STAGE_OPTIMIZE,
    ODCT_STAGE_CODE,
    ODCT_STAGE_PLACE,
    ODCT_STAGE_PACK,
    ODCT_STAGE_IDAT_PLACE,
    ODCT_STAGE_IDAT_PACK,
    /* The step stages run a plan's operations, between the colour stages and FORWARD. They are gone
     * through in this order as often as the images need, so the usual order takes fewest launches.
     */
    ODCT_STAGE_REDUCE,
    ODCT_STAGE_RESAMPLE,
    ODCT_STAGE_OPENCV,
    ODCT_STAGE_GATHER,
    ODCT_STAGE_SRGB,
    ODCT_STAGE_TRANSPOSE,
    ODCT_STAGE_AFFINE,
    ODCT_STAGE_SHARPEN,
    ODCT_STAGE_HISTOGRAM,
    ODCT_STAGE_HISTOGRAM_TABLE,
    ODCT_STAGE_POINTWISE,
    ODCT_STAGE_BLUR,
    ODCT_STAGE_BOX_FILTER,
    ODCT_STAGE_COPY,
    ODCT_STAGE_COUNT
} odct_stage;

#define ODCT_FIRST_STEP_STAGE ODCT_STAGE_REDUCE

/* Each stage has a list of tiles, but the step stages all share that of their first. */
enum {
    ODCT_TILE_LISTS = ODCT_FIRST_STEP_STAGE + 1,
    ODCT_STEP_STAGES = ODCT_STAGE_COUNT - ODCT_FIRST_STEP_STAGE
};

/* One descriptor's tiles for a step stage. All that have the same `launch` run together. */
typedef struct odct_step_list {
    uint32_t launch; /* The number of the launch, counting the step stages round after round. */
    uint32_t size;   /* The size of the list in bytes. */
    odct_offset at;
} odct_step_list;

static inline odct_stage odct_stage_of_launch(uint32_t launch)
{
    return (odct_stage)(ODCT_FIRST_STEP_STAGE + launch % ODCT_STEP_STAGES);
}

/* The parts of an arena, in their order. */
typedef enum odct_part {
    ODCT_PART_UPLOAD,  /* What the host fills in. */
    ODCT_PART_CODES,   /* Likewise the Huffman codes, which images may share. */
    ODCT_PART_INPUT,   /* The sources' bytes. */
    ODCT_PART_WORK,    /* For kernels only. */
    ODCT_PART_LOOKUPS, /* The tables that the kernels build of the codes. */
    ODCT_PART_OUTPUT,  /* What the host fetches. */
    ODCT_PART_FILES,   /* Room for encoded files, which are packed at its start. */
    ODCT_PART_SCRATCH, /* For kernels only, and other images use it before and after. */
    ODCT_PART_COUNT
} odct_part;

/* Every reservation starts at a multiple of this, a line of the processor's cache. */
enum { ODCT_ALIGNMENT = 64 };

/* The next free byte in each part and in each stage's list of tiles. Starting from zero, that
 * measures what is reserved. */
typedef struct odct_layout {
    uint64_t part[ODCT_PART_COUNT];
    uint64_t weights; /* The bytes of weights, for a lane that has none of them yet. */
    odct_offset tiles[ODCT_TILE_LISTS]; /* A list that no arena could hold stops at the limit. */
    uint32_t trace_steps;               /* Launches of ODCT_STAGE_TRACE that are needed. */
    uint32_t tables;                    /* The most lookup tables that a walk uses. */
} odct_layout;

/* What filling an image's orders draws on. It may serve the images of a chunk one after another. */
typedef struct odct_filling {
    uint8_t *staging; /* The host's copy of the start of the arena. */
    const struct odct_image *image;
    const struct odct_weights *weights;
    uint16_t quantizers[4][64];  /* The factors of each component, as odct_plane has them. */
    const uint8_t *read_from[4]; /* The tables of a file that they have been read from, or NULL. */
} odct_filling;

enum { ODCT_MAX_TILINGS = 8 };

/* A descriptor, and the places for it and its tiles. */
typedef struct odct_order {
    union {
        odct_lookup lookups[ODCT_MAX_TABLES + ODCT_MAX_TABLES / 2];
        struct {
            union {
                odct_stream stream; /* The next three start with this. */
                odct_sequential sequential;
                odct_lossless lossless;
                odct_progressive progressive;
            };
            /* The odct_membership of each component that the scan holds. */
            odct_offset memberships[4];
        };
        odct_plane plane;
        odct_prediction prediction;
        odct_coloring coloring;
        odct_reduction reduction;
        odct_resampling resampling;
        odct_srgb_conversion srgb;
        odct_transposition transposition;
        odct_copying copying;
        odct_raster_pass pass; /* The next six start with this. */
        odct_mapping mapping;
        odct_sharpening sharpening;
        odct_blurring blurring;
        odct_gathering gathering;
        odct_warping warping;
        odct_opencv_resizing opencv_resizing;
        odct_exporting exporting;
        odct_forward forward;
        odct_tokenizing tokenizing;
        odct_search search;
        odct_assembly assembly;
        odct_coding coding;
        odct_png_file png_file;
    };
    odct_offset at;
    uint32_t size;
    uint32_t tiling_count;
    struct odct_tiling {
        odct_offset list;
        uint32_t count;
    } tilings[ODCT_MAX_TILINGS];
    /* If not NULL: fills what belongs to the staged descriptor, from `subject`. */
    void (*fill)(const struct odct_order *order, const odct_filling *filling);
    const void *subject;
} odct_order;

/* A layout, and the orders placed in it so far. Their array has room for all. */
typedef struct odct_booking {
    odct_layout layout;
    odct_offset flags; /* The image's odct_flags. */
    odct_offset depot; /* The chunk's odct_depot, if the chunk encodes. */
    /* Its only scan has the codes of another image, at whose places the layout's parts for codes
     * and lookup tables start. */
    bool shares_codes;
    odct_order *orders;
    uint32_t count;

    odct_step_list *step_lists; /* This array also has room for all. */
    uint32_t step_list_count;
    uint32_t next_launch; /* The earliest `launch` that the next step list can have. */
    bool is_arranged; /* The step lists already have their places, among those of other images. */
} odct_booking;

odct_offset odct_reserve(odct_booking *booking, odct_part part, uint64_t size);

/* Adds an order for a zeroed descriptor of this size. */
odct_order *odct_reserve_order(odct_booking *booking, size_t size);

/* Likewise in another part than ODCT_PART_UPLOAD. */
odct_order *odct_reserve_order_in(odct_booking *booking, odct_part part, size_t size);

/* Reserves tiles 0 to `count - 1` of the order's descriptor in a stage's list. */
void odct_reserve_tiles(odct_booking *booking, odct_order *order, odct_stage stage, uint64_t count);

/* Writes an order's descriptor and tiles into the host's copy of the arena. */
void odct_order_stage(const odct_order *order, uint8_t *staging);

void odct_layout_add(odct_layout *restrict layout, const odct_layout *restrict measured);

/* What the host fills in of all that was measured: the tiles, and the parts before the input. */
uint64_t odct_layout_filled(const odct_layout *measured);

/* Where each list and part starts, if all that was measured follows `origin`. */
odct_layout odct_layout_start(const odct_layout *measured, uint64_t origin);

#endif
