/* A job's verdict and its results. */
#include "sched/job.h"

#include <stdlib.h>
#include <string.h>

static const char *const reasons[] = {
    [ODCT_REASON_NONE] = "",
    [ODCT_REASON_PIXELS] = "encoding has no hybrid route",
    [ODCT_REASON_LOSSLESS] = "lossless coding has no hybrid route",
    [ODCT_REASON_ARITHMETIC] = "arithmetic coding",
    [ODCT_REASON_SEVERAL_SCANS] = "sequential file with several scans",
    [ODCT_REASON_FEW_PROGRESSIVE] = "too few progressive files in the batch",
    [ODCT_REASON_UNSETTLED] = "the scan does not synchronise",
    [ODCT_REASON_IRREGULAR] = "irregular scan",
    [ODCT_REASON_NO_GPU] = "no GPU",
    [ODCT_REASON_DAMAGED] = "damaged file",
    [ODCT_REASON_INCOMPLETE] = "incomplete scans",
    [ODCT_REASON_OUT_OF_RANGE] = "coefficients outside the exact range",
    [ODCT_REASON_UNMATCHED_PROFILE] = "a colour profile that the kernels cannot match",
    [ODCT_REASON_MANY_PROFILES] = "too many distinct colour profiles at once",
    [ODCT_REASON_TOO_LARGE] = "too large for the working set",
    [ODCT_REASON_NO_DOUBLES] = "the device has no double precision for an affine step",
    [ODCT_REASON_NOT_STARTED] = "too little work so far to repay starting a device",
    [ODCT_REASON_HELD_BACK] = "the process's limits leave no room for a device",
    [ODCT_REASON_FASTER_ON_HOST] = "faster on the host",
    [ODCT_REASON_UNAVAILABLE] = "OpenCL is unavailable",
    [ODCT_REASON_FORKED] = "OpenCL cannot be used after fork()",
    [ODCT_REASON_NO_HOST_MEMORY] = "out of host memory",
};

const char *odct_reason_text(odct_reason reason)
{
    return reasons[reason];
}

void odct_verdict_set(odct_verdict *verdict, odct_status status, const odct_error *error)
{
    free(verdict->message);
    *verdict = (odct_verdict){status, status == ODCT_OK ? NULL : strdup(error->message)};
}

void odct_job_judge(odct_job *job, odct_status status, const odct_error *error)
{
    odct_verdict_set(&job->verdict, status, error);
    if (status < ODCT_OK)
        job->state = ODCT_JOB_REFUSED;
}

bool odct_job_heed_cancel(odct_job *job)
{
    static const odct_error why = {"cancelled before it was started"};
    if (job->control->is_cancelled && job->state != ODCT_JOB_REFUSED)
        odct_job_judge(job, ODCT_ERR_CANCELLED, &why);
    return job->state == ODCT_JOB_REFUSED;
}

void odct_job_list_outputs(odct_job *job)
{
    odct_output **link = &job->outputs;
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++) {
        if (entry->verdict.status == ODCT_OK) {
            *link = &entry->output;
            link = &entry->output.next;
        }
    }
    *link = NULL;
    if (!job->outputs)
        job->state = ODCT_JOB_REFUSED;
}

odct_info odct_job_info(const odct_job *job)
{
    return job->source->kind == ODCT_SOURCE_PIXELS ? odct_picture_info(job->picture)
                                                   : odct_header_info(&job->header);
}

cl_mem odct_job_buffer(const odct_job *job)
{
    for (const odct_output *output = job->outputs; output; output = output->next)
        if (output->place.buffer)
            return output->place.buffer;
    return job->picture->buffer;
}

uint64_t odct_job_weight(const odct_job *job)
{
    return sizeof(odct_job) + sizeof(odct_entry) + (job->loan ? job->file.size : 0);
}

static const odct_verdict *verdict_of(const odct_entry *entry)
{
    return entry->verdict.status != ODCT_OK ? &entry->verdict : &entry->job->verdict;
}

odct_options *odct_entry_copy_options(odct_entry *entry)
{
    const odct_parsed_container *container = entry->job->source->container;
    odct_options *own = &entry->own_options;
    *own = *entry->asked->options;
    own->struct_size = sizeof *own;
    own->strict = entry->job->is_strict;
    own->container = container ? &container->stated : NULL;
    entry->options = own;
    return own;
}

odct_status odct_entry_status(const odct_entry *entry)
{
    const odct_status status = verdict_of(entry)->status;
    return status == ODCT_OK && entry->output.plan.warning ? ODCT_WARNING : status;
}

odct_summary odct_entry_summary(const odct_entry *entry)
{
    const odct_job *job = entry->job;
    const odct_verdict *verdict = verdict_of(entry);
    odct_summary summary = {.status = odct_entry_status(entry),
                            .route = ODCT_ROUTE_HOST,
                            .reason = "",
                            .message = entry->output.plan.warning,
                            .size = entry->file_size};
    if (verdict == &job->verdict) {
        summary.route = job->route;
        summary.reason = reasons[job->reason];
        summary.error_number = job->error_number;
    }
    if (verdict->status >= ODCT_OK) {
        summary.size = entry->output.file ? entry->file_size : entry->output.plan.shape.size;
        summary.pixels = entry->output.place.bytes;
        summary.consumed = entry->options->stop_early ? 0 : job->consumed;
        summary.quality = entry->quality;
        summary.shape = entry->output.plan.shape;
    }
    if (verdict->status != ODCT_OK)
        summary.message =
            verdict->message ? verdict->message : "(the message was lost: out of host memory)";
    return summary;
}
