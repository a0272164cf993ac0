/* Placing descriptors, data and tiles in an arena.
 *
 * The same code runs twice for an image: first without staging memory, which only measures, and
 * then for real at the offsets that the measurements gave it. So the two cannot disagree. */
#ifndef ODCT_STAGES_LAYOUT_H
#define ODCT_STAGES_LAYOUT_H

#include "kernels/descriptors.h"

#include <stddef.h>

/* In the order of launching. */
typedef enum odct_stage {
    ODCT_STAGE_LOOKUP,
    ODCT_STAGE_SYNCHRONIZE,
    ODCT_STAGE_MEND,
    ODCT_STAGE_SETTLE,
    ODCT_STAGE_LOCATE,
    ODCT_STAGE_PREDICT,
    ODCT_STAGE_EXPAND_SEQUENTIAL,
    ODCT_STAGE_TRACE,
    ODCT_STAGE_EXPAND_PROGRESSIVE,
    ODCT_STAGE_IMPORT,
    ODCT_STAGE_ROWS,
    ODCT_STAGE_COLUMNS,
    ODCT_STAGE_COLOR, /* This and the later ones may write to the application's buffer. */
    ODCT_STAGE_TRANSPOSE,
    ODCT_STAGE_FIRST_RESAMPLE,
    ODCT_STAGE_SECOND_RESAMPLE,
    ODCT_STAGE_COUNT
} odct_stage;

/* Every region starts at a multiple of this, a line of the processor's cache. */
enum { ODCT_ALIGNMENT = 64 };

typedef struct odct_layout {
    uint8_t *staging; /* The host's copy of the start of the arena. NULL while measuring. */
    uint64_t upload;  /* The next free byte in that part, */
    uint64_t work;    /* and in the part that only kernels touch. */
    uint64_t tiles[ODCT_STAGE_COUNT]; /* The next free byte in each stage's list. */
    uint32_t trace_steps;             /* Launches of ODCT_STAGE_TRACE needed so far. */
    uint32_t tables;                  /* The most lookup tables that a sequential scan has. */
} odct_layout;

odct_offset odct_reserve_upload(odct_layout *layout, uint64_t size);
odct_offset odct_reserve_work(odct_layout *layout, uint64_t size);

/* Reserves upload memory and, unless measuring, copies `data` there. */
odct_offset odct_put(odct_layout *layout, const void *data, size_t size);

/* Appends tiles 0 to `count - 1` of a descriptor to a stage's list. */
void odct_add_tiles(odct_layout *layout, odct_stage stage, odct_offset descriptor, uint64_t count);

/* The bytes that a measured layout uploads, its tiles included. */
uint64_t odct_layout_upload_size(const odct_layout *measured);

/* Adds the measurements of another image. */
void odct_layout_add(odct_layout *layout, const odct_layout *measured);

/* Where each part starts, in an arena for all that `measured` holds after `reserved` bytes: the
 * lists of tiles, the other uploads, then the work. */
odct_layout odct_layout_start(const odct_layout *measured, uint64_t reserved, uint8_t *staging);

#endif
