/* Reserving places in an arena. It touches no memory: what is to be written there is noted as
 * orders, which are filled later. */
#ifndef ODCT_DEVICE_LAYOUT_H
#define ODCT_DEVICE_LAYOUT_H

#include "kernels/coding.h"
#include "kernels/lossless.h"
#include "kernels/pixels.h"
#include "kernels/planes.h"
#include "kernels/scans.h"

#include <stddef.h>

/* In the order of launching. */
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
    ODCT_STAGE_TRACE,
    ODCT_STAGE_LOSSLESS_SYNCHRONIZE,
    ODCT_STAGE_LOSSLESS_MEND,
    ODCT_STAGE_LOSSLESS_SETTLE,
    ODCT_STAGE_EXPAND_FUSED, /* From here to FORWARD, they use scratch memory. */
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
    ODCT_STAGE_COLOR, /* From here to FORWARD, they may use the application's buffer. */
    ODCT_STAGE_COLOR_YCC,
    ODCT_STAGE_DEEP_COLOR,
    ODCT_STAGE_REDUCE,
    ODCT_STAGE_FIRST_RESAMPLE,
    ODCT_STAGE_SECOND_RESAMPLE,
    ODCT_STAGE_TRANSPOSE,
    ODCT_STAGE_DEEP_TRANSPOSE,
    ODCT_STAGE_FINISH,
    ODCT_STAGE_DEEP_FINISH,
    ODCT_STAGE_FORWARD, /* This and the later ones are in the encoder's program. */
    ODCT_STAGE_TALLY,
    ODCT_STAGE_FIND_RUNS,
    ODCT_STAGE_OPTIMIZE,
    ODCT_STAGE_CODE,
    ODCT_STAGE_PLACE,
    ODCT_STAGE_PACK,
    ODCT_STAGE_COUNT
} odct_stage;

/* The parts of an arena, in their order. */
typedef enum odct_part {
    ODCT_PART_UPLOAD,  /* What the host fills in. */
    ODCT_PART_INPUT,   /* The sources' bytes. */
    ODCT_PART_WORK,    /* For kernels only. */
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
    uint64_t tiles[ODCT_STAGE_COUNT];
    uint64_t weights;     /* Bytes, if a lane has none of them yet. */
    uint32_t trace_steps; /* Launches of ODCT_STAGE_TRACE that are needed. */
    uint32_t tables;      /* The most lookup tables that a walk uses. */
} odct_layout;

typedef struct odct_filling odct_filling;

enum { ODCT_MAX_TILINGS = 8 };

/* A descriptor, and the places for it and its tiles. */
typedef struct odct_order {
    union {
        odct_lookup lookups[ODCT_MAX_TABLES + ODCT_MAX_TABLES / 2];
        struct {
            union {
                odct_stream stream; /* The start of the next three. */
                odct_sequential sequential;
                odct_lossless lossless;
                odct_progressive progressive;
            };
            odct_offset memberships[4]; /* Where each component of the frame is told of it. */
        };
        odct_plane plane;
        odct_prediction prediction;
        odct_coloring coloring;
        odct_reduction reduction;
        odct_resampling resampling;
        odct_transposition transposition;
        odct_finishing finishing;
        odct_forward forward;
        odct_assembly assembly;
        odct_coding coding;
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

/* Lookup tables that a chunk builds anyway. Most files have the standard codes, and the tiles of a
 * slide all have the same. */
typedef struct odct_built_tables {
    const struct odct_scan *scan; /* That they are for, or NULL. */
    odct_offset lookups, entries;
} odct_built_tables;

/* A layout, and the orders placed in it so far. Their array has room for all. */
typedef struct odct_booking {
    odct_layout layout;
    odct_offset flags;       /* Of the image. */
    odct_offset depot;       /* Of the chunk, if that encodes. */
    odct_built_tables built; /* For this image or one before it. */
    odct_order *orders;
    uint32_t count;
} odct_booking;

odct_offset odct_reserve(odct_booking *booking, odct_part part, uint64_t size);

/* Adds an order for a zeroed descriptor of this size. */
odct_order *odct_reserve_order(odct_booking *booking, size_t size);

/* Reserves tiles 0 to `count - 1` of the order's descriptor in a stage's list. */
void odct_reserve_tiles(odct_booking *booking, odct_order *order, odct_stage stage, uint64_t count);

/* Writes an order's descriptor and tiles into the host's copy of the arena. */
void odct_order_stage(const odct_order *order, uint8_t *staging);

void odct_layout_add(odct_layout *layout, const odct_layout *measured);

/* Where each list and part starts, if all that was measured follows `origin`. */
odct_layout odct_layout_start(const odct_layout *measured, uint64_t origin);

#endif
