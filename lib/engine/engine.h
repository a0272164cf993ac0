/* A started device: it cuts the queued images into chunks and runs them through its lanes, within a
 * bounded working set. Every function may be called from any thread. */
#ifndef ODCT_ENGINE_ENGINE_H
#define ODCT_ENGINE_ENGINE_H

#include "engine/chunk.h"

typedef struct odct_engine odct_engine;

typedef struct odct_engine_params {
    cl_device_id device; /* Or else */
    cl_command_queue application;
    odct_footprint budget; /* A zero means the default. */
    unsigned threads;
    odct_pool *pool;
    odct_profiler *profiler;
} odct_engine_params;

odct_status odct_engine_create(const odct_engine_params *params, odct_engine **result,
                               odct_error *error);

/* No work may be left. Accepts NULL. */
void odct_engine_destroy(odct_engine *engine);

const odct_context *odct_engine_context(const odct_engine *engine);
const odct_program *odct_engine_program(const odct_engine *engine);
odct_footprint odct_engine_budget(const odct_engine *engine);

/* These two need an idle engine. */
odct_tuning odct_engine_tuning(const odct_engine *engine);
void odct_engine_set_tuning(odct_engine *engine, odct_tuning tuning);

/* Adapts the work, whose source is set, to this device and to a batch of `batch_bytes`, and
 * measures it. Returns whether it fits in the working set. */
bool odct_engine_admit(const odct_engine *engine, odct_work *work, uint64_t batch_bytes);

/* Queues a list of admitted works. Each one's `finished` is called once. */
void odct_engine_enqueue(odct_engine *engine, odct_work *list);

#endif
