/* A decoder's life: creating it, starting or giving up its device, and destroying it. */
#include "sched/decoder.h"

#include "cl/devices.h"
#include "cl/room.h"
#include "steps/host_weights.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/process.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Files are read this far ahead of their decoding. With the last reads and the ends of blocks, that
 * stays in the half of the default pinned memory that they may have. */
#define MAX_BACKLOG (160 * ODCT_MIB)

/* Urgent batches have one of their own, so that they never wait for the others' to clear. */
#define MAX_URGENT_BACKLOG (64 * ODCT_MIB)

/* For libjpeg-turbo's whole-image buffers: those of 14 progressive photos of 24 MP. */
#define MAX_HOST_MEMORY ODCT_GIB

bool odct_decoder_is_inherited(const odct_decoder *decoder)
{
    return decoder->process != odct_process_id();
}

static void record_failure(odct_decoder *decoder, odct_status status, const odct_error *why)
{
    decoder->failure_status = status;
    decoder->failure = *why;
    decoder->state = ODCT_DEVICE_GIVEN_UP;
}

static odct_file lend_files(void *context, uint64_t size, size_t count)
{
    odct_decoder *decoder = context;
    const odct_loan loan = odct_lend(&decoder->lenders[ODCT_FOR_OUTPUTS], decoder->engine, size);
    if (loan.block)
        odct_block_share(loan.block, count - 1);
    return (odct_file){loan.bytes, (size_t)size, .loan = loan.block};
}

static odct_status create_engine(odct_decoder *decoder, cl_device_id device,
                                 cl_command_queue application, odct_error *error)
{
    const odct_engine_params params = {
        .device = device,
        .application = application,
        .budget = {decoder->params.device_memory, decoder->params.pinned_memory},
        .pool = decoder->pool,
        .profiler = &decoder->profiler,
        .files = {lend_files, decoder},
    };
    odct_engine *engine = NULL;
    const odct_status status = odct_engine_create(&params, &engine, error);
    decoder->engine = engine;
    return status;
}

static odct_status try_device(cl_device_id device, void *decoder, odct_error *error)
{
    return create_engine(decoder, device, NULL, error);
}

/* Needs `start_lock`, unless the decoder is still being created. */
static void start_engine(odct_decoder *decoder, cl_command_queue application, bool only_gpu)
{
    const odct_cl_attempt attempt = {try_device, decoder};
    odct_error why;
    const odct_status status = application ? create_engine(decoder, NULL, application, &why)
                               : only_gpu  ? odct_cl_start_any_gpu(attempt, &why)
                                           : odct_cl_start(decoder->params.device, attempt, &why);
    if (status != ODCT_OK) {
        record_failure(decoder, status, &why);
    } else if (decoder->engine) {
        decoder->state = ODCT_DEVICE_READY;
    } else {
        decoder->why_no_gpu = why;
        decoder->state = ODCT_DEVICE_NO_GPU;
    }
}

static void hold_back(odct_decoder *decoder)
{
    odct_device_state untried = ODCT_DEVICE_UNTRIED;
    atomic_compare_exchange_strong(&decoder->state, &untried, ODCT_DEVICE_HELD_BACK);
}

static void *start_in_background(void *argument)
{
    odct_decoder *decoder = argument;
    if (!odct_cl_has_threads())
        hold_back(decoder);
    pthread_mutex_lock(&decoder->start_lock);
    if (decoder->state == ODCT_DEVICE_UNTRIED)
        start_engine(decoder, NULL, true);
    pthread_mutex_unlock(&decoder->start_lock);
    return NULL;
}

static odct_status report_failure(const odct_decoder *decoder, odct_error *error)
{
    return ODCT_FAIL(error, decoder->failure_status, "%s", decoder->failure.message);
}

odct_status odct_decoder_start(odct_decoder *decoder, odct_engine **engine, odct_error *error)
{
    if (odct_decoder_is_inherited(decoder))
        return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                         "a decoder that came through fork() cannot use OpenCL: spawn the process "
                         "instead");
    if (decoder->state < ODCT_DEVICE_READY) {
        pthread_mutex_lock(&decoder->start_lock);
        if (decoder->state < ODCT_DEVICE_READY)
            start_engine(decoder, NULL, false);
        pthread_mutex_unlock(&decoder->start_lock);
    }
    *engine = decoder->engine;
    return decoder->state == ODCT_DEVICE_READY ? ODCT_OK : report_failure(decoder, error);
}

/* The start has a thread of its own, so that even a pool of one goes on decoding meanwhile. */
void odct_decoder_note_host_work(odct_decoder *decoder, const odct_load *load, size_t images,
                                 size_t to_come)
{
    pthread_mutex_lock(&decoder->lock);
    const unsigned threads = decoder->params.threads;
    odct_host_work_add(&decoder->host_work, load, images, threads, decoder->batches_in_flight);
    if (!decoder->has_paid && odct_start_pays(&decoder->host_work, to_come, threads)) {
        decoder->has_paid = true;
        decoder->has_starter = odct_cl_has_memory_and_files() &&
                               odct_thread_start(&decoder->starter, start_in_background, decoder);
        if (!decoder->has_starter)
            hold_back(decoder);
    }
    pthread_mutex_unlock(&decoder->lock);
}

void odct_decoder_give_up(odct_decoder *decoder, const odct_error *why)
{
    pthread_mutex_lock(&decoder->start_lock);
    if (decoder->state != ODCT_DEVICE_GIVEN_UP)
        record_failure(decoder, ODCT_ERR_DEVICE, why);
    pthread_mutex_unlock(&decoder->start_lock);
}

odct_status odct_decoder_open(const odct_decoder_params *params, cl_command_queue application,
                              odct_decoder **result, odct_error *error)
{
    odct_decoder *decoder = malloc(sizeof *decoder);
    if (!decoder)
        return ODCT_NO_MEMORY(error);
    odct_pool *pool = odct_pool_create(params->threads);
    *decoder = (odct_decoder){
        .params = *params,
        .automatic =
            params->route == ODCT_ROUTE_AUTO && !application && !strcasecmp(params->device, "auto"),
        .process = odct_process_id(),
        .references = 1,
        .pool = pool,
        .backlog = {pool, ODCT_RANK_WORK, MAX_BACKLOG, .lock = PTHREAD_MUTEX_INITIALIZER},
        .urgent_backlog = {pool, ODCT_RANK_URGENT, MAX_URGENT_BACKLOG,
                           .lock = PTHREAD_MUTEX_INITIALIZER},
        .host_memory = {pool, MAX_HOST_MEMORY, .lock = PTHREAD_MUTEX_INITIALIZER},
        .output_budget = {.decoder = decoder, .lock = PTHREAD_MUTEX_INITIALIZER},
        .profiler.lock = PTHREAD_MUTEX_INITIALIZER,
        .start_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    decoder->params.device = strdup(params->device);
    for (int i = 0; i < ODCT_LENDERS; i++)
        odct_lender_init(&decoder->lenders[i], pool, i == ODCT_FOR_READING);

    odct_status status = ODCT_OK;
    if (!odct_alarm_init(&decoder->batch_finished) || !pool || !decoder->params.device) {
        status = ODCT_FAIL(error, ODCT_ERR_MEMORY, "out of host memory or threads");
    } else if (application || (!decoder->automatic && params->route != ODCT_ROUTE_HOST)) {
        start_engine(decoder, application, false);
        if (decoder->state != ODCT_DEVICE_READY)
            status = report_failure(decoder, error);
    }
    if (status == ODCT_OK)
        *result = decoder;
    else
        odct_decoder_close(decoder);
    return status;
}

odct_engine *odct_decoder_engine(const odct_decoder *decoder)
{
    return decoder->state == ODCT_DEVICE_READY ? decoder->engine : NULL;
}

bool odct_decoder_has_gpu(const odct_decoder *decoder)
{
    const odct_engine *engine = odct_decoder_engine(decoder);
    return engine && odct_engine_context(engine)->info.type == ODCT_DEVICE_GPU;
}

/* Needs the lock. */
static void count_in_flight(odct_decoder *decoder)
{
    if (decoder->batches_in_flight++ > 0)
        return;
    /* A caller with more batches than this and the last works ahead, and waits for none. */
    const bool works_ahead = decoder->unreleased > 2;
    const double now = odct_now(), last = decoder->idle_since - decoder->busy_since;
    if (odct_decoder_has_gpu(decoder) && !works_ahead)
        odct_pool_stay_awake(decoder->pool, odct_awake_seconds(now - decoder->idle_since, last));
    decoder->busy_since = now;
}

uint64_t odct_decoder_begin_batch(odct_decoder *decoder)
{
    decoder->references++;
    decoder->unreleased++;
    pthread_mutex_lock(&decoder->lock);
    const uint64_t number = decoder->batches_begun++;
    count_in_flight(decoder);
    pthread_mutex_unlock(&decoder->lock);
    return number;
}

bool odct_decoder_resume_batch(odct_decoder *decoder)
{
    pthread_mutex_lock(&decoder->lock);
    const bool is_open = !decoder->is_closed;
    if (is_open)
        count_in_flight(decoder);
    pthread_mutex_unlock(&decoder->lock);
    return is_open;
}

void odct_decoder_count_down(odct_decoder *decoder, atomic_size_t *remaining)
{
    size_t count = *remaining;
    while (count > 1)
        if (atomic_compare_exchange_weak(remaining, &count, count - 1))
            return;
    /* Under the lock, so that the caller's next batch finds this one gone. The batch may be freed
     * at once. The decoder is not, because it waits for this thread. */
    pthread_mutex_lock(&decoder->lock);
    if (--*remaining == 0) {
        if (--decoder->batches_in_flight == 0)
            decoder->idle_since = odct_now();
        pthread_cond_broadcast(&decoder->batch_finished);
    }
    pthread_mutex_unlock(&decoder->lock);
}

void odct_decoder_count_down_portion(odct_decoder *decoder, atomic_size_t *remaining)
{
    if (--*remaining)
        return;
    pthread_mutex_lock(&decoder->lock);
    pthread_cond_broadcast(&decoder->batch_finished);
    pthread_mutex_unlock(&decoder->lock);
}

bool odct_decoder_count_up(odct_decoder *decoder, atomic_size_t *remaining)
{
    pthread_mutex_lock(&decoder->lock);
    const bool is_in_flight = *remaining > 0;
    if (is_in_flight)
        ++*remaining;
    pthread_mutex_unlock(&decoder->lock);
    return is_in_flight;
}

bool odct_decoder_wait(odct_decoder *decoder, const atomic_size_t *remaining, double seconds)
{
    if (!*remaining)
        return true;
    const double due = odct_now() + seconds;
    pthread_mutex_lock(&decoder->lock);
    while (*remaining && odct_now() < due)
        odct_alarm_wait(&decoder->batch_finished, &decoder->lock, due);
    pthread_mutex_unlock(&decoder->lock);
    return !*remaining;
}

void odct_decoder_release_batch(odct_decoder *decoder)
{
    decoder->unreleased--;
    odct_decoder_unref(decoder);
}

void odct_decoder_unref(odct_decoder *decoder)
{
    if (--decoder->references)
        return;
    odct_pool_destroy(decoder->pool);
    odct_engine_destroy(decoder->engine);
    free((void *)decoder->params.device);
    free(decoder);
}

void odct_decoder_close(odct_decoder *decoder)
{
    odct_portion_leave(&decoder->output_budget, NULL);
    pthread_mutex_lock(&decoder->lock);
    while (decoder->batches_in_flight)
        pthread_cond_wait(&decoder->batch_finished, &decoder->lock);
    decoder->is_closed = true;
    pthread_mutex_unlock(&decoder->lock);
    if (decoder->has_starter)
        pthread_join(decoder->starter, NULL);
    odct_pool_close(decoder->pool);
    odct_host_weights_forget(); /* Any other decoder soon makes its own again. */
    for (int i = 0; i < ODCT_LENDERS; i++)
        odct_lender_close(&decoder->lenders[i]);
    odct_engine_close(decoder->engine);
    odct_decoder_unref(decoder);
}
