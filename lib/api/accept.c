/* Checking and copying requests, on the caller's thread. */
#include "api/accept.h"

#include "util/error.h"
#include "util/prefetch.h"
#include "util/sized.h"

#include <string.h>

/* The caches are asked for the memory of the request that is this far ahead. */
enum { REQUESTS_AHEAD = 16 };

static const odct_options default_options;

/* One call's way through the requests. It has the last options, steps, encoding and container, each
 * as the caller gave it and as it was copied. The next request that names the same shares the copy.
 */
typedef struct intake {
    odct_accepted *accepted;
    bool lacks_size; /* Some file is to be read to its end. */
    const odct_options *options, *own_options;
    const odct_step *steps, *own_steps;
    size_t step_count;
    const odct_encoding *encoding;
    const odct_settings *settings;
    const odct_container *container;
    const odct_parsed_container *parsed;
} intake;

static void *keep(const intake *in, const void *bytes, size_t size)
{
    return odct_copies_add(&in->accepted->copies, bytes, size);
}

static odct_status accept_pixels(const intake *in, odct_accepted_source *source,
                                 const odct_pixels *theirs, odct_error *error)
{
    if (!theirs)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the request's source is pixels, but it has no `source_pixels`");
    odct_pixels pixels;
    odct_accepted_picture made = {0};
    odct_status status = odct_sized_read(&pixels, sizeof pixels, theirs, "odct_pixels", error);
    if (status == ODCT_OK)
        status = odct_picture_make(&pixels, &made.picture, error);
    if (status != ODCT_OK)
        return status;
    if (pixels.data)
        source->file =
            (odct_bytes){pixels.data, (size_t)odct_shape_extent(&made.picture.shape, pixels.pitch)};
    source->picture = keep(in, &made, sizeof made);
    return source->picture ? ODCT_OK : ODCT_NO_MEMORY(error);
}

static odct_status accept_coefficients(const intake *in, odct_accepted_source *source,
                                       const odct_coefficients *theirs, odct_error *error)
{
    if (!theirs || source->container)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "a source of coefficients needs `source_coefficients`, and no container");
    odct_coefficients blocks;
    odct_status status =
        odct_sized_read(&blocks, sizeof blocks, theirs, "odct_coefficients", error);
    if (status != ODCT_OK)
        return status;
    const odct_coefficients *own = keep(in, &blocks, sizeof blocks);
    odct_accepted_picture made = {0};
    status = own ? odct_picture_make_blocks(own, &made.picture, &made.frame, error)
                 : ODCT_NO_MEMORY(error);
    if (status != ODCT_OK)
        return status;
    if (made.picture.bytes)
        source->file = (odct_bytes){made.picture.bytes, made.picture.shape.size};
    source->picture = keep(in, &made, sizeof made);
    return source->picture ? ODCT_OK : ODCT_NO_MEMORY(error);
}

static bool names_another_source(const odct_request *request)
{
    return request->path || request->descriptor > 0 || request->source_pixels ||
           request->source_coefficients;
}

static odct_status accept_source(const intake *in, odct_accepted_source *source,
                                 const odct_request *request, odct_error *error)
{
    source->kind = request->source;
    switch (request->source) {
    case ODCT_SOURCE_MEMORY:
        if (!request->data && names_another_source(request))
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the request has no `data`; for another kind of source, set `source`, "
                             "such as to ODCT_SOURCE_PATH");
        if (request->size && !request->data)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the request has a size but no data");
        source->file = (odct_bytes){request->data, request->size};
        return ODCT_OK;
    case ODCT_SOURCE_PATH:
        if (!request->path)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the request's source is a path, but it has none");
        in->accepted->reads = true;
        source->file.size = request->size ? request->size : SIZE_MAX;
        source->position = request->position;
        source->path = keep(in, request->path, strlen(request->path) + 1);
        return source->path ? ODCT_OK : ODCT_NO_MEMORY(error);
    case ODCT_SOURCE_DESCRIPTOR:
        in->accepted->reads = true;
        source->file.size = request->size;
        source->descriptor = request->descriptor;
        source->position = request->position;
        return ODCT_OK;
    case ODCT_SOURCE_PREVIOUS:
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the first request has no previous one");
    case ODCT_SOURCE_PIXELS:
        return accept_pixels(in, source, request->source_pixels, error);
    case ODCT_SOURCE_COEFFICIENTS:
        return accept_coefficients(in, source, request->source_coefficients, error);
    }
    return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown source %d: odct_source goes from 0 to %d",
                     (int)request->source, ODCT_SOURCE_COEFFICIENTS);
}

static odct_status accept_container(intake *in, odct_accepted_source *source,
                                    const odct_container *theirs, odct_error *error)
{
    if (theirs != in->container) {
        odct_parsed_container *container;
        const odct_status status = odct_container_create(theirs, &container, error);
        if (status != ODCT_OK)
            return status;
        if (!odct_copies_adopt(&in->accepted->copies, container))
            return ODCT_NO_MEMORY(error);
        in->container = theirs;
        in->parsed = container;
    }
    source->container = in->parsed;
    return ODCT_OK;
}

static odct_status accept_encoding(intake *in, odct_accepted_output *output,
                                   const odct_encoding *theirs, odct_error *error)
{
    if (theirs != in->encoding) {
        odct_settings *settings;
        const odct_status status = odct_settings_create(theirs, &settings, error);
        if (status != ODCT_OK)
            return status;
        if (!odct_copies_adopt(&in->accepted->copies, settings))
            return ODCT_NO_MEMORY(error);
        in->encoding = theirs;
        in->settings = settings;
    }
    output->settings = in->settings;
    return ODCT_OK;
}

/* A list that is too long or missing stays as it is, for the planner to refuse. */
static odct_status accept_steps(intake *in, odct_options *options, odct_error *error)
{
    if (!options->steps || options->step_count - 1 >= ODCT_MAX_STEPS)
        return ODCT_OK;
    if (options->steps != in->steps || options->step_count != in->step_count) {
        const odct_step *own = keep(in, options->steps, options->step_count * sizeof *own);
        if (!own)
            return ODCT_NO_MEMORY(error);
        in->steps = options->steps;
        in->step_count = options->step_count;
        in->own_steps = own;
    }
    options->steps = in->own_steps;
    return ODCT_OK;
}

/* After a failure, the output has the default options. */
static odct_status accept_options(intake *in, odct_accepted_output *output,
                                  const odct_options *theirs, odct_error *error)
{
    output->options = &default_options;
    if (!theirs)
        return ODCT_OK;
    if (theirs != in->options) {
        odct_options options;
        odct_status status =
            odct_sized_read(&options, sizeof options, theirs, "odct_options", error);
        if (status == ODCT_OK)
            status = accept_steps(in, &options, error);
        if (status != ODCT_OK)
            return status;
        const odct_options *own = keep(in, &options, sizeof options);
        if (!own)
            return ODCT_NO_MEMORY(error);
        in->options = theirs;
        in->own_options = own;
    }
    output->options = in->own_options;
    return ODCT_OK;
}

/* Takes where the output goes, and in what form. `first` is the first output of the same image. */
static odct_status accept_destination(intake *in, odct_accepted_output *output,
                                      const odct_accepted_output *first,
                                      const odct_request *request, odct_error *error)
{
    if (request->pixels && request->buffer)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the request has both pixels and a buffer");
    for (const odct_accepted_output *earlier = output; request->buffer && earlier > first;) {
        if ((--earlier)->place.buffer == request->buffer)
            break;
        if (earlier->place.buffer)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the outputs of one image cannot go to two buffers");
    }
    if (request->coefficients && !odct_sized_valid(request->coefficients))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "initialise the request's `coefficients` with ODCT_COEFFICIENTS_INIT");
    output->coefficients = request->coefficients;
    output->prepare = request->prepare;
    output->context = request->context;
    output->capacity = request->capacity;
    output->place = (odct_place){.bytes = request->pixels,
                                 .buffer = request->buffer,
                                 .offset = request->offset,
                                 .pitch = request->pitch};
    return request->encoding ? accept_encoding(in, output, request->encoding, error) : ODCT_OK;
}

/* The caller's layout of the struct, and not ours, gives the array's stride. */
static odct_status read_request(odct_request *request, const odct_request *array, size_t index,
                                odct_error *error)
{
    return odct_sized_read(request, sizeof *request,
                           (const char *)array + index * array->struct_size, "odct_request", error);
}

static void accept_request(intake *in, const odct_request *requests, size_t index)
{
    odct_accepted *accepted = in->accepted;
    odct_request request;
    odct_error error;
    odct_status status = read_request(&request, requests, index, &error);
    odct_accepted_output *output = &accepted->outputs[index];
    *output = (odct_accepted_output){0};
    odct_error own_error; /* A failure here leaves the image's other requests alone. */
    odct_status own = accept_options(in, output, request.options, &own_error);
    if (request.source != ODCT_SOURCE_PREVIOUS || index == 0) {
        odct_accepted_source *source = &accepted->sources[accepted->source_count++];
        *source = (odct_accepted_source){.first_request = index};
        if (status == ODCT_OK && output->options->container)
            status = accept_container(in, source, output->options->container, &error);
        if (status == ODCT_OK)
            status = accept_source(in, source, &request, &error);
        source->refusal = odct_refusal_for(accepted, status, &error);
        accepted->bytes += source->picture ? 0 : source->file.size;
        in->lacks_size |= source->file.size == SIZE_MAX;
    }
    const odct_accepted_source *source = &accepted->sources[accepted->source_count - 1];
    output->has_failed = source->refusal != NULL;
    if (own == ODCT_OK)
        own = accept_destination(in, output, &accepted->outputs[source->first_request], &request,
                                 &own_error);
    odct_refuse_output(accepted, output, own, &own_error);
}

void odct_accept_requests(odct_accepted *accepted, const odct_request *requests, size_t count)
{
    intake in = {.accepted = accepted};
    for (size_t i = 0; i < count; i++) {
        const size_t ahead = i + REQUESTS_AHEAD;
        if (ahead < count) {
            odct_prefetch((const char *)requests + ahead * requests->struct_size, sizeof *requests);
            odct_prefetch(&accepted->sources[ahead], sizeof *accepted->sources);
            odct_prefetch(&accepted->outputs[ahead], sizeof *accepted->outputs);
        }
        accept_request(&in, requests, i);
    }
    accepted->output_count = count;
    if (in.lacks_size)
        accepted->bytes = 0;
}

static void accept_again(intake *in, const odct_request *requests, size_t index, size_t first)
{
    odct_accepted_output *outputs = in->accepted->outputs, *output = &outputs[index];
    output->settings = NULL;
    output->place = (odct_place){0};
    if (output->has_failed)
        return;
    odct_request request;
    odct_error error;
    odct_status status = read_request(&request, requests, index, &error);
    if (status == ODCT_OK)
        status = accept_options(in, output, request.options, &error);
    if (status == ODCT_OK)
        status = accept_destination(in, output, &outputs[first], &request, &error);
    odct_refuse_output(in->accepted, output, status, &error);
}

void odct_accept_outputs(odct_accepted *accepted, const odct_request *requests)
{
    intake in = {.accepted = accepted};
    for (size_t source = 0; source < accepted->source_count; source++) {
        const size_t first = odct_first_request(accepted, source);
        for (size_t i = first; i < odct_first_request(accepted, source + 1); i++)
            accept_again(&in, requests, i, first);
    }
}
