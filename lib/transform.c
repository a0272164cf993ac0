/* odct_idct() and odct_idct_cl(): the two-pass IDCT on the caller's own blocks. */
#include "decoder.h"

#include "cl/check.h"
#include "engine/gate.h"
#include "engine/timeline.h"
#include "stages/idct.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <stdlib.h>

/* Blocks that go through the arena at once: at most 24 MiB of it. */
enum { SLICE_BLOCKS = 32768 };

typedef struct transform {
    odct_plane plane;  /* One block wide, so that blocks come out one after another. */
    size_t block_size; /* Of the output. */
    size_t count;
    const int16_t *blocks;
    void *values;
    cl_mem block_buffer, value_buffer; /* Instead of the two above. */
    bool out_of_range;
} transform;

static odct_status prepare(transform *job, const odct_decoder *decoder,
                           const odct_idct_params *theirs, bool has_memory, odct_error *error)
{
    odct_idct_params params;
    const odct_status status =
        odct_sized_read(&params, sizeof params, theirs, "odct_idct_params", error);
    if (status != ODCT_OK)
        return status;
    if (!decoder || (job->count && !has_memory) || job->count > SIZE_MAX / 256)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a decoder, blocks and room for the values");
    const uint32_t size = params.size ? params.size : 8;
    if (size > 16 || (params.residuals && size != 8))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "size %u: samples come in sizes 1 to 16, and residuals in size 8", size);

    odct_plane *plane = &job->plane;
    *plane = (odct_plane){.blocks_wide = 1, .source_count = 1, .size = size};
    plane->residuals = params.residuals != 0;
    plane->pitch = params.residuals ? 2 * size : size;
    job->block_size = plane->pitch * size;
    for (int i = 0; i < 64; i++)
        plane->quantizer[i] = 1;
    if (params.quantizer)
        odct_set_quantizer(plane, params.quantizer);
    return ODCT_OK;
}

static void run_on_host(transform *job)
{
    job->out_of_range = false; /* A device may have failed halfway. */
    for (size_t b = 0; b < job->count; b++) {
        int16_t transposed[64], halfway[8 * 16];
        for (size_t i = 0; i < 64; i++)
            transposed[i] = job->blocks[64 * b + i % 8 * 8 + i / 8];
        uint8_t *out = (uint8_t *)job->values + b * job->block_size;
        job->out_of_range |= !odct_idct_rows_twin(&job->plane, transposed, halfway);
        job->out_of_range |= !odct_idct_columns_twin(&job->plane, halfway, out);
    }
}

static void describe(odct_layout *layout, transform *job, size_t blocks)
{
    job->plane.blocks = (uint32_t)blocks;
    job->plane.source = odct_reserve_work(layout, blocks * ODCT_BLOCK_SIZE);
    job->plane.samples = odct_reserve_work(layout, blocks * job->block_size);
    odct_describe_plane(layout, &job->plane, ODCT_STAGE_IMPORT);
}

static odct_status load_blocks(const transform *job, const odct_lane *lane, size_t first,
                               cl_event *event, odct_error *error)
{
    const size_t size = (size_t)job->plane.blocks * ODCT_BLOCK_SIZE;
    if (job->block_buffer)
        return ODCT_CL(error, clEnqueueCopyBuffer, lane->queue, job->block_buffer, lane->arena,
                       first * ODCT_BLOCK_SIZE, job->plane.source, size, 0, NULL, event);
    return ODCT_CL(error, clEnqueueWriteBuffer, lane->queue, lane->arena, CL_FALSE,
                   job->plane.source, size, job->blocks + 64 * first, 0, NULL, event);
}

static odct_status store_values(const transform *job, const odct_lane *lane, size_t first,
                                cl_event *event, odct_error *error)
{
    const size_t size = job->plane.blocks * job->block_size, offset = first * job->block_size;
    if (job->value_buffer)
        return ODCT_CL(error, clEnqueueCopyBuffer, lane->queue, lane->arena, job->value_buffer,
                       job->plane.samples, offset, size, 0, NULL, event);
    return ODCT_CL(error, clEnqueueReadBuffer, lane->queue, lane->arena, CL_FALSE,
                   job->plane.samples, size, (uint8_t *)job->values + offset, 0, NULL, event);
}

/* `start` is the arena's layout, with the flags in front. */
static odct_status run_slice(transform *job, const odct_engine *engine, const odct_lane *lane,
                             odct_layout start, size_t first, odct_error *error)
{
    odct_timeline timeline = {.queue = lane->queue};
    odct_layout end = start;
    describe(&end, job, ODCT_MIN(job->count - first, SLICE_BLOCKS));
    odct_status status = ODCT_CL(error, clEnqueueWriteBuffer, lane->queue, lane->arena, CL_FALSE, 0,
                                 (size_t)start.work, start.staging, 0, NULL,
                                 odct_timeline_next(&timeline, ODCT_ROW_UPLOAD));
    if (status == ODCT_OK)
        status =
            load_blocks(job, lane, first, odct_timeline_next(&timeline, ODCT_ROW_UPLOAD), error);
    const odct_tuning tuning = odct_engine_tuning(engine);
    for (odct_stage stage = ODCT_STAGE_IMPORT; stage <= ODCT_STAGE_COLUMNS && status == ODCT_OK;
         stage++) {
        const odct_stage_call call = {.stage = stage,
                                      .arena = lane->arena,
                                      .tiles = start.tiles[stage],
                                      .tiles_end = end.tiles[stage]};
        cl_event *event = odct_timeline_next(&timeline, ODCT_ROW_KERNELS + (int)stage);
        status = odct_stage_launch(odct_engine_program(engine), &lane->kernels, &tuning,
                                   lane->queue, &call, event, error);
    }
    if (status == ODCT_OK)
        status =
            store_values(job, lane, first, odct_timeline_next(&timeline, ODCT_ROW_DOWNLOAD), error);
    odct_flags flags = {0};
    if (status == ODCT_OK)
        status =
            ODCT_CL(error, clEnqueueReadBuffer, lane->queue, lane->arena, CL_FALSE, 0, sizeof flags,
                    &flags, 0, NULL, odct_timeline_next(&timeline, ODCT_ROW_DOWNLOAD));
    status = odct_timeline_finish(&timeline, status, error);
    job->out_of_range |= flags.out_of_range != 0;
    return status;
}

static odct_status run_on_device(transform *job, const odct_engine *engine, odct_error *error)
{
    const odct_context *context = odct_engine_context(engine);
    odct_layout needs = {0};
    describe(&needs, job, ODCT_MIN(job->count, SLICE_BLOCKS));
    odct_layout start = odct_layout_start(&needs, sizeof(odct_flags), NULL);
    start.staging = calloc((size_t)start.work, 1);
    if (!start.staging)
        return ODCT_NO_MEMORY(error);

    odct_lane lane = {0};
    uint64_t allocations = 0;
    const odct_footprint sizes = {.device = start.work + needs.work};
    odct_status status = odct_lane_prepare(&lane, context, odct_engine_program(engine), sizes,
                                           false, &allocations, error);
    for (size_t first = 0; first < job->count && status == ODCT_OK; first += SLICE_BLOCKS)
        status = run_slice(job, engine, &lane, start, first, error);
    odct_lane_destroy(&lane, context);
    free(start.staging);
    return status;
}

static odct_status conclude(const transform *job, odct_status status, odct_error *error)
{
    if (status == ODCT_OK && job->out_of_range)
        return ODCT_FAIL(error, ODCT_WARNING, "some blocks are outside the IDCT's exact range");
    return status;
}

odct_status odct_idct(odct_decoder *decoder, const odct_idct_params *params, const int16_t *blocks,
                      size_t count, void *values, odct_error *error)
{
    transform job = {.count = count, .blocks = blocks, .values = values};
    odct_status status = prepare(&job, decoder, params, blocks && values, error);
    if (status != ODCT_OK || !count)
        return status;
    bool on_host = decoder->params.route == ODCT_ROUTE_HOST;
    if (decoder->automatic)
        on_host = decoder->state != ODCT_DEVICE_READY || odct_decoder_is_inherited(decoder);
    odct_error why;
    if (!on_host) {
        odct_engine *engine;
        status = odct_decoder_start(decoder, &engine, &why);
        if (status == ODCT_OK)
            status = run_on_device(&job, engine, &why);
        on_host = status == ODCT_ERR_DEVICE && decoder->automatic;
        if (on_host)
            odct_decoder_give_up(decoder, &why);
        else if (status != ODCT_OK)
            return ODCT_FAIL(error, status, "%s", why.message);
    }
    if (on_host)
        run_on_host(&job);
    return conclude(&job, ODCT_OK, error);
}

static odct_status check_room(const odct_context *context, cl_mem buffer, bool is_output,
                              size_t needed, odct_error *error)
{
    size_t size;
    const odct_status status = odct_buffer_size(context, buffer, is_output, &size, error);
    if (status == ODCT_OK && size < needed)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a buffer has %zu bytes, but needs %zu", size,
                         needed);
    return status;
}

odct_status odct_idct_cl(odct_decoder *decoder, const odct_idct_params *params, cl_mem blocks,
                         size_t count, cl_mem values, odct_error *error)
{
    transform job = {.count = count, .block_buffer = blocks, .value_buffer = values};
    odct_engine *engine = NULL;
    odct_status status = prepare(&job, decoder, params, blocks && values, error);
    if (status == ODCT_OK)
        status = odct_decoder_start(decoder, &engine, error);
    if (status != ODCT_OK || !count)
        return status;
    const odct_context *context = odct_engine_context(engine);
    status = check_room(context, blocks, false, count * ODCT_BLOCK_SIZE, error);
    if (status == ODCT_OK)
        status = check_room(context, values, true, count * job.block_size, error);
    odct_gate gate = {0};
    if (status == ODCT_OK)
        status = odct_gate_close(&gate, context->application, error);
    if (status == ODCT_OK)
        status = odct_gate_pass(&gate, error);
    if (status == ODCT_OK)
        status = run_on_device(&job, engine, error);
    return conclude(&job, status, error);
}
