/* Starting a device with its programs, and admitting images to it. */
#include "device/engine_state.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

enum { MIN_PIECE_BYTES = 64 };

/* Positions in a stream have 31 bits. */
#define MAX_STREAM_SIZE (255 * ODCT_MIB)

static odct_launch_sizes choose_launch_sizes(const odct_engine *engine, uint64_t batch_bytes)
{
    /* Short pieces waste more on falling into step, but keep the device busy with little data. */
    const uint32_t *knob = engine->tuning.value;
    const uint64_t piece_bytes = odct_power_of_two(batch_bytes / engine->context.capacity);
    odct_launch_sizes launch_sizes = {
        .piece_bytes =
            (uint32_t)ODCT_CLAMP(piece_bytes, MIN_PIECE_BYTES, knob[ODCT_KNOB_PIECE_BYTES]),
        .lead_bytes = knob[ODCT_KNOB_LEAD_BYTES],
        .group = knob[ODCT_KNOB_WALK_GROUP],
        .lookup_entries = engine->program.lookup_entries,
    };
    /* Shortened pieces mean that the slowest walk sets the time, and a long lead adds to that. */
    if (launch_sizes.piece_bytes < knob[ODCT_KNOB_PIECE_BYTES])
        launch_sizes.lead_bytes = ODCT_MIN(launch_sizes.lead_bytes, launch_sizes.piece_bytes);
    return launch_sizes;
}

static bool encodes_jpeg(const odct_output *output)
{
    while (output && (!output->file || output->plan.png))
        output = output->next;
    return output;
}

static bool needs_doubles(const odct_output *output)
{
    for (; output; output = output->next)
        for (uint32_t i = 0; i < output->plan.operation_count; i++)
            if (odct_needs_doubles(&odct_plan_operations(&output->plan)[i]))
                return true;
    return false;
}

odct_outcome odct_engine_admit(odct_engine *engine, const odct_image *image, uint64_t batch_bytes,
                               odct_device_job *device_job)
{
    if (!engine->context.has_doubles && needs_doubles(image->outputs))
        return ODCT_NO_DOUBLES;
    odct_launch_sizes launch_sizes = choose_launch_sizes(engine, batch_bytes);
    if (!image->picture && !odct_is_8_bit_dct(&image->header->frame))
        launch_sizes.deep_group = odct_lazy_fit(&engine->deep, &engine->context, engine->tuning)
                                      .value[ODCT_KNOB_WALK_GROUP];
    if (encodes_jpeg(image->outputs)) {
        const odct_tuning fitted =
            odct_lazy_fit(&engine->encoder, &engine->context, engine->tuning);
        launch_sizes.forward_group = fitted.value[ODCT_KNOB_BLOCK_GROUP];
        launch_sizes.coding_group = fitted.value[ODCT_KNOB_WALK_GROUP];
        launch_sizes.ample = image->ample;
    }
    if (!odct_device_job_init(device_job, image, launch_sizes))
        return ODCT_NO_HOST_MEMORY;
    if ((device_job->input.size <= MAX_STREAM_SIZE || image->picture) &&
        odct_footprint_fits(odct_device_job_footprint(device_job), engine->budget.largest))
        return ODCT_DONE;
    odct_device_job_clear(device_job);
    return ODCT_TOO_LARGE;
}

odct_status odct_engine_create(const odct_engine_params *params, odct_engine **result,
                               odct_error *error)
{
    odct_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return ODCT_NO_MEMORY(error);
    engine->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    engine->deep =
        (odct_lazy_program){.kind = ODCT_DEEP_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->encoder =
        (odct_lazy_program){.kind = ODCT_ENCODER_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->steps =
        (odct_lazy_program){.kind = ODCT_STEPS_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->png = (odct_lazy_program){.kind = ODCT_PNG_PROGRAM, .lock = PTHREAD_MUTEX_INITIALIZER};
    engine->files = params->files;
    engine->pool = params->pool;
    engine->profiler = params->profiler;
    for (unsigned i = 0; i < ODCT_LANES; i++) {
        odct_running_lane *each = &engine->running_lanes[i];
        each->engine = engine;
        each->number = i;
        each->task.argument = each;
        each->chunk.lane = &each->lane;
        each->chunk.programs[ODCT_DECODER_PROGRAM] = &engine->program;
        each->chunk.programs[ODCT_DEEP_PROGRAM] = &engine->deep.program;
        each->chunk.programs[ODCT_ENCODER_PROGRAM] = &engine->encoder.program;
        each->chunk.programs[ODCT_STEPS_PROGRAM] = &engine->steps.program;
        each->chunk.programs[ODCT_PNG_PROGRAM] = &engine->png.program;
        each->chunk.pool = engine->pool;
        each->chunk.profiler = engine->profiler;
    }

    odct_status status = params->application
                             ? odct_context_adopt(&engine->context, params->application, error)
                             : odct_context_open(&engine->context, params->device, error);
    if (status == ODCT_OK)
        status = odct_program_create(&engine->context, &engine->program, error);
    if (status != ODCT_OK) {
        odct_engine_destroy(engine);
        return status;
    }
    odct_engine_set_tuning(engine, odct_tuning_load(&engine->context.info));
    engine->budget = odct_budget_for(&engine->context.info, params->budget);
    *result = engine;
    return ODCT_OK;
}

void odct_engine_close(odct_engine *engine)
{
    for (unsigned i = 0; engine && i < ODCT_LANES; i++)
        odct_lane_destroy(&engine->running_lanes[i].lane, &engine->context);
}

void odct_engine_destroy(odct_engine *engine)
{
    if (!engine)
        return;
    odct_program_destroy(&engine->program);
    odct_program_destroy(&engine->deep.program);
    odct_program_destroy(&engine->encoder.program);
    odct_program_destroy(&engine->steps.program);
    odct_program_destroy(&engine->png.program);
    odct_context_close(&engine->context);
    free(engine);
}

const odct_context *odct_engine_context(const odct_engine *engine)
{
    return &engine->context;
}

const odct_program *odct_engine_program(const odct_engine *engine)
{
    return &engine->program;
}

const odct_program *odct_engine_lazy_program(odct_engine *engine, odct_program_kind kind,
                                             odct_error *error)
{
    odct_lazy_program *lazy = kind == ODCT_DEEP_PROGRAM ? &engine->deep : &engine->steps;
    return odct_lazy_build(lazy, &engine->context, error) == ODCT_OK ? &lazy->program : NULL;
}

odct_footprint odct_engine_budget(const odct_engine *engine)
{
    return engine->budget.total;
}

odct_tuning odct_engine_tuning(const odct_engine *engine)
{
    return engine->tuning;
}

void odct_engine_set_tuning(odct_engine *engine, odct_tuning tuning)
{
    engine->tuning = odct_program_fit(&engine->program, tuning);
}
