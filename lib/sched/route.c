/* Choosing each job's route, and stepping it down to the next when one turns out not to work. */
#include "sched/route.h"

#include "cl/devices.h"
#include "cl/room.h"
#include "sched/ending.h"
#include "sched/missing_end.h"
#include "sched/on_host.h"
#include "util/error.h"
#include "util/prefetch.h"

static const odct_reason outcome_reasons[] = {
    [ODCT_DONE] = ODCT_REASON_NONE,
    [ODCT_UNSETTLED] = ODCT_REASON_UNSETTLED,
    [ODCT_IRREGULAR] = ODCT_REASON_IRREGULAR,
    [ODCT_OUT_OF_RANGE] = ODCT_REASON_OUT_OF_RANGE,
    [ODCT_DAMAGED] = ODCT_REASON_DAMAGED,
    [ODCT_INCOMPLETE] = ODCT_REASON_INCOMPLETE,
    [ODCT_TOO_LARGE] = ODCT_REASON_TOO_LARGE,
    [ODCT_OVERFLOWED] = ODCT_REASON_TOO_LARGE,
    [ODCT_NO_DOUBLES] = ODCT_REASON_NO_DOUBLES,
    [ODCT_NO_HOST_MEMORY] = ODCT_REASON_NO_HOST_MEMORY,
    [ODCT_DEVICE_FAILED] = ODCT_REASON_UNAVAILABLE,
    [ODCT_WITHDRAWN] = ODCT_REASON_NONE,
};

/* Whether only the kernels can decode its file. */
static bool needs_device(const odct_job *job)
{
    return !odct_has_picture(job) && !odct_libjpeg_knows(&job->header.frame);
}

/* Whether the job may go to the host for no other reason than speed or a missing device. */
static bool is_free_to_choose(const odct_job *job)
{
    return job->decoder->automatic && !odct_job_buffer(job) && !needs_device(job);
}

/* Starts one of any kind, for a job that cannot do without. */
static odct_reason why_no_device(odct_decoder *decoder)
{
    if (odct_decoder_engine(decoder))
        return ODCT_REASON_NONE;
    if (odct_cl_forked())
        return ODCT_REASON_FORKED;
    if (decoder->state == ODCT_DEVICE_GIVEN_UP)
        return ODCT_REASON_UNAVAILABLE;
    if (!odct_cl_has_memory_and_files() || !odct_cl_has_threads())
        return ODCT_REASON_HELD_BACK;
    odct_engine *engine;
    return odct_decoder_start(decoder, &engine, NULL) == ODCT_OK ? ODCT_REASON_NONE
                                                                 : ODCT_REASON_UNAVAILABLE;
}

static odct_reason why_no_tables(const odct_job *job)
{
    for (const odct_output *output = job->outputs; output; output = output->next) {
        const odct_icc *icc = output->plan.icc;
        if (icc && icc->state != ODCT_ICC_HAS_TABLES)
            return icc->state == ODCT_ICC_CROWDED ? ODCT_REASON_MANY_PROFILES
                                                  : ODCT_REASON_UNMATCHED_PROFILE;
    }
    return ODCT_REASON_NONE;
}

static odct_reason why_not_opencl(const odct_job *job)
{
    const odct_decoder *decoder = job->decoder;
    if (job->verdict.status == ODCT_WARNING)
        return ODCT_REASON_DAMAGED;
    const odct_reason for_profile = why_no_tables(job);
    if (for_profile)
        return for_profile;
    if (job->unread)
        return ODCT_REASON_FASTER_ON_HOST;
    if (needs_device(job))
        return why_no_device(job->decoder);
    if (!is_free_to_choose(job))
        return ODCT_REASON_NONE;
    if (!odct_device_pays(&job->header, job->outputs))
        return ODCT_REASON_FASTER_ON_HOST;
    const odct_device_state state = decoder->state; /* Clang 14 cannot switch on an atomic. */
    switch (state) {
    case ODCT_DEVICE_UNTRIED:
        return odct_cl_forked() ? ODCT_REASON_FORKED : ODCT_REASON_NOT_STARTED;
    case ODCT_DEVICE_HELD_BACK:
        return ODCT_REASON_HELD_BACK;
    case ODCT_DEVICE_GIVEN_UP:
        return ODCT_REASON_UNAVAILABLE;
    default:
        if (!odct_decoder_has_gpu(decoder))
            return ODCT_REASON_NO_GPU;
        return odct_round_trip_pays(&job->load, decoder->params.threads)
                   ? ODCT_REASON_NONE
                   : ODCT_REASON_FASTER_ON_HOST;
    }
}

static odct_ending back_from_device;

/* Makes the job's device job, or gives the reason why the device cannot take it. */
static odct_reason admit(odct_job *job, odct_block_source block_source)
{
    const odct_image image = {.block_source = block_source,
                              .header = &job->header,
                              .picture = odct_has_picture(job) ? job->picture : NULL,
                              .script = &job->script,
                              .pinned = block_source == ODCT_FROM_LIBJPEG ? NULL : job->pinned,
                              .outputs = job->outputs,
                              .consumed = &job->consumed,
                              .fuse = job->decoder->params.idct != ODCT_IDCT_TWO_PASS,
                              .ample = job->output_overflowed};
    odct_device_job *device_job = &job->device_job;
    const odct_outcome outcome =
        odct_engine_admit(job->decoder->engine, &image, job->load.bytes, device_job);
    device_job->end = back_from_device;
    device_job->context = job;
    device_job->owner = job->control;
    device_job->is_urgent = odct_is_urgent(job->control);
    return outcome_reasons[outcome];
}

/* If there is no reason, the job has been admitted to the device route. */
static odct_reason why_not_device(odct_job *job)
{
    const odct_decoder *decoder = job->decoder;
    const odct_frame *frame = &job->header.frame;
    const bool progressive = frame->process == ODCT_PROCESS_PROGRESSIVE;
    const bool by_speed = decoder->params.route == ODCT_ROUTE_AUTO && !needs_device(job);
    if (frame->arithmetic)
        return ODCT_REASON_ARITHMETIC;
    if (frame->multi_scan && !progressive && odct_is_8_bit_dct(frame))
        return ODCT_REASON_SEVERAL_SCANS;
    if (by_speed && !odct_decoder_has_gpu(decoder))
        return ODCT_REASON_NO_GPU;
    if (!odct_script_read(&job->header, &job->script))
        return ODCT_REASON_IRREGULAR;
    if (by_speed && progressive &&
        !odct_tracing_pays(&job->load, decoder->params.threads, &job->script))
        return ODCT_REASON_FEW_PROGRESSIVE;
    return admit(job, progressive ? ODCT_FROM_PROGRESSIVE : ODCT_FROM_SEQUENTIAL);
}

static void set_route(odct_job *job, odct_route route, odct_reason reason)
{
    job->route = route;
    job->reason = reason;
}

static void try_hybrid(odct_job *job, odct_reason why_not_higher)
{
    const odct_decoder *decoder = job->decoder;
    const bool lossless = odct_is_lossless(&job->header.frame);
    if (lossless || needs_device(job)) {
        set_route(job, ODCT_ROUTE_HOST,
                  lossless && !why_not_higher ? ODCT_REASON_LOSSLESS : why_not_higher);
        return;
    }
    odct_reason reason = admit(job, ODCT_FROM_LIBJPEG);
    if (!reason && is_free_to_choose(job) &&
        !odct_hybrid_pays(&job->device_job, odct_engine_budget(decoder->engine),
                          decoder->params.threads)) {
        odct_device_job_clear(&job->device_job);
        reason = ODCT_REASON_FASTER_ON_HOST;
    }
    set_route(job, reason ? ODCT_ROUTE_HOST : ODCT_ROUTE_HYBRID, reason ? reason : why_not_higher);
}

static void route_picture(odct_job *job)
{
    const odct_decoder *decoder = job->decoder;
    const bool has_blocks = job->picture->quantizers;
    odct_reason reason = ODCT_REASON_PIXELS;
    if (decoder->automatic && !odct_decoder_has_gpu(decoder))
        reason = ODCT_REASON_NO_GPU;
    else if (has_blocks || decoder->params.route != ODCT_ROUTE_HYBRID)
        reason = admit(job, has_blocks ? ODCT_FROM_CALLER : ODCT_FROM_PIXELS);
    set_route(job, reason ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE, reason);
}

void odct_route_choose(odct_job *job)
{
    const odct_route highest = job->decoder->params.route;
    odct_reason reason = highest == ODCT_ROUTE_HOST ? ODCT_REASON_NONE : why_not_opencl(job);
    if (reason || highest == ODCT_ROUTE_HOST)
        set_route(job, ODCT_ROUTE_HOST, reason);
    else if (odct_has_picture(job))
        route_picture(job);
    else if (highest == ODCT_ROUTE_HYBRID || (reason = why_not_device(job)))
        try_hybrid(job, reason);
    else
        set_route(job, ODCT_ROUTE_DEVICE, ODCT_REASON_NONE);
}

bool odct_route_needs_only_bytes(const odct_job *job)
{
    return odct_decoder_engine(job->decoder) && !is_free_to_choose(job) &&
           job->header.frame.process != ODCT_PROCESS_PROGRESSIVE;
}

/* Whether a job that was bound for the host should have its route chosen again. */
static bool gets_another_chance(odct_job *job)
{
    if (job->reason == ODCT_REASON_NOT_STARTED)
        return job->decoder->state != ODCT_DEVICE_UNTRIED;
    return job->reason == ODCT_REASON_IRREGULAR && needs_device(job) && odct_job_add_end(job);
}

static void run_on_host(void *argument)
{
    odct_job *job = argument;
    odct_decoder *decoder = job->decoder;
    if (!odct_job_heed_cancel(job)) {
        const double start = odct_profiler_start(&decoder->profiler);
        odct_job_run_on_host(job);
        odct_profiler_stop(&decoder->profiler, ODCT_ROW_HOST, start);
    }
    odct_host_memory_release(&decoder->host_memory, &job->claim);
    odct_job_end(job);
}

static void start_on_host(void *argument)
{
    odct_job *job = argument;
    if (!odct_job_heed_cancel(job) && gets_another_chance(job)) {
        odct_route_choose(job);
        if (job->route != ODCT_ROUTE_HOST) {
            odct_route_start(job, 1);
            return;
        }
    }
    job->task.run = run_on_host;
    job->claim = (odct_claim){.bytes = odct_job_host_memory(job),
                              .task = &job->task,
                              .rank = job->control->backlog->rank,
                              .is_cancelled = &job->control->is_cancelled};
    if (odct_host_memory_claim(&job->decoder->host_memory, &job->claim))
        run_on_host(job);
}

static void admit_with_ample_room(odct_job *job)
{
    job->output_overflowed = true;
    const odct_reason reason = admit(job, job->device_job.image.block_source);
    if (reason)
        set_route(job, ODCT_ROUTE_HOST, reason);
}

static void pass_on_warning(odct_job *job)
{
    odct_error error;
    const odct_status status = job->is_strict ? ODCT_ERR_CORRUPT : ODCT_WARNING;
    odct_job_judge(job, ODCT_FAIL(&error, status, "%s", job->script.warning), &error);
}

static void back_from_device(void *context, odct_outcome outcome, const odct_error *error)
{
    odct_job *job = context;
    for (size_t i = 0; outcome != ODCT_DONE && i < job->entry_count; i++)
        odct_file_clear(&job->entries[i].file);
    if (outcome == ODCT_DEVICE_FAILED && job->decoder->automatic)
        odct_decoder_give_up(job->decoder, error);
    if (outcome == ODCT_DEVICE_FAILED && !is_free_to_choose(job))
        odct_job_judge(job, ODCT_ERR_DEVICE, error);
    if (outcome == ODCT_DONE && job->script.warning)
        pass_on_warning(job);
    if (outcome == ODCT_DONE && job->completed)
        odct_job_report_missing_end(job);
    if (outcome == ODCT_DONE || odct_job_heed_cancel(job)) {
        odct_job_end(job);
        return;
    }
    /* libjpeg-turbo accepts much that the kernels refuse, so the hybrid route gets its chance. */
    if (job->route == ODCT_ROUTE_DEVICE && (outcome == ODCT_UNSETTLED || outcome == ODCT_IRREGULAR))
        try_hybrid(job, outcome_reasons[outcome]);
    else if (outcome == ODCT_OVERFLOWED && !job->output_overflowed)
        admit_with_ample_room(job);
    else if (outcome == ODCT_TOO_LARGE &&
             odct_lender_drop_spares(&job->decoder->lenders[ODCT_FOR_READING]))
        odct_route_choose(job); /* They had taken its room. */
    else
        set_route(job, ODCT_ROUTE_HOST, outcome_reasons[outcome]);
    odct_route_start(job, 1);
}

void odct_route_start(odct_job *jobs, size_t count)
{
    odct_decoder *decoder = jobs->decoder;
    odct_device_job *for_device = NULL, **end = &for_device;
    for (odct_job *job = jobs; job < jobs + count; job++) {
        if (jobs + count - job > ODCT_JOBS_AHEAD)
            odct_prefetch(&job[ODCT_JOBS_AHEAD].device_job, offsetof(odct_device_job, image));
        if (odct_job_heed_cancel(job)) {
            if (job->route != ODCT_ROUTE_HOST)
                odct_device_job_clear(&job->device_job);
            odct_job_end(job);
        } else if (job->route == ODCT_ROUTE_HOST) {
            job->task = (odct_task){.run = start_on_host, .argument = job, .owner = job->control};
            odct_pool_post(decoder->pool, &job->task, job->control->backlog->rank);
        } else {
            *end = &job->device_job;
            end = &job->device_job.next;
        }
    }
    if (for_device)
        odct_engine_enqueue(decoder->engine, for_device);
}

void odct_route_inherited(odct_job *job)
{
    odct_decoder *decoder = job->decoder;
    const bool host_only = decoder->params.route == ODCT_ROUTE_HOST;
    if (decoder->automatic || host_only) {
        job->reason = host_only ? ODCT_REASON_NONE : ODCT_REASON_FORKED;
        odct_job_run_on_host(job);
        return;
    }
    odct_engine *engine;
    odct_error error;
    odct_job_judge(job, odct_decoder_start(decoder, &engine, &error), &error);
}
