/* Taking a batch's jobs through reading, planning and routing, a wave at a time. So decoding starts
 * early, and the memory for files and device jobs does not grow with the batch. */
#include "sched/batch.h"

#include "sched/ending.h"
#include "sched/places.h"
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

static bool is_fence_passed(void *argument)
{
    return odct_commands_are_done(&((odct_batch *)argument)->fence.commands);
}

/* Goes on with `next`: here if the fence is open, and otherwise on the pool once it is. */
static void await_fence(odct_batch *batch, void (*next)(void *argument))
{
    const bool was_closed = batch->fence.is_closed;
    batch->fence.is_closed = false;
    batch->task = (odct_task){.run = next, .argument = batch};
    if (was_closed && !is_fence_passed(batch))
        odct_pool_watch(batch->decoder->pool, &batch->task, 0, is_fence_passed);
    else
        next(batch);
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

/* Gives each of the next jobs a step that may read its file. */
static void read_files(odct_batch *batch, size_t count, void (*step)(void *argument, size_t index))
{
    odct_decoder *decoder = batch->decoder;
    const bool may_upload = decoder->params.route <= ODCT_ROUTE_DEVICE;
    batch->files = (odct_loan_group){.lender = &decoder->lenders[ODCT_FOR_READING],
                                     .engine = may_upload ? odct_decoder_engine(decoder) : NULL,
                                     .expected = count};
    odct_pool_for(decoder->pool, count, count > WAVE_JOBS / 32 ? SLOW_GRAIN : 1, step, batch);
    odct_loan_group_end(&batch->files);
}

/* For the thread that is about to take job `i` of the wave, and then most likely the next ones. */
static void prefetch_after(const odct_batch *batch, size_t i, size_t end)
{
    const odct_job *next = &batch->jobs[batch->started + i + 1];
    if (batch->started + i + 2 >= end)
        return;
    odct_prefetch(next + 1, sizeof *next);
    odct_prefetch(next->entries, sizeof *next->entries);
    odct_prefetch(next->file.data, ODCT_MIN(next->file.size, USUAL_HEADER_SIZE));
}

static void plan_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    prefetch_after(batch, i, batch->job_count);
    odct_job_plan(&batch->jobs[batch->started + i], NULL);
}

static void route_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_job *job = &batch->jobs[batch->started + i];
    const double start = odct_profiler_start(&batch->decoder->profiler);
    prefetch_after(batch, i, batch->admitted);
    job->load = batch->expected;
    if (!odct_job_heed_cancel(job))
        odct_route_choose(job);
    odct_profiler_stop(&batch->decoder->profiler, ODCT_ROW_PLAN, start);
}

/* Takes a cancelled batch's jobs out of the queues in which they would wait for other batches. */
static void withdraw_jobs(odct_batch *batch)
{
    odct_decoder *decoder = batch->decoder;
    odct_portion_leave(&decoder->output_budget, &batch->portion);
    odct_backlog_exempt(batch->control.backlog, &batch->waiter);
    odct_host_memory_drop_cancelled(&decoder->host_memory);
    odct_pool_hasten(decoder->pool, &batch->control);
    if (decoder->engine)
        odct_engine_withdraw(decoder->engine, &batch->control);
}

static void await_wave(void *argument);
static void admit_wave(void *argument);

static void start_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_job *first = batch->jobs + batch->started, *end = batch->jobs + batch->admitted;
    odct_error error;
    const odct_status passed = odct_commands_finish(&batch->fence.commands, &error);
    uint64_t weight = 0;
    for (odct_job *job = first; job < end; job++) {
        if (passed != ODCT_OK && job->state == ODCT_JOB_PLANNED && odct_job_buffer(job))
            odct_job_judge(job, passed, &error);
        weight += odct_job_weight(job);
    }
    odct_backlog_change(batch->control.backlog, weight, atomic_exchange(&batch->wave_bytes, 0));
    odct_route_start(first, (size_t)(end - first));
    if (batch->control.is_cancelled) /* That may have come too early to find these. */
        withdraw_jobs(batch);

    batch->started = batch->admitted;
    if (batch->started < batch->job_count) {
        (batch->started < batch->taken ? admit_wave : await_wave)(batch);
        return;
    }
    if (batch->control.portion)
        odct_decoder_count_down_portion(batch->decoder, &batch->portion.remaining);
    odct_decoder_count_down(batch->decoder, &batch->remaining);
}

/* Finds places and routes for as much of the wave as the budget has room for. Files that wait for
 * room leave the backlog, or they could keep an older batch from reading its own. */
static void admit_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_decoder *decoder = batch->decoder;
    odct_job *first = batch->jobs + batch->started;
    size_t count = batch->taken - batch->started;
    if (batch->control.portion)
        count = odct_portion_add(&decoder->output_budget, &batch->portion, first, count);
    if (count == 0) {
        odct_backlog_change(batch->control.backlog, 0, atomic_exchange(&batch->wave_bytes, 0));
        batch->task = (odct_task){.run = admit_wave, .argument = batch, .owner = &batch->control};
        odct_portion_pause(&decoder->output_budget, &batch->portion);
        return;
    }
    batch->admitted = batch->started + count;
    for (size_t i = 0; batch->control.is_cancelled && i < count; i++)
        odct_job_heed_cancel(&first[i]);
    const odct_job *last = &first[count - 1];
    odct_lend_places(decoder, first->entries, last->entries + last->entry_count);
    odct_pool_for(decoder->pool, count, batch->load.progressive_bytes ? SLOW_GRAIN : QUICK_GRAIN,
                  route_one, batch);
    await_fence(batch, start_wave);
}

static void plan_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_decoder *decoder = batch->decoder;
    const size_t most = ODCT_MIN(batch->job_count - batch->started, WAVE_JOBS);
    if (batch->reads) {
        read_files(batch, most, plan_next);
    } else {
        odct_pool_for(decoder->pool, most, QUICK_GRAIN / 2, plan_one, batch);
        batch->taken += most;
    }
    if (batch->taken == batch->started) {
        await_wave(batch);
        return;
    }

    odct_job *first = batch->jobs + batch->started, *end = batch->jobs + batch->taken;
    for (odct_job *job = first; job < end; job++) {
        if (batch->allocates)
            odct_allocate_places(job);
        if (job->state == ODCT_JOB_PLANNED)
            odct_load_add(&batch->load, &job->header, job->outputs);
    }
    batch->expected =
        odct_load_scaled(batch->load, (double)batch->job_count / (double)batch->taken);
    if (batch->started == 0 && decoder->automatic && decoder->state == ODCT_DEVICE_UNTRIED)
        odct_decoder_note_host_work(decoder, &batch->expected, batch->job_count,
                                    batch->control.params.to_come);
    admit_wave(batch);
}

/* Only a batch whose fence is open adds to the backlog, which therefore always clears. */
static void await_wave(void *argument)
{
    odct_batch *batch = argument;
    batch->waiter.task = (odct_task){.run = plan_wave, .argument = batch, .owner = &batch->control};
    odct_backlog_await(batch->control.backlog, &batch->waiter);
}

static void parse_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_job_parse(&batch->jobs[i], &batch->files);
}

/* How many files are held is up to the caller, so they are no part of the backlog until then. */
static void parse_all(void *argument)
{
    odct_batch *batch = argument;
    if (batch->reads)
        read_files(batch, batch->job_count, parse_one);
    else
        odct_pool_for(batch->decoder->pool, batch->job_count, QUICK_GRAIN, parse_one, batch);
    batch->reads = false;
    odct_decoder_count_down(batch->decoder, &batch->remaining);
}

/* After fork(), the calling thread does it all. */
static void run_inherited(odct_batch *batch)
{
    for (odct_job *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
        odct_loan_group memory = {.lender = &batch->own_lender};
        (batch->is_held ? odct_job_parse : odct_job_plan)(job, &memory);
        odct_loan_group_end(&memory);
        if (batch->is_held)
            continue;
        odct_allocate_places(job);
        if (job->state == ODCT_JOB_PLANNED)
            odct_route_inherited(job);
        odct_job_conclude(job);
    }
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

/* Starts a batch that is in flight, up to its end or to where it is held. */
static void launch(odct_batch *batch)
{
    const bool is_urgent = odct_is_urgent(&batch->control);
    const odct_rank rank = is_urgent ? ODCT_RANK_URGENT : ODCT_RANK_STEERING;
    batch->remaining = batch->is_held ? 1 : batch->job_count + 1;
    batch->task = (odct_task){
        .run = batch->is_held ? parse_all : plan_wave, .argument = batch, .owner = &batch->control};
    if (!batch->job_count)
        odct_decoder_count_down(batch->decoder, &batch->remaining);
    else if (batch->reads && !batch->is_held)
        await_fence(batch, await_wave);
    else if (batch->is_held && !batch->reads && batch->job_count <= QUICK_GRAIN)
        parse_all(batch); /* A few headers take less time than waking a thread does. */
    else
        odct_pool_post(batch->decoder->pool, &batch->task,
                       batch->reads ? batch->control.backlog->rank : rank);
}

void odct_batch_begin(odct_batch *batch)
{
    batch->is_held = batch->control.params.hold;
    if (!batch->is_held)
        odct_fence_set(&batch->fence, batch->decoder, batch->entries, batch->entry_count);
    if (batch->inherited) {
        odct_lender_init(&batch->own_lender, NULL, false);
        run_inherited(batch);
        return;
    }
    find_pinned_files(batch);
    batch->waiter.rank = odct_decoder_begin_batch(batch->decoder);
    if (batch->control.params.portion_size && batch->job_count) {
        batch->portion = (odct_portion){
            .limit = batch->control.params.portion_size, .remaining = 1, .task = &batch->task};
        batch->control.portion = &batch->portion;
        odct_portion_join(&batch->decoder->output_budget, &batch->portion);
    }
    launch(batch);
}

bool odct_batch_await(odct_batch *batch, double seconds)
{
    if (batch->portion.state != ODCT_PORTION_UNBOUNDED)
        odct_portion_leave(&batch->decoder->output_budget, &batch->portion);
    return odct_decoder_wait(batch->decoder, &batch->remaining, seconds);
}

size_t odct_batch_take_portion(odct_batch *batch)
{
    if (batch->control.portion && batch->dropped < batch->given) {
        while (batch->dropped < batch->given)
            odct_entry_drop_output(&batch->entries[batch->dropped++]);
        odct_portion_renew(&batch->decoder->output_budget, &batch->portion);
    }
    odct_decoder_wait(batch->decoder, &batch->portion.remaining, INFINITY);
    /* A portion that has ended stays so until another thread makes the batch leave the budget. */
    const size_t jobs = batch->started;
    if (batch->portion.state == ODCT_PORTION_FULL)
        return batch->given = (size_t)(batch->jobs[jobs].entries - batch->entries);
    odct_decoder_wait(batch->decoder, &batch->remaining, INFINITY);
    batch->given = batch->control.portion ? batch->entry_count : 0;
    return batch->entry_count;
}

bool odct_batch_go_on(odct_batch *batch)
{
    if (!batch->inherited && !odct_decoder_resume_batch(batch->decoder))
        return false;
    batch->is_held = false;
    odct_fence_set(&batch->fence, batch->decoder, batch->entries, batch->entry_count);
    (batch->inherited ? run_inherited : launch)(batch);
    return true;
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
    if (batch->portion.state != ODCT_PORTION_UNBOUNDED)
        odct_batch_abandon(batch);
    odct_decoder_wait(decoder, &batch->remaining, INFINITY);
    batch->control.is_cancelled = true;
    for (size_t i = 0; batch->is_held && i < batch->job_count; i++) {
        odct_job_heed_cancel(&batch->jobs[i]);
        odct_job_conclude(&batch->jobs[i]);
    }
    for (size_t i = 0; i < batch->job_count; i++)
        odct_job_clear(&batch->jobs[i]);
    if (batch->control.portion)
        odct_portion_leave(&decoder->output_budget, &batch->portion);
    for (int i = 0; !batch->inherited && i < ODCT_LENDERS; i++)
        odct_lender_age(&decoder->lenders[i]);
    if (batch->inherited)
        odct_lender_close(&batch->own_lender);
    else
        odct_decoder_release_batch(decoder);
    free(batch);
}
