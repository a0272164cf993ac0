/* A chunk: images that go through a lane together, with one launch per stage. */
#ifndef ODCT_DEVICE_CHUNK_H
#define ODCT_DEVICE_CHUNK_H

#include "device/profiler.h"
#include "device/upload.h"
#include "util/pool.h"

enum { ODCT_MAX_CHUNK_IMAGES = 4096 };

typedef struct odct_chunk {
    odct_lane *lane; /* Prepared, and at least as large as `footprint`. */
    const odct_program *programs[ODCT_PROGRAM_COUNT]; /* Those that the chunk needs are built. */
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;

    odct_device_job *device_jobs[ODCT_MAX_CHUNK_IMAGES];
    size_t count;
    uint64_t scratch;         /* Enough for each image. Those that fit in it make a round. */
    odct_footprint footprint; /* Of the device jobs and the scratch memory. */
    bool alone;               /* No other lane was busy when it was cut. */

    /* The rest is set as it starts. */
    odct_layout total, end;
    uint32_t kept_weights; /* Weights that earlier chunks have left. */
    uint64_t flags, depot, staged, downloaded;
    odct_commands commands;
    odct_upload upload;
    odct_device_job *by_input[ODCT_MAX_CHUNK_IMAGES];
} odct_chunk;

/* Does the host's part, and sends all commands to the device. Returns false, with nothing sent, if
 * the host has no memory. */
bool odct_chunk_start(odct_chunk *chunk);

/* Waits for the commands if need be, and sets the device jobs' outcomes unless OpenCL has failed.
 */
odct_status odct_chunk_finish(odct_chunk *chunk, odct_error *error);

#endif
