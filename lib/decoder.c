/* A decoder's life: creating it, starting or giving up its device, and destroying it. */
#include "decoder.h"

#include "cl/devices.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

/* About what finding the platforms, a context and a cached program take together. Starting after
 * that much work on the host, a job of any length loses at most this long. */
#define START_SECONDS 0.6

/* With no other batch to fill the gaps, each wake-up adds to a batch's time. A GPU finishes a few
 * megabytes within this long; a batch that takes longer hardly notices them. */
#define AWAKE_SECONDS 2e-3

const char *odct_version(void)
{
    return PACKAGE_VERSION;
}

bool odct_decoder_is_inherited(const odct_decoder *decoder)
{
    return decoder->process != getpid();
}

static void record_failure(odct_decoder *decoder, odct_status status, const odct_error *why)
{
    decoder->failure_status = status;
    decoder->failure = *why;
    decoder->state = ODCT_DEVICE_GIVEN_UP;
}

/* Needs `start_lock`, unless the decoder is still being created. */
static void start_engine(odct_decoder *decoder, cl_command_queue application, bool only_gpu)
{
    odct_engine_params params = {
        .application = application,
        .budget = {decoder->params.device_memory, decoder->params.pinned_memory},
        .threads = decoder->params.threads,
        .pool = decoder->pool,
        .profiler = &decoder->profiler,
    };
    odct_error why;
    odct_device_info info = {.type = ODCT_DEVICE_GPU};
    odct_status status = ODCT_OK;
    if (!application)
        status = odct_cl_select(decoder->params.device, &params.device, &why);
    if (status == ODCT_OK && only_gpu)
        status = odct_cl_describe(params.device, &info, &why);
    if (status == ODCT_OK && info.type != ODCT_DEVICE_GPU) {
        decoder->state = ODCT_DEVICE_NO_GPU;
        return;
    }
    odct_engine *engine = NULL;
    if (status == ODCT_OK)
        status = odct_engine_create(&params, &engine, &why);
    decoder->engine = engine;
    if (status == ODCT_OK)
        decoder->state = ODCT_DEVICE_READY;
    else
        record_failure(decoder, status, &why);
}

static void start_in_background(void *argument)
{
    odct_decoder *decoder = argument;
    pthread_mutex_lock(&decoder->start_lock);
    if (decoder->state == ODCT_DEVICE_UNTRIED)
        start_engine(decoder, NULL, true);
    pthread_mutex_unlock(&decoder->start_lock);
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

void odct_decoder_note_host_work(odct_decoder *decoder, double seconds, size_t images)
{
    pthread_mutex_lock(&decoder->lock);
    /* Small batches that are in flight together run side by side. */
    const size_t room = ODCT_MAX(decoder->params.threads / ODCT_MAX(images, 1), 1);
    seconds /= (double)ODCT_MIN(decoder->batches_in_flight, room);
    /* A lone image is no reason: it would be on its way through the host by then. */
    if (images == 1)
        seconds = ODCT_MIN(seconds, START_SECONDS / 2);
    const bool was_worth_it = decoder->host_seconds >= START_SECONDS;
    decoder->host_seconds += seconds;
    if (!was_worth_it && decoder->host_seconds >= START_SECONDS)
        odct_pool_post(decoder->pool, &decoder->start_task, true);
    pthread_mutex_unlock(&decoder->lock);
}

void odct_decoder_give_up(odct_decoder *decoder, const odct_error *why)
{
    pthread_mutex_lock(&decoder->start_lock);
    if (decoder->state != ODCT_DEVICE_GIVEN_UP)
        record_failure(decoder, ODCT_ERR_DEVICE, why);
    pthread_mutex_unlock(&decoder->start_lock);
}

static odct_status read_params(const odct_decoder_params *theirs, odct_decoder_params *params,
                               odct_error *error)
{
    const odct_status status =
        odct_sized_read(params, sizeof *params, theirs, "odct_decoder_params", error);
    if (status != ODCT_OK)
        return status;
    if ((unsigned)params->route > ODCT_ROUTE_HOST || (unsigned)params->idct > ODCT_IDCT_FUSED)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown route %d or IDCT mode %d",
                         (int)params->route, (int)params->idct);
    if (params->threads > MAX_THREADS)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "%u threads: at most %d are allowed",
                         params->threads, MAX_THREADS);
    if (!params->device)
        params->device = getenv("OCTODCT_DEVICE");
    if (!params->device || !params->device[0])
        params->device = "auto";
    if (!params->threads)
        params->threads = odct_processor_count();
    if (!params->max_pixels)
        params->max_pixels = (uint64_t)1 << 29;
    if (!params->max_scans)
        params->max_scans = 500;
    if (!params->max_file_size)
        params->max_file_size = ODCT_DEFAULT_MAX_FILE_SIZE;
    return ODCT_OK;
}

static odct_status create(const odct_decoder_params *theirs, cl_command_queue application,
                          odct_decoder **result, odct_error *error)
{
    if (!result)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "there is nowhere to put the decoder");
    *result = NULL;
    odct_decoder_params params;
    odct_status status = read_params(theirs, &params, error);
    if (status != ODCT_OK)
        return status;
    odct_decoder *decoder = malloc(sizeof *decoder);
    if (!decoder)
        return ODCT_NO_MEMORY(error);
    *decoder = (odct_decoder){
        .params = params,
        .automatic =
            params.route == ODCT_ROUTE_AUTO && !application && !strcasecmp(params.device, "auto"),
        .process = getpid(),
        .references = 1,
        .pool = odct_pool_create(params.threads),
        .lender.lock = PTHREAD_MUTEX_INITIALIZER,
        .profiler.lock = PTHREAD_MUTEX_INITIALIZER,
        .start_lock = PTHREAD_MUTEX_INITIALIZER,
        .start_task = {.run = start_in_background, .argument = decoder},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .batch_finished = PTHREAD_COND_INITIALIZER,
    };
    decoder->params.device = strdup(params.device);

    if (!decoder->pool || !decoder->params.device) {
        status = ODCT_FAIL(error, ODCT_ERR_MEMORY, "out of host memory or threads");
    } else if (application || (!decoder->automatic && params.route != ODCT_ROUTE_HOST)) {
        start_engine(decoder, application, false);
        if (decoder->state != ODCT_DEVICE_READY)
            status = report_failure(decoder, error);
    }
    if (status == ODCT_OK)
        *result = decoder;
    else
        odct_decoder_destroy(decoder);
    return status;
}

odct_status odct_decoder_create(const odct_decoder_params *params, odct_decoder **decoder,
                                odct_error *error)
{
    return create(params, NULL, decoder, error);
}

odct_status odct_decoder_create_cl(const odct_decoder_params *params, cl_command_queue queue,
                                   odct_decoder **decoder, odct_error *error)
{
    if (decoder)
        *decoder = NULL;
    if (!queue)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the queue is NULL");
    return create(params, queue, decoder, error);
}

bool odct_decoder_has_gpu(const odct_decoder *decoder)
{
    return decoder->state == ODCT_DEVICE_READY &&
           odct_engine_context(decoder->engine)->info.type == ODCT_DEVICE_GPU;
}

void odct_decoder_begin_batch(odct_decoder *decoder)
{
    decoder->references++;
    pthread_mutex_lock(&decoder->lock);
    const bool is_alone = decoder->batches_in_flight++ == 0;
    pthread_mutex_unlock(&decoder->lock);
    if (is_alone && odct_decoder_has_gpu(decoder))
        odct_pool_stay_awake(decoder->pool, AWAKE_SECONDS);
}

void odct_decoder_count_down(odct_decoder *decoder, atomic_size_t *remaining)
{
    if (--*remaining)
        return;
    /* The batch may be freed by now. The decoder is not, because it waits for this thread. */
    pthread_mutex_lock(&decoder->lock);
    decoder->batches_in_flight--;
    pthread_cond_broadcast(&decoder->batch_finished);
    pthread_mutex_unlock(&decoder->lock);
}

void odct_decoder_wait(odct_decoder *decoder, const atomic_size_t *remaining)
{
    if (!*remaining)
        return;
    while (*remaining && odct_pool_poll(decoder->pool))
        continue;
    pthread_mutex_lock(&decoder->lock);
    while (*remaining)
        pthread_cond_wait(&decoder->batch_finished, &decoder->lock);
    pthread_mutex_unlock(&decoder->lock);
}

void odct_decoder_unref(odct_decoder *decoder)
{
    if (--decoder->references)
        return;
    odct_pool_destroy(decoder->pool);
    odct_lender_clear(&decoder->lender);
    odct_engine_destroy(decoder->engine);
    free((void *)decoder->params.device);
    free(decoder);
}

void odct_decoder_destroy(odct_decoder *decoder)
{
    /* What a child inherited is left alone: releasing it would take locks and call OpenCL. */
    if (!decoder || odct_decoder_is_inherited(decoder))
        return;
    pthread_mutex_lock(&decoder->lock);
    while (decoder->batches_in_flight)
        pthread_cond_wait(&decoder->batch_finished, &decoder->lock);
    pthread_mutex_unlock(&decoder->lock);
    odct_pool_close(decoder->pool);
    odct_decoder_unref(decoder);
}

odct_status odct_decoder_device(odct_decoder *decoder, odct_device_info *info)
{
    if (!decoder || !odct_sized_valid(info))
        return ODCT_ERR_ARGUMENT;
    const odct_engine *engine = decoder->engine;
    if (!engine || odct_decoder_is_inherited(decoder))
        return ODCT_ERR_NO_DEVICE;
    odct_sized_write(info, &odct_engine_context(engine)->info, sizeof *info);
    return ODCT_OK;
}

const char *odct_decoder_notice(odct_decoder *decoder)
{
    return decoder && decoder->state == ODCT_DEVICE_GIVEN_UP ? decoder->failure.message : NULL;
}

odct_status odct_decoder_queue(odct_decoder *decoder, cl_command_queue *queue, odct_error *error)
{
    if (!decoder || !queue)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the decoder or the place for its queue is NULL");
    odct_engine *engine;
    const odct_status status = odct_decoder_start(decoder, &engine, error);
    if (status == ODCT_OK)
        *queue = odct_engine_context(engine)->application;
    return status;
}

void odct_decoder_set_tuning(odct_decoder *decoder, const odct_tuning *tuning)
{
    odct_engine_set_tuning(decoder->engine, *tuning);
}

odct_tuning odct_decoder_tuning(odct_decoder *decoder)
{
    return odct_engine_tuning(decoder->engine);
}

void odct_decoder_set_profiling(odct_decoder *decoder, int on)
{
    decoder->profiler.timing = on;
}

odct_profile odct_decoder_take_profile(odct_decoder *decoder)
{
    return odct_profiler_take(&decoder->profiler);
}
