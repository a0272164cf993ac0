/* A chunk: images that go through a lane together, with one launch per stage. */
#ifndef ODCT_DEVICE_CHUNK_H
#define ODCT_DEVICE_CHUNK_H

#include "device/profiler.h"
#include "device/upload.h"
#include "util/pool.h"

enum { ODCT_MAX_CHUNK_IMAGES = 4096 };

typedef struct odct_chunk {
    odct_lane *lane; /* Prepared, and at least as large as `footprint`. */
    /* The programs that the chunk needs have been built. */
    const odct_program *programs[ODCT_PROGRAM_COUNT];
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;

    odct_device_job *device_jobs[ODCT_MAX_CHUNK_IMAGES];
    size_t count;
    /* Bytes of scratch memory, enough for any one image. Images that fit in it together make a
     * round. */
    uint64_t scratch;
    odct_footprint footprint; /* The memory that the device jobs and the scratch memory take. */
    bool alone;               /* No other lane was busy when the chunk was cut. */

    /* odct_chunk_start() sets the rest. */
    odct_layout total, end;
    /* The number of sets of weights that earlier chunks have left in the arena. */
    uint32_t kept_weights;
    uint64_t flags, depot, staged, downloaded;
    uint32_t traced; /* The launches of ODCT_STAGE_TRACE that have been sent. */
    bool is_sent;    /* Whether all commands have been. */
    odct_commands commands;
    odct_upload upload;
    odct_device_job *by_input[ODCT_MAX_CHUNK_IMAGES];
} odct_chunk;

/* Does the host's part, and sends commands to the device. Returns false, with nothing sent, if the
 * host has no memory. */
bool odct_chunk_start(odct_chunk *chunk);

/* Once those are done, sends the next ones. Returns false if there are none. */
bool odct_chunk_go_on(odct_chunk *chunk);

/* Waits for the commands if need be, and sets the device jobs' outcomes unless OpenCL has failed.
 */
odct_status odct_chunk_finish(odct_chunk *chunk, odct_error *error);

#endif
