/* Finding memory for outputs. */
#include "sched/places.h"

#include "util/error.h"

#include <stdlib.h>

static uint64_t unplaced_size(const odct_entry *entry)
{
    const odct_place *place = &entry->output.place;
    const bool is_wanted = entry->job->state == ODCT_JOB_PLANNED &&
                           entry->verdict.status == ODCT_OK && !entry->settings;
    return is_wanted && !place->bytes && !place->buffer ? odct_output_room(&entry->output) : 0;
}

static void refuse_unplaced(odct_entry *entry)
{
    odct_error error;
    if (unplaced_size(entry)) {
        odct_verdict_set(&entry->verdict, ODCT_NO_MEMORY(&error), &error);
        odct_job_list_outputs(entry->job);
    }
}

bool odct_lacks_place(const odct_job *job)
{
    for (size_t i = 0; i < job->entry_count; i++)
        if (unplaced_size(&job->entries[i]))
            return true;
    return false;
}

void odct_allocate_places(odct_job *job)
{
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++) {
        if (unplaced_size(entry))
            entry->output.place.bytes = entry->allocated = malloc(entry->output.plan.shape.size);
        refuse_unplaced(entry);
    }
}

void odct_lend_places(odct_decoder *decoder, odct_entry *first, const odct_entry *end)
{
    odct_engine *engine = odct_decoder_engine(decoder);
    /* An image with restart markers may be decoded in slabs, whose threads share the faults. */
    odct_cutter cutter = {.is_lazy = first->job->header.frame.restart_interval != 0};
    uint64_t remaining = 0;
    for (const odct_entry *entry = first; entry < end; entry++)
        remaining += unplaced_size(entry);
    for (odct_entry *entry = first; remaining && entry < end; entry++) {
        const uint64_t size = unplaced_size(entry);
        if (!size)
            continue;
        const odct_loan loan =
            odct_lend_next(&decoder->lenders[ODCT_FOR_OUTPUTS], &cutter, engine, size, remaining);
        entry->loan = loan.block;
        entry->output.place.bytes = loan.bytes;
        entry->output.place.pinned = odct_block_if_pinned(loan.block);
        refuse_unplaced(entry);
        remaining -= size;
    }
    odct_block_release(cutter.block);
}
