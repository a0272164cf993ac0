/* Choosing each job's route, and stepping it down to the next when one turns out not to work. The
 * reasons are those that docs/architecture.md lists. */
#include "route.h"

#include "cl/devices.h"
#include "util/numbers.h"

/* A round trip to the device takes about this long, however little it carries. */
#define ROUND_TRIP_SECONDS 300e-6

/* The device walks all of a batch's progressive scans at once, but takes about this many times as
 * long over a byte as a host thread does: 430 ns on an H100, against 70 to 110. */
#define TRACE_SLOWDOWN 5

static const char not_started[] = "too little work so far to repay starting a device";
static const char forked[] = "OpenCL cannot be used after fork()";
static const char faster_on_host[] = "faster on the host";
static const char too_large[] = "too large for the working set";

static const char *const outcome_reasons[] = {
    [ODCT_UNSETTLED] = "the scan does not synchronise",
    [ODCT_IRREGULAR] = "irregular scan",
    [ODCT_OUT_OF_RANGE] = "coefficients outside the exact range",
    [ODCT_DAMAGED] = "damaged file",
    [ODCT_INCOMPLETE] = "incomplete scans",
    [ODCT_NO_HOST_MEMORY] = "out of host memory",
    [ODCT_DEVICE_FAILED] = "OpenCL is unavailable",
};

/* Whether the job may go to the host for no other reason than speed or a missing device. */
static bool is_free_to_choose(const odct_job *job)
{
    return job->party->decoder->automatic && !job->work.output.buffer;
}

/* Returns NULL if nothing speaks against OpenCL. */
static const char *why_not_opencl(const odct_job *job)
{
    const odct_decoder *decoder = job->party->decoder;
    if (decoder->params.route == ODCT_ROUTE_HOST)
        return "";
    if (job->status == ODCT_WARNING)
        return outcome_reasons[ODCT_DAMAGED];
    if (!is_free_to_choose(job))
        return NULL;
    const odct_device_state state = decoder->state; /* Clang 14 cannot switch on an atomic. */
    switch (state) {
    case ODCT_DEVICE_UNTRIED:
        return odct_cl_forked() ? forked : not_started;
    case ODCT_DEVICE_GIVEN_UP:
        return outcome_reasons[ODCT_DEVICE_FAILED];
    case ODCT_DEVICE_READY:
        if (odct_decoder_has_gpu(decoder))
            return job->party->host_seconds < ROUND_TRIP_SECONDS ? faster_on_host : NULL;
        break;
    default:
        break;
    }
    return "no GPU";
}

static bool admit(odct_job *job, odct_source source)
{
    const odct_decoder *decoder = job->party->decoder;
    job->work.image.source = source;
    job->work.image.fuse = decoder->params.idct != ODCT_IDCT_TWO_PASS;
    return odct_engine_admit(decoder->engine, &job->work, job->party->bytes);
}

/* Whether the device would be through the file's longest scan before the threads were through all
 * of the batch's progressive files. So a batch near the limit is shared between them. */
static bool tracing_pays(const odct_job *job)
{
    const odct_image *image = &job->work.image;
    size_t longest = 0;
    for (uint32_t i = 0; i < image->script.count; i++)
        longest = ODCT_MAX(longest, image->script.scans[i].coded.size);
    const uint64_t per_thread = job->party->progressive_bytes / job->party->decoder->params.threads;
    return TRACE_SLOWDOWN * (uint64_t)longest < per_thread;
}

/* Returns NULL if the job has been admitted to the device route. */
static const char *why_not_device(odct_job *job)
{
    const odct_decoder *decoder = job->party->decoder;
    odct_image *image = &job->work.image;
    const bool progressive = image->frame.process == ODCT_PROCESS_PROGRESSIVE;
    if (decoder->params.route == ODCT_ROUTE_HYBRID)
        return "";
    if (image->frame.arithmetic)
        return "arithmetic coding";
    if (image->frame.multi_scan && !progressive)
        return "sequential file with several scans";
    if (decoder->params.route == ODCT_ROUTE_AUTO && !odct_decoder_has_gpu(decoder))
        return "no GPU";
    if (!odct_script_read(image->file, &image->frame, &image->script))
        return outcome_reasons[ODCT_IRREGULAR];
    if (decoder->params.route == ODCT_ROUTE_AUTO && progressive && !tracing_pays(job))
        return "too few progressive files in the batch";
    return admit(job, progressive ? ODCT_SOURCE_PROGRESSIVE : ODCT_SOURCE_SEQUENTIAL) ? NULL
                                                                                      : too_large;
}

static void set_route(odct_job *job, odct_route route, const char *reason)
{
    job->route = route;
    job->reason = reason;
}

static void try_hybrid(odct_job *job, const char *reason)
{
    const odct_decoder *decoder = job->party->decoder;
    if (!admit(job, ODCT_SOURCE_LIBJPEG)) {
        set_route(job, ODCT_ROUTE_HOST, too_large);
        return;
    }
    /* If few images' coefficients fit in the working set, most threads would stand idle. */
    const uint64_t per_thread =
        odct_engine_budget(decoder->engine).pinned / decoder->params.threads;
    if (is_free_to_choose(job) && odct_work_footprint(&job->work).pinned > per_thread)
        set_route(job, ODCT_ROUTE_HOST, faster_on_host);
    else
        set_route(job, ODCT_ROUTE_HYBRID, reason);
}

void odct_route_choose(odct_job *job)
{
    if (job->status < ODCT_OK)
        return;
    const char *reason = why_not_opencl(job);
    if (reason) {
        set_route(job, ODCT_ROUTE_HOST, reason);
        return;
    }
    reason = why_not_device(job);
    if (reason)
        try_hybrid(job, reason);
    else
        set_route(job, ODCT_ROUTE_DEVICE, "");
}

static void finish(odct_job *job)
{
    odct_decoder_count_down(job->party->decoder, &job->party->remaining);
}

static void run_on_host(void *argument)
{
    odct_job *job = argument;
    odct_decoder *decoder = job->party->decoder;
    if (job->reason == not_started && decoder->state != ODCT_DEVICE_UNTRIED) {
        odct_route_choose(job);
        if (job->route != ODCT_ROUTE_HOST) {
            odct_route_start(job, 1);
            return;
        }
    }
    const double start = odct_profiler_start(&decoder->profiler);
    odct_job_run_on_host(job);
    odct_profiler_stop(&decoder->profiler, ODCT_ROW_HOST, start);
    finish(job);
}

static void back_from_device(odct_work *work, const odct_error *error)
{
    odct_job *job = (odct_job *)work;
    const odct_outcome outcome = work->outcome;
    if (outcome == ODCT_DEVICE_FAILED && job->party->decoder->automatic)
        odct_decoder_give_up(job->party->decoder, error);
    if (outcome == ODCT_DEVICE_FAILED && !is_free_to_choose(job))
        odct_job_report(job, ODCT_ERR_DEVICE, error);
    if (outcome == ODCT_DONE || job->status < ODCT_OK) {
        finish(job);
        return;
    }
    /* libjpeg-turbo accepts much that the kernels refuse, so the hybrid route gets its chance. */
    if (outcome == ODCT_UNSETTLED || outcome == ODCT_IRREGULAR)
        try_hybrid(job, outcome_reasons[outcome]);
    else
        set_route(job, ODCT_ROUTE_HOST, outcome_reasons[outcome]);
    odct_route_start(job, 1);
}

void odct_route_start(odct_job *jobs, size_t count)
{
    odct_decoder *decoder = jobs->party->decoder;
    odct_work *for_device = NULL, **end = &for_device;
    for (odct_job *job = jobs; job < jobs + count; job++) {
        if (job->status < ODCT_OK) {
            finish(job);
        } else if (job->route == ODCT_ROUTE_HOST) {
            job->task = (odct_task){.run = run_on_host, .argument = job};
            odct_pool_post(decoder->pool, &job->task, false);
        } else {
            job->work.finished = back_from_device;
            job->work.next = NULL;
            *end = &job->work;
            end = &job->work.next;
        }
    }
    if (for_device)
        odct_engine_enqueue(decoder->engine, for_device);
}

void odct_route_inherited(odct_job *job)
{
    odct_decoder *decoder = job->party->decoder;
    const bool host_only = decoder->params.route == ODCT_ROUTE_HOST;
    if (job->status < ODCT_OK)
        return;
    if (decoder->automatic || host_only) {
        job->reason = host_only ? "" : forked;
        odct_job_run_on_host(job);
        return;
    }
    odct_engine *engine;
    odct_error error;
    odct_job_report(job, odct_decoder_start(decoder, &engine, &error), &error);
}
