/* Finding memory for jobs, and making them of the requests that a batch has accepted. */
#include "sched/job_array.h"

#include <stdlib.h>
#include <string.h>

static const odct_picture no_picture;

bool odct_job_array_create(odct_job_array *array, const odct_accepted *accepted, size_t first,
                           size_t count, odct_lender *lender)
{
    const uint64_t entries =
        odct_first_request(accepted, first + count) - odct_first_request(accepted, first);
    const uint64_t size = (uint64_t)count * sizeof(odct_job) + entries * sizeof(odct_entry);
    odct_loan loan = {0};
    if (lender) {
        odct_cutter own = {.is_lazy = true};
        loan = odct_lend_next(lender, &own, NULL, size, size);
        odct_block_release(own.block);
    } else if (size <= SIZE_MAX) {
        loan.bytes = malloc((size_t)size);
    }
    if (!loan.bytes)
        return false;
    if (loan.block)
        odct_block_share(loan.block, count);
    *array = (odct_job_array){first, first + count, (odct_job *)loan.bytes, loan.block};
    return true;
}

void odct_job_array_release(odct_job_array *array)
{
    if (array->loan)
        odct_block_release(array->loan);
    else
        free(array->jobs);
    *array = (odct_job_array){0};
}

odct_entry *odct_entry_at(const odct_job_array *array, const odct_accepted *accepted,
                          size_t request)
{
    return (odct_entry *)odct_job_at(array, array->end) +
           (request - accepted->sources[array->first].first_request);
}

static void read_request(odct_entry *entry)
{
    const odct_accepted_output *asked = entry->asked;
    entry->options = asked->options;
    /* Only the container of an image's first request counts. */
    if (!asked->options->container != !entry->job->source->container)
        odct_entry_copy_options(entry);
    entry->settings = asked->settings;
    entry->capacity = asked->capacity;
    entry->output.place = asked->place;
    if (asked->refusal)
        odct_verdict_set(&entry->verdict, asked->refusal->status, &asked->refusal->error);
}

odct_job *odct_job_open(const odct_job_array *array, const odct_control *control, size_t source)
{
    const odct_accepted *accepted = control->accepted;
    const odct_accepted_source *from = &accepted->sources[source];
    odct_job *job = memset(odct_job_at(array, source), 0, offsetof(odct_job, device_job));
    job->decoder = control->decoder;
    job->control = control;
    job->array_loan = array->loan;
    job->route = ODCT_ROUTE_HOST;
    job->source = from;
    job->file = from->file;
    job->pinned = from->pinned;
    job->picture = from->picture ? &from->picture->picture : &no_picture;
    if (from->picture && job->picture->quantizers) {
        job->header.frame = from->picture->frame;
        job->header.exif.orientation = job->picture->orientation;
    }
    if (from->refusal)
        odct_job_judge(job, from->refusal->status, &from->refusal->error);

    job->entries = odct_entry_at(array, accepted, from->first_request);
    job->entry_count = odct_first_request(accepted, source + 1) - from->first_request;
    job->is_strict = accepted->outputs[from->first_request].options->strict;
    for (size_t i = 0; i < job->entry_count; i++) {
        odct_entry *entry = memset(&job->entries[i], 0, offsetof(odct_entry, output.plan.usual));
        entry->job = job;
        entry->asked = &accepted->outputs[from->first_request + i];
        read_request(entry);
    }
    return job;
}

void odct_job_reopen(odct_job *job)
{
    for (size_t i = 0; i < job->entry_count; i++)
        read_request(&job->entries[i]);
}
