/* Taking a batch's jobs through reading, planning and routing, a wave at a time. So decoding starts
 * early, and the memory for files and tickets does not grow with the batch. */
#include "sched/batch.h"

#include "sched/planning.h"
#include "sched/route.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/prefetch.h"
#include "util/process.h"

#include <stdlib.h>

/* A wave ends after this many jobs, or once it has read this much. */
enum { WAVE_JOBS = 4096 };
#define WAVE_BYTES (32 * ODCT_MIB)

/* With the standard tables, and without metadata. */
enum { USUAL_HEADER_SIZE = 704 };

/* Jobs that are worth waking a thread for: to read or list progressive scans, and otherwise. */
enum { SLOW_GRAIN = 4, QUICK_GRAIN = 128 };

odct_batch *odct_batch_create(odct_decoder *decoder, size_t room, const odct_batch_params *params)
{
    const size_t each = sizeof(odct_job) + sizeof(odct_entry);
    odct_batch *batch =
        room <= (SIZE_MAX - sizeof *batch) / each ? calloc(1, sizeof *batch + room * each) : NULL;
    if (!batch)
        return NULL;
    batch->decoder = decoder;
    batch->process = odct_process_id();
    batch->inherited = batch->process != decoder->process;
    batch->jobs = (odct_job *)(batch + 1);
    batch->entries = (odct_entry *)(batch->jobs + room);
    odct_control *control = &batch->control;
    control->params = *params;
    control->backlog = odct_is_urgent(control) ? &decoder->urgent_backlog : &decoder->backlog;
    control->entries = batch->entries;
    control->remaining = &batch->remaining;
    return batch;
}

/* Finds the size of each of the application's buffers, and marks the point in its queue after which
 * they may be used. */
static void accept_buffers(odct_batch *batch)
{
    odct_engine *engine = NULL;
    odct_error error;
    odct_status status = ODCT_OK;
    cl_mem known = NULL;
    bool is_output = false;
    size_t size = 0;
    for (odct_entry *entry = batch->entries; entry < batch->entries + batch->entry_count; entry++) {
        const odct_picture *picture = &entry->job->picture;
        cl_mem buffer = picture->buffer ? picture->buffer : entry->output.place.buffer;
        if (!buffer || odct_entry_status(entry) != ODCT_OK)
            continue;
        if (buffer != known || is_output != !picture->buffer) {
            is_output = !picture->buffer;
            status = odct_decoder_start(batch->decoder, &engine, &error);
            if (status == ODCT_OK)
                status =
                    odct_buffer_size(odct_engine_context(engine), buffer,
                                     is_output ? ODCT_ALL_WRITE : ODCT_ALL_READ, &size, &error);
            known = buffer;
        }
        if (is_output)
            entry->capacity = size;
        odct_verdict_set(&entry->verdict,
                         status == ODCT_OK && !is_output
                             ? odct_picture_check_room(picture, size, &error)
                             : status,
                         &error);
    }
    batch->is_gated = engine != NULL;
    odct_commands_begin(&batch->gate, engine ? odct_engine_context(engine)->application : NULL);
    if (engine) {
        odct_commands_mark(&batch->gate);
        odct_commands_flush(&batch->gate);
    }
}

static bool is_gate_open(void *argument)
{
    return odct_commands_are_done(&((odct_batch *)argument)->gate);
}

/* Goes on with `next`: here if the gate is open, and otherwise on the pool once it is. */
static void await_gate(odct_batch *batch, void (*next)(void *argument))
{
    const bool was_gated = batch->is_gated;
    batch->is_gated = false;
    batch->task = (odct_task){.run = next, .argument = batch};
    if (was_gated && !is_gate_open(batch))
        odct_pool_watch(batch->decoder->pool, &batch->task, 0, is_gate_open);
    else
        next(batch);
}

static uint64_t unplaced_size(const odct_entry *entry)
{
    const odct_place *place = &entry->output.place;
    const bool is_wanted = entry->job->state == ODCT_JOB_PLANNED &&
                           entry->verdict.status == ODCT_OK && !entry->settings;
    return is_wanted && !place->bytes && !place->buffer ? odct_output_room(&entry->output) : 0;
}

static void refuse_unplaced(odct_entry *entry)
{
    odct_error error;
    if (unplaced_size(entry)) {
        odct_verdict_set(&entry->verdict, ODCT_NO_MEMORY(&error), &error);
        odct_job_list_outputs(entry->job);
    }
}

static void allocate_places(odct_job *job)
{
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++) {
        if (unplaced_size(entry))
            entry->output.place.bytes = entry->allocated = malloc(entry->output.plan.shape.size);
        refuse_unplaced(entry);
    }
}

static void lend_places(odct_decoder *decoder, odct_entry *first, const odct_entry *end)
{
    odct_engine *engine = odct_decoder_engine(decoder);
    odct_cutter cutter = {.is_lazy =
                              first->job->header.frame.restart_interval != 0}; /* For slabs. */
    uint64_t remaining = 0;
    for (const odct_entry *entry = first; entry < end; entry++)
        remaining += unplaced_size(entry);
    for (odct_entry *entry = first; remaining && entry < end; entry++) {
        const uint64_t size = unplaced_size(entry);
        if (!size)
            continue;
        const odct_loan loan =
            odct_lend_next(&decoder->lenders[ODCT_FOR_OUTPUTS], &cutter, engine, size, remaining);
        entry->loan = loan.block;
        entry->output.place.bytes = loan.bytes;
        entry->output.place.pinned = odct_block_if_pinned(loan.block);
        refuse_unplaced(entry);
        remaining -= size;
    }
    odct_block_release(cutter.block);
}

/* Each step takes the next job, so that the wave has no gaps when it ends early. */
static void plan_next(void *argument, size_t step)
{
    (void)step;
    odct_batch *batch = argument;
    const odct_control *control = &batch->control;
    if (batch->wave_bytes >= WAVE_BYTES ||
        (odct_backlog_is_full(control->backlog) && !control->is_cancelled))
        return;
    odct_job *job = &batch->jobs[batch->taken++];
    odct_job_plan(job, &batch->files);
    if (job->loan) {
        batch->wave_bytes += job->file.size;
        odct_backlog_change(control->backlog, job->file.size, 0);
    }
}

static void read_wave(odct_batch *batch, size_t most)
{
    odct_decoder *decoder = batch->decoder;
    const bool may_upload = decoder->params.route <= ODCT_ROUTE_DEVICE;
    batch->files = (odct_series){.lender = &decoder->lenders[ODCT_FOR_READING],
                                 .engine = may_upload ? odct_decoder_engine(decoder) : NULL,
                                 .expected = most};
    odct_pool_for(decoder->pool, most, most > WAVE_JOBS / 32 ? SLOW_GRAIN : 1, plan_next, batch);
    odct_series_end(&batch->files);
}

/* For the thread that is about to take job `i` of the wave, and then most likely the next ones. */
static void prefetch_after(const odct_batch *batch, size_t i, size_t end)
{
    const odct_job *next = &batch->jobs[batch->wave + i + 1];
    if (batch->wave + i + 2 >= end)
        return;
    odct_prefetch(next + 1, sizeof *next);
    odct_prefetch(next->entries, sizeof *next->entries);
    odct_prefetch(next->file.data, ODCT_MIN(next->file.size, USUAL_HEADER_SIZE));
}

static void plan_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    prefetch_after(batch, i, batch->job_count);
    odct_job_plan(&batch->jobs[batch->wave + i], NULL);
}

static void route_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_job *job = &batch->jobs[batch->wave + i];
    const double start = odct_profiler_start(&batch->decoder->profiler);
    prefetch_after(batch, i, batch->taken);
    job->load = batch->expected;
    if (!odct_job_heed_cancel(job))
        odct_route_choose(job);
    odct_profiler_stop(&batch->decoder->profiler, ODCT_ROW_PLAN, start);
}

/* Takes a cancelled batch's jobs out of the queues in which they would wait for other batches. */
static void withdraw_jobs(odct_batch *batch)
{
    odct_decoder *decoder = batch->decoder;
    odct_backlog_exempt(batch->control.backlog, &batch->waiter);
    odct_host_memory_drop_cancelled(&decoder->host_memory);
    odct_pool_hasten(decoder->pool, &batch->control);
    if (decoder->engine)
        odct_engine_withdraw(decoder->engine, &batch->control);
}

static void await_wave(void *argument);

static void start_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_job *first = batch->jobs + batch->wave, *end = batch->jobs + batch->taken;
    odct_error error;
    const odct_status passed = odct_commands_finish(&batch->gate, &error);
    uint64_t weight = 0;
    for (odct_job *job = first; job < end; job++) {
        if (passed != ODCT_OK && job->state == ODCT_JOB_PLANNED && odct_job_buffer(job))
            odct_job_judge(job, passed, &error);
        weight += odct_job_weight(job);
    }
    odct_backlog_change(batch->control.backlog, weight - batch->wave_bytes, 0);
    odct_route_start(first, (size_t)(end - first));
    if (batch->control.is_cancelled) /* That may have come too early to find these. */
        withdraw_jobs(batch);

    batch->wave = batch->taken;
    if (batch->wave < batch->job_count)
        await_wave(batch);
    else
        odct_decoder_count_down(batch->decoder, &batch->remaining);
}

static void plan_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_decoder *decoder = batch->decoder;
    const size_t most = ODCT_MIN(batch->job_count - batch->wave, WAVE_JOBS);
    batch->wave_bytes = 0;
    if (batch->reads) {
        read_wave(batch, most);
    } else {
        odct_pool_for(decoder->pool, most, QUICK_GRAIN / 2, plan_one, batch);
        batch->taken += most;
    }
    if (batch->taken == batch->wave) {
        await_wave(batch);
        return;
    }

    odct_job *first = batch->jobs + batch->wave, *end = batch->jobs + batch->taken;
    for (odct_job *job = first; job < end; job++) {
        if (batch->allocates)
            allocate_places(job);
        if (job->state == ODCT_JOB_PLANNED)
            odct_load_add(&batch->load, &job->header, job->outputs);
    }
    batch->expected =
        odct_load_scaled(batch->load, (double)batch->job_count / (double)batch->taken);
    if (batch->wave == 0 && decoder->automatic && decoder->state == ODCT_DEVICE_UNTRIED)
        odct_decoder_note_host_work(decoder, &batch->expected, batch->job_count,
                                    batch->control.params.to_come);
    lend_places(decoder, first->entries, end[-1].entries + end[-1].entry_count);
    odct_pool_for(decoder->pool, (size_t)(end - first),
                  batch->load.progressive_bytes ? SLOW_GRAIN : QUICK_GRAIN, route_one, batch);
    await_gate(batch, start_wave);
}

/* Only a batch whose gate is open adds to the backlog, which therefore always clears. */
static void await_wave(void *argument)
{
    odct_batch *batch = argument;
    batch->waiter.task = (odct_task){.run = plan_wave, .argument = batch, .owner = &batch->control};
    odct_backlog_await(batch->control.backlog, &batch->waiter);
}

/* With a lender of its own, since the decoder's locks may be held for good. */
static void decode_inherited(odct_batch *batch)
{
    odct_lender lender;
    odct_lender_init(&lender, NULL, false);
    for (odct_job *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
        odct_series memory = {.lender = &lender};
        odct_job_plan(job, &memory);
        odct_series_end(&memory);
        allocate_places(job);
        if (job->state == ODCT_JOB_PLANNED)
            odct_route_inherited(job);
        odct_job_conclude(job);
    }
    odct_lender_close(&lender);
}

static void find_pinned_files(odct_batch *batch)
{
    const odct_block *hint = NULL;
    for (odct_job *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
        const bool is_read =
            job->source == ODCT_SOURCE_PATH || job->source == ODCT_SOURCE_DESCRIPTOR;
        batch->reads |= is_read;
        if (!is_read && job->file.data)
            hint = job->pinned =
                odct_lender_find(&batch->decoder->lenders[ODCT_FOR_BORROWERS], job->file, hint);
    }
}

void odct_batch_begin(odct_batch *batch)
{
    accept_buffers(batch);
    if (batch->inherited) {
        decode_inherited(batch);
        return;
    }
    find_pinned_files(batch);
    batch->remaining = batch->job_count + 1;
    batch->waiter.rank = odct_decoder_begin_batch(batch->decoder);
    batch->task = (odct_task){.run = plan_wave, .argument = batch};
    if (!batch->job_count)
        odct_decoder_count_down(batch->decoder, &batch->remaining);
    else if (batch->reads)
        await_gate(batch, await_wave);
    else
        odct_pool_post(batch->decoder->pool, &batch->task,
                       odct_is_urgent(&batch->control) ? ODCT_RANK_URGENT : ODCT_RANK_STEERING);
}

static void cancel_jobs(void *argument)
{
    odct_batch *batch = argument;
    withdraw_jobs(batch);
    odct_decoder_count_down(batch->decoder, &batch->remaining);
}

void odct_batch_abandon(odct_batch *batch)
{
    if (batch->inherited || atomic_exchange(&batch->control.is_cancelled, true) ||
        !odct_decoder_count_up(batch->decoder, &batch->remaining))
        return;
    batch->cancelling = (odct_task){.run = cancel_jobs, .argument = batch};
    odct_pool_post(batch->decoder->pool, &batch->cancelling, ODCT_RANK_URGENT);
}

void odct_batch_destroy(odct_batch *batch)
{
    odct_decoder *decoder = batch->decoder;
    odct_decoder_wait(decoder, &batch->remaining, INFINITY);
    for (size_t i = 0; i < batch->job_count; i++)
        odct_job_clear(&batch->jobs[i]);
    for (int i = 0; !batch->inherited && i < ODCT_LENDERS; i++)
        odct_lender_age(&decoder->lenders[i]);
    if (!batch->inherited)
        odct_decoder_release_batch(decoder);
    free(batch);
}
