/* The exported calls that submit requests and hand out their results. */
#include "sched/batch.h"

#include "util/error.h"
#include "util/process.h"
#include "util/sized.h"

#include <stdio.h>
#include <string.h>

static odct_status accept_pixels(odct_job *job, const odct_pixels *theirs, odct_error *error)
{
    job->file = (odct_bytes){0};
    if (!theirs)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the request's source is pixels, but it has no `source_pixels`");
    odct_pixels pixels;
    odct_status status = odct_sized_read(&pixels, sizeof pixels, theirs, "odct_pixels", error);
    if (status == ODCT_OK)
        status = odct_picture_make(&pixels, &job->picture, error);
    if (status == ODCT_OK && pixels.data)
        job->file =
            (odct_bytes){pixels.data, (size_t)odct_shape_extent(&job->picture.shape, pixels.pitch)};
    return status;
}

static odct_status accept_source(odct_job *job, const odct_request *request, odct_error *error)
{
    job->source = request->source;
    job->file = (odct_bytes){request->data, request->size};
    switch (request->source) {
    case ODCT_SOURCE_MEMORY:
        if (request->size && !request->data)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the request has a size but no data");
        return ODCT_OK;
    case ODCT_SOURCE_PATH:
        if (!request->path)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the request's source is a path, but it has none");
        job->file.size = request->size ? request->size : SIZE_MAX;
        job->position = request->position;
        job->path = strdup(request->path);
        return job->path ? ODCT_OK : ODCT_NO_MEMORY(error);
    case ODCT_SOURCE_DESCRIPTOR:
        job->descriptor = request->descriptor;
        job->position = request->position;
        return ODCT_OK;
    case ODCT_SOURCE_PREVIOUS:
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the first request has no previous one");
    case ODCT_SOURCE_PIXELS:
        return accept_pixels(job, request->source_pixels, error);
    }
    return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown source %d: odct_source goes from 0 to %d",
                     (int)request->source, ODCT_SOURCE_PIXELS);
}

static odct_status accept_output(odct_entry *entry, const odct_request *request, odct_error *error)
{
    if (request->pixels && request->buffer)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the request has both pixels and a buffer");
    for (const odct_entry *earlier = entry; request->buffer && earlier-- > entry->job->entries;) {
        if (earlier->output.place.buffer == request->buffer)
            break;
        if (earlier->output.place.buffer)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the outputs of one image cannot go to two buffers");
    }
    entry->prepare = request->prepare;
    entry->context = request->context;
    entry->capacity = request->capacity;
    entry->output.place = (odct_place){.bytes = request->pixels,
                                       .buffer = request->buffer,
                                       .offset = request->offset,
                                       .pitch = request->pitch};
    return ODCT_OK;
}

/* The last encoding and container of a submission, which the next request that names them need not
 * copy again. */
typedef struct last_copied {
    const odct_encoding *encoding;
    const odct_settings *settings;
    const odct_container *container;
    const odct_facts *facts;
} last_copied;

static odct_status accept_container(odct_job *job, const odct_container *theirs, last_copied *last,
                                    odct_error *error)
{
    if (theirs != last->container) {
        const odct_status status = odct_facts_create(theirs, &job->own_facts, error);
        if (status != ODCT_OK)
            return status;
        last->container = theirs;
        last->facts = job->own_facts;
    }
    job->facts = last->facts;
    return ODCT_OK;
}

static odct_status accept_encoding(odct_entry *entry, const odct_encoding *theirs,
                                   last_copied *last, odct_error *error)
{
    if (theirs != last->encoding) {
        const odct_status status = odct_settings_create(theirs, &entry->own_settings, error);
        if (status != ODCT_OK)
            return status;
        last->encoding = theirs;
        last->settings = entry->own_settings;
    }
    entry->settings = last->settings;
    return ODCT_OK;
}

static void accept_request(odct_batch *batch, const odct_request *theirs, last_copied *last)
{
    odct_entry *entry = &batch->entries[batch->entry_count++];
    odct_request request;
    odct_error error;
    odct_status status = odct_sized_read(&request, sizeof request, theirs, "odct_request", &error);
    odct_error own_error; /* A failure here leaves the image's other requests alone. */
    odct_status own = odct_sized_read(&entry->options, sizeof entry->options, request.options,
                                      "odct_options", &own_error);
    if (request.source != ODCT_SOURCE_PREVIOUS || !batch->job_count) {
        odct_job *job = &batch->jobs[batch->job_count++];
        job->decoder = batch->decoder;
        job->control = &batch->control;
        job->entries = entry;
        job->allocates = batch->allocates;
        job->route = ODCT_ROUTE_HOST;
        if (status == ODCT_OK && entry->options.container)
            status = accept_container(job, entry->options.container, last, &error);
        odct_job_judge(job, status == ODCT_OK ? accept_source(job, &request, &error) : status,
                       &error);
    }
    entry->job = &batch->jobs[batch->job_count - 1];
    entry->job->entry_count++;
    /* For `prepare`, when the caller's own may be gone. */
    entry->options.container = entry->job->facts ? &entry->job->facts->stated : NULL;
    if (own == ODCT_OK)
        own = accept_output(entry, &request, &own_error);
    if (own == ODCT_OK && request.encoding)
        own = accept_encoding(entry, request.encoding, last, &own_error);
    odct_verdict_set(&entry->verdict, own, &own_error);
}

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
    if ((unsigned)params.priority > ODCT_PRIORITY_URGENT)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "odct_batch_params needs a priority of 0 or 1");
    odct_batch *batch = *result = odct_batch_create(decoder, count, &params);
    if (!batch)
        return ODCT_NO_MEMORY(error);
    batch->allocates = allocates;
    last_copied last = {0};
    /* The caller's layout of the struct, not ours, gives the array's stride. */
    for (size_t i = 0; i < count; i++)
        accept_request(batch, (const void *)((const char *)requests + i * requests->struct_size),
                       &last);
    odct_batch_begin(batch);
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
    if (!odct_decoder_wait(batch->decoder, &batch->remaining, seconds))
        return ODCT_ERR_TIMEOUT;
    odct_status worst = ODCT_OK;
    for (size_t i = 0; i < batch->entry_count && worst >= ODCT_OK; i++)
        if (odct_entry_status(&batch->entries[i]) != ODCT_OK)
            worst = odct_entry_status(&batch->entries[i]);
    return worst;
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
    if (!batch || index >= batch->entry_count)
        return give_failure(result, ODCT_ERR_ARGUMENT, "the batch has no image of this index");
    if (is_parents(batch))
        return give_failure(result, ODCT_ERR_NO_DEVICE, "the batch was submitted before fork()");
    odct_decoder_wait(batch->decoder, &batch->remaining, INFINITY);
    const odct_result ours = odct_entry_result(&batch->entries[index]);
    odct_sized_write(result, &ours, sizeof ours);
    return ours.status;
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
        batch->entries[0].allocated = NULL; /* They are the caller's now. */
    odct_batch_release(batch);
    return status;
}
