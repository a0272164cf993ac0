/* Batches: submitting requests, planning them on the pool, and handing out their results. */
#include "route.h"

#include "engine/gate.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Headers are read in a few microseconds each, so a thread takes this many at a time. */
enum { PLAN_GRAIN = 32 };

struct odct_batch {
    odct_party party;
    pid_t process;
    bool inherited;  /* Its decoder came through fork(), so it was decoded on submission. */
    bool use_malloc; /* Instead of lending. */
    odct_gate gate;  /* Behind what the application had queued, if any output is a buffer. */
    odct_loan *loans;
    odct_task task;
    size_t count;
    odct_job jobs[];
};

static void fail_buffer_jobs(odct_batch *batch, odct_status status, const odct_error *error)
{
    for (odct_job *job = batch->jobs; job < batch->jobs + batch->count; job++)
        if (job->work.output.buffer && job->status >= ODCT_OK)
            odct_job_report(job, status, error);
}

/* Finds the room in each of the application's buffers, and marks the point in its queue after which
 * they may be written. */
static void accept_buffers(odct_batch *batch)
{
    odct_engine *engine = NULL;
    odct_error error;
    odct_status status = ODCT_OK;
    cl_mem known = NULL;
    size_t size = 0;
    for (odct_job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        const odct_output *output = &job->work.output;
        if (!output->buffer || job->status != ODCT_OK)
            continue;
        if (output->buffer != known) {
            status = odct_decoder_start(batch->party.decoder, &engine, &error);
            if (status == ODCT_OK)
                status = odct_buffer_size(odct_engine_context(engine), output->buffer, true, &size,
                                          &error);
            known = output->buffer;
        }
        job->capacity = size - ODCT_MIN(size, output->offset);
        odct_job_report(job, status, &error);
    }
    if (!engine)
        return;
    status = odct_gate_close(&batch->gate, odct_engine_context(engine)->application, &error);
    if (status != ODCT_OK)
        fail_buffer_jobs(batch, status, &error);
}

static void report_no_memory(odct_job *job)
{
    odct_error error;
    odct_job_report(job, ODCT_NO_MEMORY(&error), &error);
}

static void allocate_pixels(odct_job *job)
{
    if (!odct_job_needs_memory(job))
        return;
    job->work.output.pixels = malloc(job->work.image.recipe.shape.size);
    job->owns_pixels = true;
    if (!job->work.output.pixels)
        report_no_memory(job);
}

static uint64_t loan_size(const odct_job *job)
{
    const uint64_t size = odct_job_needs_memory(job) ? job->work.image.recipe.shape.size : 0;
    return ODCT_ROUND_UP(size, ODCT_OUTPUT_ALIGNMENT);
}

static void lend_pixels(odct_batch *batch)
{
    odct_decoder *decoder = batch->party.decoder;
    const odct_context *context =
        decoder->state == ODCT_DEVICE_READY ? odct_engine_context(decoder->engine) : NULL;
    uint64_t remaining = 0, used = 0;
    for (size_t i = 0; i < batch->count; i++)
        remaining += loan_size(&batch->jobs[i]);

    for (odct_job *job = batch->jobs; remaining; job++) {
        const uint64_t size = loan_size(job);
        if (!size)
            continue;
        odct_loan *loan = batch->loans;
        if (!loan || used + size > loan->memory.size) {
            loan = odct_lender_lend(&decoder->lender, context, size, remaining);
            if (loan) {
                loan->next = batch->loans;
                batch->loans = loan;
                used = 0;
            }
        }
        if (loan) {
            job->work.output.pixels = loan->memory.bytes + used;
            job->work.output.pinned = loan->memory.buffer != NULL;
            used += size;
        } else {
            report_no_memory(job);
        }
        remaining -= size;
    }
}

static void plan_job(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_profiler *profiler = &batch->party.decoder->profiler;
    const double start = odct_profiler_start(profiler);
    odct_job_plan(&batch->jobs[i]);
    if (batch->use_malloc)
        allocate_pixels(&batch->jobs[i]);
    odct_profiler_stop(profiler, ODCT_ROW_PLAN, start);
}

static void route_job(void *argument, size_t i)
{
    odct_batch *batch = argument;
    odct_profiler *profiler = &batch->party.decoder->profiler;
    const double start = odct_profiler_start(profiler);
    odct_route_choose(&batch->jobs[i]);
    odct_profiler_stop(profiler, ODCT_ROW_PLAN, start);
}

static void sum_up(odct_batch *batch)
{
    odct_party *party = &batch->party;
    double total = 0, longest = 0;
    for (const odct_job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        const odct_image *image = &job->work.image;
        if (job->status < ODCT_OK)
            continue;
        party->bytes += image->file.size;
        if (image->frame.process == ODCT_PROCESS_PROGRESSIVE && !image->frame.arithmetic)
            party->progressive_bytes += image->file.size;
        const double seconds = odct_job_host_seconds(job);
        total += seconds;
        longest = ODCT_MAX(longest, seconds);
    }
    party->host_seconds = ODCT_MAX(total / party->decoder->params.threads, longest);
}

static void start_batch(void *argument)
{
    odct_batch *batch = argument;
    odct_error error;
    const odct_status status = odct_gate_pass(&batch->gate, &error);
    if (status != ODCT_OK)
        fail_buffer_jobs(batch, status, &error);
    if (batch->count)
        odct_route_start(batch->jobs, batch->count);
    odct_decoder_count_down(batch->party.decoder, &batch->party.remaining);
}

static void plan_batch(void *argument)
{
    odct_batch *batch = argument;
    odct_decoder *decoder = batch->party.decoder;
    odct_pool_for(decoder->pool, batch->count, PLAN_GRAIN, plan_job, batch);
    sum_up(batch);
    if (decoder->automatic && decoder->state == ODCT_DEVICE_UNTRIED)
        odct_decoder_note_host_work(decoder, batch->party.host_seconds, batch->count);
    lend_pixels(batch);
    odct_pool_for(decoder->pool, batch->count,
                  batch->party.progressive_bytes ? PLAN_GRAIN / 8 : 4 * PLAN_GRAIN, route_job,
                  batch);
    odct_gate_await(&batch->gate, decoder->pool,
                    (odct_task){.run = start_batch, .argument = batch});
}

static odct_status submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                          bool use_malloc, odct_batch **result, odct_error *error)
{
    if (result)
        *result = NULL;
    if (!decoder || !result || (count && !odct_sized_valid(requests)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a decoder, and requests initialised with ODCT_REQUEST_INIT");
    const bool countable = count <= (SIZE_MAX - sizeof(odct_batch)) / sizeof(odct_job);
    odct_batch *batch = countable ? calloc(1, sizeof *batch + count * sizeof(odct_job)) : NULL;
    *result = batch;
    if (!batch)
        return ODCT_NO_MEMORY(error);
    batch->party.decoder = decoder;
    batch->process = getpid();
    batch->inherited = odct_decoder_is_inherited(decoder);
    batch->use_malloc = use_malloc;
    batch->count = count;
    for (size_t i = 0; i < count; i++) {
        /* The caller's layout of the struct, not ours, gives the array's stride. */
        const void *request = (const char *)requests + i * requests->struct_size;
        odct_job_accept(&batch->jobs[i], &batch->party, request);
    }
    accept_buffers(batch);

    if (batch->inherited) {
        for (odct_job *job = batch->jobs; job < batch->jobs + count; job++) {
            odct_job_plan(job);
            allocate_pixels(job);
            odct_route_inherited(job);
        }
        return ODCT_OK;
    }
    batch->party.remaining = count + 1; /* The jobs, and their planning. */
    batch->task = (odct_task){.run = plan_batch, .argument = batch};
    odct_decoder_begin_batch(decoder);
    odct_pool_post(decoder->pool, &batch->task, true);
    return ODCT_OK;
}

odct_status odct_submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                        odct_batch **batch, odct_error *error)
{
    return submit(decoder, requests, count, false, batch, error);
}

/* A child cannot finish its parent's batch, and may not even be able to read pinned memory. */
static bool is_parents(const odct_batch *batch)
{
    return batch->process != getpid();
}

odct_status odct_batch_wait(odct_batch *batch)
{
    if (!batch)
        return ODCT_ERR_ARGUMENT;
    if (is_parents(batch))
        return ODCT_ERR_NO_DEVICE;
    odct_decoder_wait(batch->party.decoder, &batch->party.remaining);
    odct_status worst = ODCT_OK;
    for (size_t i = 0; i < batch->count && worst >= ODCT_OK; i++)
        if (batch->jobs[i].status != ODCT_OK)
            worst = batch->jobs[i].status;
    return worst;
}

static odct_status give_failure(odct_result *result, odct_status status, const char *message)
{
    odct_result ours = {.status = status, .route = ODCT_ROUTE_HOST, .reason = ""};
    snprintf(ours.message, sizeof ours.message, "%.511s", message);
    odct_sized_write(result, &ours, sizeof ours);
    return status;
}

odct_status odct_batch_result(odct_batch *batch, size_t index, odct_result *result)
{
    if (!odct_sized_valid(result))
        return ODCT_ERR_ARGUMENT;
    if (!batch || index >= batch->count)
        return give_failure(result, ODCT_ERR_ARGUMENT, "the batch has no image of this index");
    if (is_parents(batch))
        return give_failure(result, ODCT_ERR_NO_DEVICE, "the batch was submitted before fork()");
    odct_decoder_wait(batch->party.decoder, &batch->party.remaining);
    odct_result ours;
    odct_job_result(&batch->jobs[index], &ours);
    odct_sized_write(result, &ours, sizeof ours);
    return ours.status;
}

void odct_batch_release(odct_batch *batch)
{
    if (!batch || is_parents(batch))
        return;
    odct_decoder *decoder = batch->party.decoder;
    odct_decoder_wait(decoder, &batch->party.remaining);
    for (size_t i = 0; i < batch->count; i++)
        odct_job_clear(&batch->jobs[i]);
    if (!batch->inherited) {
        odct_lender_take_back(&decoder->lender, batch->loans);
        odct_decoder_unref(decoder);
    }
    free(batch);
}

odct_status odct_decode(odct_decoder *decoder, const odct_request *request, odct_result *result)
{
    if (!odct_sized_valid(result))
        return ODCT_ERR_ARGUMENT;
    odct_batch *batch;
    odct_error error;
    odct_status status = submit(decoder, request, 1, true, &batch, &error);
    if (status != ODCT_OK)
        return give_failure(result, status, error.message);
    status = odct_batch_result(batch, 0, result);
    if (status >= ODCT_OK)
        batch->jobs[0].owns_pixels = false; /* They are the caller's now. */
    odct_batch_release(batch);
    return status;
}
