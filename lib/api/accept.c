/* Checking and copying requests, on the caller's thread. */
#include "api/accept.h"

#include "util/error.h"
#include "util/sized.h"

#include <stdlib.h>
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

static odct_status accept_coefficients(odct_job *job, const odct_coefficients *theirs,
                                       odct_error *error)
{
    job->file = (odct_bytes){0};
    if (!theirs || job->facts)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "a source of coefficients needs `source_coefficients`, and no container");
    odct_coefficients *own = job->own_coefficients = malloc(sizeof *own);
    odct_status status = own ? odct_sized_read(own, sizeof *own, theirs, "odct_coefficients", error)
                             : ODCT_NO_MEMORY(error);
    if (status == ODCT_OK)
        status = odct_picture_make_blocks(own, &job->picture, &job->header.frame, error);
    job->header.exif.orientation = job->picture.orientation;
    if (status == ODCT_OK && job->picture.bytes)
        job->file = (odct_bytes){job->picture.bytes, job->picture.shape.size};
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
    case ODCT_SOURCE_COEFFICIENTS:
        return accept_coefficients(job, request->source_coefficients, error);
    }
    return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown source %d: odct_source goes from 0 to %d",
                     (int)request->source, ODCT_SOURCE_COEFFICIENTS);
}

static odct_status accept_place(odct_entry *entry, const odct_request *request, odct_error *error)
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
    if (request->coefficients && !odct_sized_valid(request->coefficients))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "initialise the request's `coefficients` with ODCT_COEFFICIENTS_INIT");
    entry->coefficients = request->coefficients;
    entry->prepare = request->prepare;
    entry->context = request->context;
    entry->capacity = request->capacity;
    entry->output.place = (odct_place){.bytes = request->pixels,
                                       .buffer = request->buffer,
                                       .offset = request->offset,
                                       .pitch = request->pitch};
    return ODCT_OK;
}

/* The last encoding, container and steps of a submission, each as the caller gave it and as it was
 * copied. The next request that names the same shares the copy. */
typedef struct last_copied {
    const odct_encoding *encoding;
    const odct_settings *settings;
    const odct_container *container;
    const odct_parsed_container *facts;
    const odct_step *steps, *own_steps;
    size_t step_count;
} last_copied;

static odct_status accept_container(odct_job *job, const odct_container *theirs, last_copied *last,
                                    odct_error *error)
{
    if (theirs != last->container) {
        const odct_status status = odct_container_create(theirs, &job->own_container, error);
        if (status != ODCT_OK)
            return status;
        last->container = theirs;
        last->facts = job->own_container;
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

/* A list that is too long or missing stays as it is, for the planner to refuse. */
static odct_status accept_steps(odct_entry *entry, last_copied *last, odct_error *error)
{
    odct_options *options = &entry->options;
    if (!options->steps || options->step_count - 1 >= ODCT_MAX_STEPS)
        return ODCT_OK;
    if (options->steps != last->steps || options->step_count != last->step_count) {
        const size_t size = options->step_count * sizeof *options->steps;
        entry->own_steps = malloc(size);
        if (!entry->own_steps)
            return ODCT_NO_MEMORY(error);
        last->steps = options->steps;
        last->step_count = options->step_count;
        last->own_steps = memcpy(entry->own_steps, options->steps, size);
    }
    options->steps = last->own_steps;
    return ODCT_OK;
}

/* Takes what is to be made of the image, and where. The entry has its options already. */
static odct_status accept_output(odct_entry *entry, const odct_request *request, last_copied *last,
                                 odct_error *error)
{
    /* This is for `prepare`, which runs when the caller's own container may be gone. */
    entry->options.container = entry->job->facts ? &entry->job->facts->stated : NULL;
    odct_status status = accept_place(entry, request, error);
    if (status == ODCT_OK)
        status = accept_steps(entry, last, error);
    if (status == ODCT_OK && request->encoding)
        status = accept_encoding(entry, request->encoding, last, error);
    return status;
}

/* The caller's layout of the struct, and not ours, gives the array's stride. */
static odct_status read_request(odct_request *request, const odct_request *array, size_t index,
                                odct_error *error)
{
    return odct_sized_read(request, sizeof *request,
                           (const char *)array + index * array->struct_size, "odct_request", error);
}

static odct_status read_options(odct_entry *entry, const odct_request *request, odct_error *error)
{
    return odct_sized_read(&entry->options, sizeof entry->options, request->options, "odct_options",
                           error);
}

static void accept_request(odct_batch *batch, const odct_request *requests, last_copied *last)
{
    odct_request request;
    odct_error error;
    odct_status status = read_request(&request, requests, batch->entry_count, &error);
    odct_entry *entry = &batch->entries[batch->entry_count++];
    odct_error own_error; /* A failure here leaves the image's other requests alone. */
    odct_status own = read_options(entry, &request, &own_error);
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
    if (own == ODCT_OK)
        own = accept_output(entry, &request, last, &own_error);
    odct_verdict_set(&entry->verdict, own, &own_error);
}

void odct_accept_requests(odct_batch *batch, const odct_request *requests, size_t count)
{
    last_copied last = {0};
    while (batch->entry_count < count)
        accept_request(batch, requests, &last);
}

void odct_accept_outputs(odct_batch *batch, const odct_request *requests)
{
    last_copied last = {0};
    for (size_t i = 0; i < batch->entry_count; i++) {
        odct_entry *entry = &batch->entries[i];
        const int strict = entry->options.strict;
        free(entry->own_steps);
        free(entry->own_settings);
        entry->own_steps = NULL;
        entry->settings = entry->own_settings = NULL;
        entry->output.place = (odct_place){0};
        if (odct_entry_status(entry) < ODCT_OK)
            continue;
        odct_request request;
        odct_error error;
        odct_status status = read_request(&request, requests, i, &error);
        if (status == ODCT_OK)
            status = read_options(entry, &request, &error);
        entry->options.strict = strict;
        if (status == ODCT_OK)
            status = accept_output(entry, &request, &last, &error);
        odct_verdict_set(&entry->verdict, status, &error);
    }
}
