/* The device executor: it cuts the queued images into chunks and runs them through its lanes,
 * within a bounded working set. Every function may be called from any thread. */
#ifndef ODCT_DEVICE_ENGINE_H
#define ODCT_DEVICE_ENGINE_H

#include "device/device_job.h"
#include "device/profiler.h"
#include "util/pool.h"

typedef struct odct_engine odct_engine;

typedef struct odct_engine_params {
    /* The engine runs on the context and device of `application`, or on `device` if that is
     * NULL. */
    cl_device_id device;
    cl_command_queue application;
    odct_footprint budget; /* A zero means the default. */
    odct_pool *pool;
    odct_profiler *profiler;
    odct_file_lender files;
} odct_engine_params;

odct_status odct_engine_create(const odct_engine_params *params, odct_engine **result,
                               odct_error *error);

/* Frees the working set, once no image is left or will come. Accepts NULL, as the next does. */
void odct_engine_close(odct_engine *engine);

/* Frees the rest of an engine that has been closed or never used. */
void odct_engine_destroy(odct_engine *engine);

const odct_context *odct_engine_context(const odct_engine *engine);
const odct_program *odct_engine_program(const odct_engine *engine);
odct_footprint odct_engine_budget(const odct_engine *engine);

/* The deep program or that of the steps, built if need be. Returns NULL if that fails. */
const odct_program *odct_engine_lazy_program(odct_engine *engine, odct_program_kind kind,
                                             odct_error *error);

/* These two need an idle engine. */
odct_tuning odct_engine_tuning(const odct_engine *engine);
void odct_engine_set_tuning(odct_engine *engine, odct_tuning tuning);

/* Makes the device job of an image in a batch of `batch_bytes`. Gives ODCT_DONE, or else
 * ODCT_TOO_LARGE or ODCT_NO_HOST_MEMORY with nothing to clear. All its outputs in buffers must be
 * in the same one. The first that needs a further program builds it. Unless it ends with ODCT_DONE,
 * its files may still have been lent memory. */
odct_outcome odct_engine_admit(odct_engine *engine, const odct_image *image, uint64_t batch_bytes,
                               odct_device_job *device_job);

/* Takes a list of device jobs whose `end`, `context`, `owner` and `is_urgent` are set. Each is
 * cleared before its `end` is called, which happens once. */
void odct_engine_enqueue(odct_engine *engine, odct_device_job *list);

/* Ends the owner's device jobs that are in no chunk yet, on this thread, with ODCT_WITHDRAWN. */
void odct_engine_withdraw(odct_engine *engine, const void *owner);

/* Takes pinned memory for another use out of the working set, if it has that much to spare, or
 * gives it back. */
bool odct_engine_set_aside(odct_engine *engine, uint64_t size);
void odct_engine_take_back(odct_engine *engine, uint64_t size);

#endif
