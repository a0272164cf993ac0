/* Taking a batch's jobs through reading, planning and routing, a wave at a time. So decoding starts
 * early, and the memory for files and device jobs does not grow with the batch. */
#include "sched/waves.h"

#include "sched/ending.h"
#include "sched/places.h"
#include "sched/planning.h"
#include "sched/route.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/prefetch.h"

/* A wave ends after this many jobs, or once it has read this much. */
enum { WAVE_JOBS = 4096 };
#define WAVE_BYTES (32 * ODCT_MIB)

/* The jobs of a batch this small take less than a lender's smallest block, so malloc() has them. */
enum { FEW_REQUESTS = 16 };

/* With the standard tables, and without metadata. */
enum { USUAL_HEADER_SIZE = 704 };

/* Jobs that are worth waking a thread for: to read or list progressive scans, and otherwise. */
enum { SLOW_GRAIN = 4, QUICK_GRAIN = 128 };

static odct_job *job_at(const odct_batch *batch, size_t source)
{
    return odct_job_at(&batch->array, source);
}

bool odct_waves_make_room(odct_batch *batch)
{
    const odct_accepted *accepted = &batch->accepted;
    const size_t left = accepted->source_count - batch->started;
    const bool is_lent = !batch->inherited && accepted->output_count > FEW_REQUESTS;
    return odct_job_array_create(&batch->array, accepted, batch->started,
                                 is_lent && !batch->is_held ? ODCT_MIN(left, WAVE_JOBS) : left,
                                 is_lent ? &batch->decoder->lenders[ODCT_FOR_JOBS] : NULL);
}

static odct_job *open_job(odct_batch *batch, size_t source)
{
    if (!batch->is_resumed)
        return odct_job_open(&batch->array, &batch->control, source);
    odct_job_reopen(job_at(batch, source));
    return job_at(batch, source);
}

static void route(odct_job *job, odct_load load)
{
    const double start = odct_profiler_start(&job->decoder->profiler);
    job->load = load;
    odct_route_choose(job);
    odct_profiler_stop(&job->decoder->profiler, ODCT_ROW_PLAN, start);
}

/* Every job starts on the host route, and choosing that again does no harm. */
static bool needs_route(odct_job *job)
{
    return !odct_job_heed_cancel(job) && job->route == ODCT_ROUTE_HOST;
}

/* It also notes what the wave has to know of the job. If the route does not depend on the rest of
 * the wave, it is chosen now, while this thread has the job in its caches. */
static odct_job *plan_job(odct_batch *batch, size_t source, odct_loan_group *memory)
{
    odct_job *job = open_job(batch, source);
    odct_job_plan(job, memory);
    if (batch->control.allocates || batch->inherited)
        odct_allocate_places(job);
    job->lacks_place = odct_lacks_place(job);
    if (job->state != ODCT_JOB_PLANNED || batch->inherited)
        return job;
    if (batch->expected.bytes && !job->lacks_place && odct_route_needs_only_bytes(job))
        route(job, batch->expected);
    job->load = odct_load_of(&job->header, job->outputs);
    return job;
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
    const odct_job *job = plan_job(batch, batch->taken++, &batch->files);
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

/* Both of these are for a thread that is about to take the job of this source, and then most likely
 * the next ones. */
static void prefetch_header(const odct_batch *batch, size_t source)
{
    const odct_accepted *accepted = &batch->accepted;
    if (source + 4 >= accepted->source_count)
        return;
    const odct_accepted_source *later = &accepted->sources[source + 2];
    odct_prefetch(later + 2, sizeof *later);
    odct_prefetch(&accepted->outputs[later->first_request], sizeof *accepted->outputs);
    const odct_bytes file = later->file;
    odct_prefetch(file.data, ODCT_MIN(file.size, USUAL_HEADER_SIZE));
}

static void prefetch_jobs(const odct_batch *batch, size_t source, size_t end)
{
    if (source + 2 >= end)
        return;
    const odct_job *next = job_at(batch, source + 1);
    odct_prefetch(next + 1, offsetof(odct_job, device_job));
    odct_prefetch(next->entries, offsetof(odct_entry, output.plan.usual));
    odct_prefetch(next->file.data, ODCT_MIN(next->file.size, USUAL_HEADER_SIZE));
}

static void plan_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    if (batch->is_resumed)
        prefetch_jobs(batch, batch->started + i, batch->array.end);
    else
        prefetch_header(batch, batch->started + i);
    plan_job(batch, batch->started + i, NULL);
}

static void route_one(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_job *job = job_at(batch, batch->started + i);
    if (!needs_route(job))
        return;
    prefetch_jobs(batch, batch->started + i, batch->admitted);
    route(job, batch->expected);
}

void odct_waves_withdraw(odct_batch *batch)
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

/* Returns whether any jobs are left, and there is memory for the next of them. */
static bool has_more_jobs(odct_batch *batch)
{
    if (batch->started < batch->array.end)
        return true;
    if (batch->array.loan)
        odct_job_array_release(&batch->array);
    const size_t count = batch->accepted.source_count;
    if (batch->started < count && odct_waves_make_room(batch))
        return true;
    for (size_t source = batch->started; source < count; source++)
        odct_end_without_job(&batch->control, source);
    return false;
}

static void start_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_job *first = job_at(batch, batch->started), *end = job_at(batch, batch->admitted);
    odct_error error;
    const odct_status passed = odct_commands_finish(&batch->fence.commands, &error);
    uint64_t weight = 0;
    for (odct_job *job = first; job < end; job++) {
        if (end - job > ODCT_JOBS_AHEAD)
            odct_prefetch(job + ODCT_JOBS_AHEAD, offsetof(odct_job, decoder));
        if (passed != ODCT_OK && job->state == ODCT_JOB_PLANNED && odct_job_buffer(job))
            odct_job_judge(job, passed, &error);
        weight += odct_job_weight(job);
    }
    odct_backlog_change(batch->control.backlog, weight, atomic_exchange(&batch->wave_bytes, 0));
    odct_route_start(first, (size_t)(end - first));
    if (batch->control.is_cancelled) /* That may have come too early to find these. */
        odct_waves_withdraw(batch);

    batch->started = batch->admitted;
    if (has_more_jobs(batch)) {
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
    odct_job *first = job_at(batch, batch->started);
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
    bool lacks_place = false, lacks_route = false;
    for (odct_job *job = first; job < first + count; job++) {
        job->load = batch->expected;
        if (needs_route(job)) {
            lacks_route = true;
            lacks_place |= job->lacks_place;
        }
    }
    const odct_job *last = &first[count - 1];
    if (lacks_place)
        odct_lend_places(decoder, first->entries, last->entries + last->entry_count);
    if (lacks_route)
        odct_pool_for(decoder->pool, count,
                      batch->load.progressive_bytes ? SLOW_GRAIN : QUICK_GRAIN, route_one, batch);
    await_fence(batch, start_wave);
}

static void plan_wave(void *argument)
{
    odct_batch *batch = argument;
    odct_decoder *decoder = batch->decoder;
    const size_t count = batch->accepted.source_count;
    const size_t most = ODCT_MIN(batch->array.end - batch->started, WAVE_JOBS);
    if (batch->accepted.reads) {
        read_files(batch, most, plan_next);
    } else {
        odct_pool_for(decoder->pool, most, QUICK_GRAIN / 2, plan_one, batch);
        batch->taken += most;
    }
    if (batch->taken == batch->started) {
        await_wave(batch);
        return;
    }

    const odct_job *end = job_at(batch, batch->taken);
    for (const odct_job *job = job_at(batch, batch->started); job < end; job++) {
        if (end - job > ODCT_JOBS_AHEAD)
            odct_prefetch(job + ODCT_JOBS_AHEAD, offsetof(odct_job, decoder));
        odct_load_add(&batch->load, &job->load);
    }
    batch->expected = odct_load_scaled(batch->load, (double)count / (double)batch->taken);
    if (batch->started == 0 && decoder->automatic && decoder->state == ODCT_DEVICE_UNTRIED)
        odct_decoder_note_host_work(decoder, &batch->expected, count,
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
    prefetch_header(batch, i);
    odct_job_parse(open_job(batch, i), &batch->files);
}

/* How many files are held is up to the caller, so they are no part of the backlog until then. */
static void parse_all(void *argument)
{
    odct_batch *batch = argument;
    if (batch->accepted.reads)
        read_files(batch, batch->accepted.source_count, parse_one);
    else
        odct_pool_for(batch->decoder->pool, batch->accepted.source_count, QUICK_GRAIN, parse_one,
                      batch);
    batch->accepted.reads = false;
    odct_decoder_count_down(batch->decoder, &batch->remaining);
}

void odct_waves_run_inherited(odct_batch *batch)
{
    for (size_t i = 0; i < batch->accepted.source_count; i++) {
        odct_loan_group memory = {.lender = &batch->own_lender};
        if (batch->is_held)
            odct_job_parse(open_job(batch, i), &memory);
        else
            plan_job(batch, i, &memory);
        odct_loan_group_end(&memory);
        if (batch->is_held)
            continue;
        odct_job *job = job_at(batch, i);
        if (job->state == ODCT_JOB_PLANNED)
            odct_route_inherited(job);
        odct_job_conclude(job);
    }
}

void odct_waves_launch(odct_batch *batch)
{
    const bool is_urgent = odct_is_urgent(&batch->control);
    const odct_rank rank = is_urgent ? ODCT_RANK_URGENT : ODCT_RANK_STEERING;
    batch->remaining = batch->is_held ? 1 : batch->accepted.source_count + 1;
    batch->task = (odct_task){
        .run = batch->is_held ? parse_all : plan_wave, .argument = batch, .owner = &batch->control};
    if (!batch->accepted.source_count)
        odct_decoder_count_down(batch->decoder, &batch->remaining);
    else if (batch->accepted.reads && !batch->is_held)
        await_fence(batch, await_wave);
    else if (batch->is_held && !batch->accepted.reads &&
             batch->accepted.source_count <= QUICK_GRAIN)
        parse_all(batch); /* A few headers take less time than waking a thread does. */
    else
        odct_pool_post(batch->decoder->pool, &batch->task,
                       batch->accepted.reads ? batch->control.backlog->rank : rank);
}
