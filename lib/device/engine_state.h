/* The inside of an engine, which engine.c and dispatch.c share. */
#ifndef ODCT_DEVICE_ENGINE_STATE_H
#define ODCT_DEVICE_ENGINE_STATE_H

#include "device/budget.h"
#include "device/engine.h"
#include "device/lazy.h"
#include "device/queue.h"

/* A running lane: a lane together with the chunk and the task that use it. While it is busy, only
 * its task touches it. */
typedef struct odct_running_lane {
    odct_engine *engine;
    unsigned number;
    odct_lane lane;
    odct_chunk chunk;
    odct_footprint sizes; /* The sizes that the lane's buffers are to have. */
    bool resizes;
    unsigned evicted; /* A bit for each lane whose memory it frees first. */
    odct_task task;
} odct_running_lane;

struct odct_engine {
    odct_context context;
    odct_program program;
    odct_lazy_program deep, encoder, steps, png;
    odct_file_lender files;
    odct_tuning tuning;
    odct_pool *pool;
    odct_profiler *profiler;

    pthread_mutex_t lock; /* Guards all below. */
    odct_budget budget;
    odct_device_job_queue queues[ODCT_BLOCK_SOURCES];
    unsigned turn;                /* The queue to try first. */
    unsigned reserve_chunks_left; /* While above 0, slow chunks leave a share of memory free. */
    /* A bit for each lane that has a chunk, and for each whose chunk is slow (see
     * odct_is_slow()). */
    unsigned busy, slow;
    /* A lane is resizing. Only one does at a time, so that what it frees is free before the next
     * allocates. */
    bool resizing;
    odct_running_lane running_lanes[ODCT_LANES];
};

#endif
