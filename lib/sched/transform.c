/* Running the IDCT alone. On the device, portions of the blocks go through the engine as images. */
#include "sched/transform.h"

#include "host/idct.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

enum { MAX_PORTION_BLOCKS = 32768 };

typedef struct transform {
    odct_decoder *decoder;
    atomic_size_t remaining;
    atomic_bool out_of_range, has_failed;
    odct_status status; /* Set, with the error, by whoever fails first. */
    odct_error *error;
} transform;

typedef struct portion {
    odct_blocks blocks;
    odct_output output;
} portion;

static size_t values_size(const odct_blocks *blocks, size_t count)
{
    return count * blocks->plane.pitch * blocks->plane.size;
}

static void cut_portion(portion *part, const odct_blocks *blocks, size_t first, size_t count,
                        odct_place values)
{
    part->blocks = *blocks;
    part->blocks.plane.blocks = (uint32_t)count;
    part->output = (odct_output){.plan.shape.size = values_size(blocks, count), .place = values};
    if (blocks->terms) {
        part->blocks.terms += 64 * first;
        part->output.place.bytes += values_size(blocks, first);
    } else {
        part->blocks.offset = first * ODCT_BLOCK_SIZE;
        part->output.place.offset = values_size(blocks, first);
    }
}

static odct_outcome admit(odct_engine *engine, const portion *part, odct_device_job **device_job)
{
    const odct_image image = {
        .block_source = ODCT_FROM_BLOCKS, .blocks = &part->blocks, .outputs = &part->output};
    return odct_engine_admit(engine, &image, 0, device_job);
}

static void end_portion(void *context, odct_outcome outcome, const odct_error *error)
{
    transform *all = context;
    if (outcome == ODCT_OUT_OF_RANGE) {
        all->out_of_range = true;
    } else if (outcome != ODCT_DONE && !atomic_exchange(&all->has_failed, true)) {
        if (outcome == ODCT_DEVICE_FAILED)
            all->status = ODCT_FAIL(all->error, ODCT_ERR_DEVICE, "%s", error->message);
        else if (outcome == ODCT_TOO_LARGE)
            all->status =
                ODCT_FAIL(all->error, ODCT_ERR_LIMIT, "the working set has no room for a block");
        else
            all->status = ODCT_NO_MEMORY(all->error);
    }
    odct_decoder_count_down(all->decoder, &all->remaining);
}

static void run_on_device(transform *all, odct_engine *engine, const odct_blocks *blocks,
                          size_t count, odct_place values)
{
    /* A block takes at most a kilobyte of either memory, and several portions should fit. */
    const odct_footprint budget = odct_engine_budget(engine);
    const size_t each = (size_t)ODCT_CLAMP(ODCT_MIN(budget.device, budget.pinned) / (4 * ODCT_KIB),
                                           1, MAX_PORTION_BLOCKS);
    const size_t portions = ODCT_DIV_UP(count, each);
    portion *parts = calloc(portions, sizeof *parts);
    if (!parts) {
        all->status = ODCT_NO_MEMORY(all->error);
        return;
    }
    all->remaining = portions;
    odct_decoder_begin_batch(all->decoder);
    for (size_t i = 0; i < portions; i++) {
        cut_portion(&parts[i], blocks, i * each, ODCT_MIN(each, count - i * each), values);
        odct_device_job *device_job;
        const odct_outcome outcome = admit(engine, &parts[i], &device_job);
        if (outcome != ODCT_DONE) {
            end_portion(all, outcome, NULL);
            continue;
        }
        device_job->end = end_portion;
        device_job->context = all;
        odct_engine_enqueue(engine, device_job);
    }
    odct_decoder_wait(all->decoder, &all->remaining, INFINITY);
    odct_decoder_release_batch(all->decoder);
    free(parts);
}

odct_status odct_transform(odct_decoder *decoder, const odct_blocks *blocks, size_t count,
                           odct_place values, odct_error *error)
{
    const bool is_free_to_choose = decoder->automatic && blocks->terms;
    bool on_host = is_free_to_choose
                       ? !odct_decoder_engine(decoder) || odct_decoder_is_inherited(decoder)
                       : blocks->terms && decoder->params.route == ODCT_ROUTE_HOST;
    odct_error why;
    transform all = {.decoder = decoder, .error = &why};
    if (!on_host) {
        odct_engine *engine;
        all.status = odct_decoder_start(decoder, &engine, &why);
        if (all.status == ODCT_OK)
            run_on_device(&all, engine, blocks, count, values);
        if (all.status == ODCT_ERR_DEVICE && is_free_to_choose)
            odct_decoder_give_up(decoder, &why);
        on_host = all.status != ODCT_OK && is_free_to_choose;
        if (all.status != ODCT_OK && !on_host)
            return ODCT_FAIL(error, all.status, "%s", why.message);
    }
    if (on_host)
        all.out_of_range = !odct_host_transform(&blocks->plane, blocks->terms, count, values.bytes);
    if (all.out_of_range)
        return ODCT_FAIL(error, ODCT_WARNING, "some blocks are outside the IDCT's exact range");
    return ODCT_OK;
}
