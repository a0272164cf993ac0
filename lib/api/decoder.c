/* The exported calls on decoders and devices. */
#include "sched/decoder.h"

#include "cl/devices.h"
#include "sched/limits.h"
#include "util/error.h"
#include "util/processors.h"
#include "util/sized.h"

#include <stdlib.h>

enum { MAX_THREADS = 1024 };

const char *odct_version(void)
{
    return PACKAGE_VERSION;
}

odct_status odct_device_describe(uint32_t index, odct_device_info *info, odct_error *error)
{
    if (!odct_sized_valid(info))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "initialise `info` with ODCT_DEVICE_INFO_INIT");
    odct_device_info ours;
    const odct_status status = odct_cl_describe_listed(index, &ours, error);
    if (status == ODCT_OK)
        odct_sized_write(info, &ours, sizeof ours);
    return status;
}

uint32_t odct_default_threads(void)
{
    return odct_count_processors("");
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
        params->threads = odct_default_threads();
    if (!params->max_pixels)
        params->max_pixels = ODCT_DEFAULT_MAX_PIXELS;
    if (!params->max_scans)
        params->max_scans = 500;
    if (!params->output_memory)
        params->output_memory = 512 << 20;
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
    const odct_status status = read_params(theirs, &params, error);
    return status == ODCT_OK ? odct_decoder_open(&params, application, result, error) : status;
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

void odct_decoder_destroy(odct_decoder *decoder)
{
    /* What a child inherited is left alone: releasing it would take locks and call OpenCL. */
    if (decoder && !odct_decoder_is_inherited(decoder))
        odct_decoder_close(decoder);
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
    const odct_device_state state = decoder ? decoder->state : ODCT_DEVICE_UNTRIED;
    if (state == ODCT_DEVICE_NO_GPU && decoder->why_no_gpu.message[0])
        return decoder->why_no_gpu.message;
    return state == ODCT_DEVICE_GIVEN_UP ? decoder->failure.message : NULL;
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
