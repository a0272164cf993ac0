/* A batch as its caller sees it: starting it, waiting for it, taking its results and freeing it. */
#include "sched/batch.h"

#include "sched/ending.h"
#include "sched/waves.h"
#include "util/process.h"

#include <stdlib.h>

odct_batch *odct_batch_create(odct_decoder *decoder, size_t room, const odct_batch_params *params)
{
    const size_t each =
        sizeof(odct_accepted_source) + sizeof(odct_accepted_output) + sizeof(odct_summary);
    odct_batch *batch =
        room <= (SIZE_MAX - sizeof *batch) / each ? malloc(sizeof *batch + room * each) : NULL;
    if (!batch)
        return NULL;
    *batch = (odct_batch){.decoder = decoder, .process = odct_process_id(), .is_plain = true};
    batch->inherited = batch->process != decoder->process;
    odct_accepted *accepted = &batch->accepted;
    accepted->sources = (odct_accepted_source *)(batch + 1);
    accepted->outputs = (odct_accepted_output *)(accepted->sources + room);
    odct_control *control = &batch->control;
    control->decoder = decoder;
    control->params = *params;
    control->backlog = odct_is_urgent(control) ? &decoder->urgent_backlog : &decoder->backlog;
    control->accepted = accepted;
    control->summaries = (odct_summary *)(accepted->outputs + room);
    control->remaining = &batch->remaining;
    control->is_plain = &batch->is_plain;
    return batch;
}

static void free_batch(odct_batch *batch)
{
    odct_copies_free(&batch->accepted.copies);
    free(batch);
}

static void find_pinned_files(odct_batch *batch)
{
    odct_lender *lender = &batch->decoder->lenders[ODCT_FOR_BORROWERS];
    if (!odct_lender_has_loans(lender))
        return;
    const odct_block *hint = NULL;
    for (size_t i = 0; i < batch->accepted.source_count; i++) {
        odct_accepted_source *source = &batch->accepted.sources[i];
        if (source->file.data)
            hint = source->pinned = odct_lender_find(lender, source->file, hint);
    }
}

bool odct_batch_begin(odct_batch *batch)
{
    batch->is_held = batch->control.params.hold;
    batch->expected.bytes = batch->accepted.bytes;
    if (batch->accepted.source_count && !odct_waves_make_room(batch)) {
        free_batch(batch);
        return false;
    }
    if (!batch->is_held)
        odct_fence_set(&batch->fence, batch->decoder, &batch->accepted);
    if (batch->inherited) {
        odct_lender_init(&batch->own_lender, NULL, false);
        odct_waves_run_inherited(batch);
        return true;
    }
    find_pinned_files(batch);
    batch->waiter.rank = odct_decoder_begin_batch(batch->decoder);
    if (batch->control.params.portion_size && batch->accepted.source_count) {
        batch->portion = (odct_portion){
            .limit = batch->control.params.portion_size, .remaining = 1, .task = &batch->task};
        batch->control.portion = &batch->portion;
        odct_portion_join(&batch->decoder->output_budget, &batch->portion);
    }
    odct_waves_launch(batch);
    return true;
}

odct_summary odct_batch_summary(const odct_batch *batch, size_t request)
{
    return batch->is_held
               ? odct_entry_summary(odct_entry_at(&batch->array, &batch->accepted, request))
               : batch->control.summaries[request];
}

odct_status odct_batch_status(const odct_batch *batch)
{
    if (!batch->is_held && batch->is_plain)
        return ODCT_OK;
    odct_status worst = ODCT_OK;
    for (size_t i = 0; i < batch->accepted.output_count && worst >= ODCT_OK; i++) {
        const odct_status status =
            batch->is_held ? odct_entry_status(odct_entry_at(&batch->array, &batch->accepted, i))
                           : batch->control.summaries[i].status;
        worst = status == ODCT_OK ? worst : status;
    }
    return worst;
}

bool odct_batch_await(odct_batch *batch, double seconds)
{
    if (batch->portion.state != ODCT_PORTION_UNBOUNDED)
        odct_portion_leave(&batch->decoder->output_budget, &batch->portion);
    return odct_decoder_wait(batch->decoder, &batch->remaining, seconds);
}

size_t odct_batch_take_portion(odct_batch *batch)
{
    if (batch->control.portion && batch->dropped < batch->given) {
        while (batch->dropped < batch->given)
            odct_summary_drop_output(&batch->control.summaries[batch->dropped++]);
        odct_portion_renew(&batch->decoder->output_budget, &batch->portion);
    }
    odct_decoder_wait(batch->decoder, &batch->portion.remaining, INFINITY);
    /* A portion that has ended stays so until another thread makes the batch leave the budget. */
    const size_t jobs = batch->started;
    if (batch->portion.state == ODCT_PORTION_FULL)
        return batch->given = odct_first_request(&batch->accepted, jobs);
    odct_decoder_wait(batch->decoder, &batch->remaining, INFINITY);
    batch->given = batch->control.portion ? batch->accepted.output_count : 0;
    return batch->accepted.output_count;
}

void odct_batch_note_failures(odct_batch *batch)
{
    odct_accepted *accepted = &batch->accepted;
    odct_decoder_wait(batch->decoder, &batch->remaining, INFINITY);
    for (size_t i = 0; i < accepted->output_count; i++)
        accepted->outputs[i].has_failed |=
            odct_entry_status(odct_entry_at(&batch->array, accepted, i)) < ODCT_OK;
}

bool odct_batch_go_on(odct_batch *batch)
{
    if (!batch->inherited && !odct_decoder_resume_batch(batch->decoder))
        return false;
    batch->is_held = false;
    batch->is_resumed = true;
    odct_fence_set(&batch->fence, batch->decoder, &batch->accepted);
    (batch->inherited ? odct_waves_run_inherited : odct_waves_launch)(batch);
    return true;
}

static void cancel_jobs(void *argument)
{
    odct_batch *batch = argument;
    odct_waves_withdraw(batch);
    odct_decoder_count_down(batch->decoder, &batch->remaining);
}

void odct_batch_abandon(odct_batch *batch)
{
    if (batch->inherited || atomic_exchange(&batch->control.is_cancelled, true) ||
        !odct_decoder_count_up(batch->decoder, &batch->remaining))
        return;
    batch->cancelling = (odct_task){.run = cancel_jobs, .argument = batch};
    odct_pool_post(batch->decoder->pool, &batch->cancelling, ODCT_RANK_URGENT);
}

void odct_batch_destroy(odct_batch *batch)
{
    odct_decoder *decoder = batch->decoder;
    if (batch->portion.state != ODCT_PORTION_UNBOUNDED)
        odct_batch_abandon(batch);
    odct_decoder_wait(decoder, &batch->remaining, INFINITY);
    batch->control.is_cancelled = true;
    for (size_t i = 0; batch->is_held && i < batch->accepted.source_count; i++) {
        odct_job_heed_cancel(odct_job_at(&batch->array, i));
        odct_job_conclude(odct_job_at(&batch->array, i));
    }
    odct_job_array_release(&batch->array);
    for (size_t i = 0; !batch->is_plain && i < batch->accepted.output_count; i++)
        odct_summary_clear(&batch->control.summaries[i]);
    if (batch->control.portion)
        odct_portion_leave(&decoder->output_budget, &batch->portion);
    for (int i = 0; !batch->inherited && i < ODCT_LENDERS; i++)
        odct_lender_age(&decoder->lenders[i]);
    if (batch->inherited)
        odct_lender_close(&batch->own_lender);
    else
        odct_decoder_release_batch(decoder);
    free_batch(batch);
}
