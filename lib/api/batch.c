/* The exported calls that submit requests and hand out their results. */
#include "api/accept.h"

#include "sched/batch.h"
#include "util/error.h"
#include "util/process.h"
#include "util/sized.h"

#include <stdio.h>

static odct_status submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                          const odct_batch_params *theirs, bool allocates, odct_batch **result,
                          odct_error *error)
{
    if (result)
        *result = NULL;
    if (!decoder || !result || (count && !odct_sized_valid(requests)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a decoder, and requests initialised with ODCT_REQUEST_INIT");
    odct_batch_params params;
    const odct_status status =
        odct_sized_read(&params, sizeof params, theirs, "odct_batch_params", error);
    if (status != ODCT_OK)
        return status;
    if ((unsigned)params.priority > ODCT_PRIORITY_URGENT || params.reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_batch_params needs a priority of 0 or 1, and a `reserved` of 0");
    if (params.hold && params.portion_size)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a held batch cannot have a `portion_size`");
    odct_batch *batch = *result = odct_batch_create(decoder, count, &params);
    if (!batch)
        return ODCT_NO_MEMORY(error);
    batch->control.allocates = allocates;
    odct_accept_requests(&batch->accepted, requests, count);
    if (!odct_batch_begin(batch)) {
        *result = NULL;
        return ODCT_NO_MEMORY(error);
    }
    return ODCT_OK;
}

odct_status odct_submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                        odct_batch **batch, odct_error *error)
{
    return submit(decoder, requests, count, NULL, false, batch, error);
}

odct_status odct_submit_with(odct_decoder *decoder, const odct_request *requests, size_t count,
                             const odct_batch_params *params, odct_batch **batch, odct_error *error)
{
    return submit(decoder, requests, count, params, false, batch, error);
}

/* A child cannot finish its parent's batch, and may not even be able to read pinned memory. */
static bool is_parents(const odct_batch *batch)
{
    return batch->process != odct_process_id();
}

void odct_batch_cancel(odct_batch *batch)
{
    if (batch && !is_parents(batch))
        odct_batch_abandon(batch);
}

size_t odct_batch_next_portion(odct_batch *batch)
{
    if (!batch || is_parents(batch))
        return batch ? batch->accepted.output_count : 0;
    return odct_batch_take_portion(batch);
}

odct_status odct_batch_wait(odct_batch *batch)
{
    return odct_batch_wait_for(batch, INFINITY);
}

odct_status odct_batch_wait_for(odct_batch *batch, double seconds)
{
    if (!batch || isnan(seconds))
        return ODCT_ERR_ARGUMENT;
    if (is_parents(batch))
        return ODCT_ERR_NO_DEVICE;
    return odct_batch_await(batch, seconds) ? odct_batch_status(batch) : ODCT_ERR_TIMEOUT;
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
    if (!batch || index >= batch->accepted.output_count)
        return give_failure(result, ODCT_ERR_ARGUMENT, "the batch has no image of this index");
    if (is_parents(batch))
        return give_failure(result, ODCT_ERR_NO_DEVICE, "the batch was submitted before fork()");
    if (index >= batch->given)
        odct_batch_await(batch, INFINITY);
    const odct_summary summary = odct_batch_summary(batch, index);
    const odct_result ours = odct_summary_result(&summary);
    odct_sized_write(result, &ours, sizeof ours);
    return ours.status;
}

odct_status odct_batch_info(odct_batch *batch, size_t index, odct_info *info)
{
    if (!batch || is_parents(batch) || !batch->is_held || index >= batch->accepted.output_count ||
        !odct_sized_valid(info))
        return ODCT_ERR_ARGUMENT;
    odct_decoder_wait(batch->decoder, &batch->remaining, INFINITY);
    const odct_entry *entry = odct_entry_at(&batch->array, &batch->accepted, index);
    const odct_status status = odct_entry_status(entry);
    const odct_info ours = status >= ODCT_OK ? odct_job_info(entry->job) : (odct_info){0};
    odct_sized_write(info, &ours, sizeof ours);
    return status;
}

odct_status odct_batch_resume(odct_batch *batch, const odct_request *requests, odct_error *error)
{
    if (!batch || is_parents(batch) || !batch->is_held ||
        (requests && batch->accepted.output_count && !odct_sized_valid(requests)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a batch that this process holds, and NULL or requests initialised "
                         "with ODCT_REQUEST_INIT");
    odct_batch_note_failures(batch);
    if (requests)
        odct_accept_outputs(&batch->accepted, requests);
    return odct_batch_go_on(batch)
               ? ODCT_OK
               : ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the batch's decoder has been destroyed");
}

void odct_batch_release(odct_batch *batch)
{
    if (batch && !is_parents(batch))
        odct_batch_destroy(batch);
}

odct_status odct_decode(odct_decoder *decoder, const odct_request *request, odct_result *result)
{
    if (!odct_sized_valid(result))
        return ODCT_ERR_ARGUMENT;
    odct_batch *batch;
    odct_error error;
    odct_status status = submit(decoder, request, 1, NULL, true, &batch, &error);
    if (status != ODCT_OK)
        return give_failure(result, status, error.message);
    status = odct_batch_result(batch, 0, result);
    if (status >= ODCT_OK)
        batch->control.summaries->allocated = NULL; /* They are the caller's now. */
    odct_batch_release(batch);
    return status;
}
