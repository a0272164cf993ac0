/* A chunk: images that go through a lane together, with one launch per stage. */
#ifndef ODCT_ENGINE_CHUNK_H
#define ODCT_ENGINE_CHUNK_H

#include "engine/lane.h"
#include "engine/profiler.h"
#include "engine/upload.h"
#include "stages/image.h"
#include "util/pool.h"

/* Outputs that are this far aligned and follow each other in pinned memory download as one. */
enum { ODCT_OUTPUT_ALIGNMENT = 64 };

typedef struct odct_output {
    uint8_t *pixels;
    bool pinned; /* `pixels` is lent, padded to the alignment, and pinned. */
    cl_mem buffer;
    size_t offset, pitch;
} odct_output;

/* An image on its way through the device. */
typedef struct odct_work {
    odct_image image;
    odct_output output;
    odct_layout needs;
    odct_outcome outcome;
    /* Called on a thread of the pool. `error` goes with ODCT_DEVICE_FAILED. */
    void (*finished)(struct odct_work *work, const odct_error *error);
    struct odct_work *next;

    odct_layout start;        /* Its places in the chunk's arena, */
    uint64_t pixels_in_arena; /* if the output is on the host, */
    uint64_t pixels_staged;   /* and in the staging memory, if the output is not pinned. */
    odct_slice *slice;
} odct_work;

typedef struct odct_chunk {
    odct_work **works;
    size_t count;
    odct_lane *lane; /* Prepared, and at least as large as the works' footprints together. */
    bool alone;      /* No other lane was busy when it was cut. */
    const odct_program *program;
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;
} odct_chunk;

/* Sets `work->needs`. */
void odct_work_measure(odct_work *work);

odct_footprint odct_work_footprint(const odct_work *work);

/* Decodes the images and sets their outcomes, unless OpenCL fails. Nothing is left in the queue. */
odct_status odct_chunk_run(const odct_chunk *chunk, odct_error *error);

#endif
