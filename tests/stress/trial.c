/* A trial: a batch of samples, each bound for some kind of memory, and the check of its results. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

#include "runner.h"
#include "tools/diagnostics/support.h"

/* The guard after an image is odd, so that the next ones start at every alignment. */
enum { GUARD_VALUE = 0xA5, GUARD_SIZE = 19 };

trial trial_create(size_t count)
{
    return (trial){.attempts = cli_need(calloc(count, sizeof(attempt))),
                   .requests = cli_need(calloc(count, sizeof(odct_request))),
                   .count = count};
}

odct_request request_for(const sample *one)
{
    odct_request request = ODCT_REQUEST_INIT;
    request.data = one->file.data;
    request.size = one->file.size;
    request.options = &one->options;
    return request;
}

/* Not the reference's: a file that fails late, such as after its last row, needs room as well. */
static odct_shape probed_shape(const sample *one)
{
    odct_info info = ODCT_INFO_INIT;
    odct_probe(one->file.data, one->file.size, &one->options, &info, NULL);
    return info.shape;
}

static size_t row_size(const odct_shape *shape, uint32_t plane)
{
    return (size_t)shape->plane_width[plane] * shape->channels * (shape->bits / 8);
}

static void place(attempt *one, odct_request *request, size_t *used)
{
    const odct_shape shape = probed_shape(one->sample);
    size_t widest = 0, rows = 0;
    for (uint32_t plane = 0; plane < shape.planes; plane++) {
        widest = row_size(&shape, plane) > widest ? row_size(&shape, plane) : widest;
        rows += shape.plane_height[plane];
    }
    const size_t unit = shape.bits > 8 ? 2 : 1;
    request->pitch = one->padding ? widest + one->padding * unit : 0;
    one->offset = *used + *used % unit;
    one->extent = (one->padding ? rows * request->pitch : shape.size) + GUARD_SIZE;
    *used = one->offset + one->extent;
}

static void create_outputs(trial *run, cl_command_queue queue)
{
    for (int to = TO_CALLER; to <= TO_BUFFER; to++) {
        if (run->size[to])
            run->memory[to] = memset(cli_need(malloc(run->size[to])), GUARD_VALUE, run->size[to]);
    }
    if (!run->size[TO_BUFFER])
        return;
    need_cl(clRetainCommandQueue(queue), "clRetainCommandQueue");
    run->queue = queue;
    run->buffer = need_buffer(queue, CL_MEM_READ_WRITE, run->size[TO_BUFFER]);
    /* Not waited for: a batch must come after what is in the queue at its submission. */
    need_cl(clEnqueueWriteBuffer(queue, run->buffer, CL_FALSE, 0, run->size[TO_BUFFER],
                                 run->memory[TO_BUFFER], 0, NULL, NULL),
            "clEnqueueWriteBuffer");
}

void trial_prepare(trial *run, cl_command_queue queue)
{
    for (size_t i = 0; i < run->count; i++) {
        attempt *one = &run->attempts[i];
        run->requests[i] = request_for(one->sample);
        if (one->to != TO_LENT)
            place(one, &run->requests[i], &run->size[one->to]);
    }
    create_outputs(run, queue);
    for (size_t i = 0; i < run->count; i++) {
        const attempt *one = &run->attempts[i];
        odct_request *request = &run->requests[i];
        if (one->to == TO_CALLER) {
            request->pixels = run->memory[TO_CALLER] + one->offset;
            request->capacity = one->extent - GUARD_SIZE;
        } else if (one->to == TO_BUFFER) {
            request->buffer = run->buffer;
            request->offset = one->offset;
        }
    }
}

attempt random_attempt(const sample *one, bool with_buffer, rng *random)
{
    attempt drawn = {.sample = one};
    drawn.to = (destination)rng_between(random, TO_LENT, with_buffer ? TO_BUFFER : TO_CALLER);
    drawn.padding = rng_one_in(random, 2) ? rng_between(random, 1, 17) : 0;
    return drawn;
}

trial trial_of(const sample *samples, size_t count, cl_command_queue queue, uint64_t seed)
{
    rng random = {seed};
    trial run = trial_create(count);
    for (size_t i = 0; i < count; i++)
        run.attempts[i] = random_attempt(&samples[i], queue != NULL, &random);
    trial_prepare(&run, queue);
    return run;
}

void trial_submit(trial *run, odct_decoder *decoder)
{
    odct_error error;
    REQUIRE(odct_submit(decoder, run->requests, run->count, &run->batch, &error) == ODCT_OK, "%s",
            error.message);
}

void trial_collect(trial *run)
{
    for (size_t i = 0; i < run->count; i++) {
        run->attempts[i].result = (odct_result)ODCT_RESULT_INIT;
        odct_batch_result(run->batch, i, &run->attempts[i].result);
    }
    trial_read_back(run);
}

void trial_read_back(trial *run)
{
    if (run->buffer)
        need_cl(clEnqueueReadBuffer(run->queue, run->buffer, CL_TRUE, 0, run->size[TO_BUFFER],
                                    run->memory[TO_BUFFER], 0, NULL, NULL),
                "clEnqueueReadBuffer");
}

static bool is_guard(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == GUARD_VALUE && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool trial_guards_hold(const trial *run, size_t index)
{
    const attempt *one = &run->attempts[index];
    if (one->to == TO_LENT)
        return true;
    const uint8_t *row = run->memory[one->to] + one->offset;
    const odct_shape *shape = &one->result.shape;
    const size_t pitch = run->requests[index].pitch;
    bool hold = is_guard(row + one->extent - GUARD_SIZE, GUARD_SIZE);
    for (uint32_t plane = 0; pitch && plane < shape->planes; plane++) {
        for (uint32_t y = 0; y < shape->plane_height[plane]; y++, row += pitch)
            hold &= is_guard(row + row_size(shape, plane), pitch - row_size(shape, plane));
    }
    return hold;
}

/* octodct has its own words for what is not JPEG, is unsupported or does not fit the options. And
 * `strict` stops at the first warning, which the reference forgets if an error follows. */
static bool must_quote_libjpeg(const sample *one, odct_status status)
{
    if (status == ODCT_ERR_CORRUPT || status == ODCT_ERR_TRUNCATED)
        return !one->options.strict || one->expected.status >= ODCT_OK;
    return status >= ODCT_OK;
}

/* A message that does not itself say that the file is truncated must have that put before it. */
static bool quotes(const odct_result *result, const char *theirs)
{
    const bool needs_cause =
        result->status == ODCT_ERR_TRUNCATED && strcmp(theirs, "Premature end of JPEG file") != 0;
    const char *cause = needs_cause ? "the file ends early: " : "";
    return strncmp(result->message, cause, strlen(cause)) == 0 &&
           strcmp(result->message + strlen(cause), theirs) == 0;
}

static difference compare(const sample *one, const odct_result *result, const uint8_t *pixels,
                          size_t pitch)
{
    reference_image expected = one->expected;
    if (one->options.strict && expected.status == ODCT_WARNING)
        expected.status = ODCT_ERR_CORRUPT;
    difference first = reference_compare(&expected, result, pixels, pitch);
    const bool blames_file = result->status >= ODCT_ERR_UNSUPPORTED;
    const bool misquotes =
        must_quote_libjpeg(one, result->status) && !quotes(result, expected.message);
    if (!first.found && (!blames_file || misquotes)) {
        first.found = 1;
        snprintf(first.text, sizeof first.text,
                 "octodct says \"%s\" (%d), but libjpeg-turbo says \"%s\"", result->message,
                 result->status, expected.message);
    }
    return first;
}

static difference in_context(difference first, const sample *one, const odct_result *result,
                             const char *place_name)
{
    difference told = {.found = first.found};
    if (first.found)
        snprintf(told.text, sizeof told.text, "%.500s\n  %s; %s; %s route (%.60s), into %s",
                 first.text, describe_spec(&one->spec).text, one->damage, route_text(result->route),
                 result->reason, place_name);
    return told;
}

const uint8_t *trial_pixels(const trial *run, size_t index)
{
    const attempt *one = &run->attempts[index];
    return one->to == TO_LENT ? one->result.pixels : run->memory[one->to] + one->offset;
}

difference trial_check(const trial *run, size_t index)
{
    static const char *const places[] = {"lent memory", "the caller's memory", "a buffer"};
    const attempt *one = &run->attempts[index];
    const uint8_t *pixels = trial_pixels(run, index);
    difference first = compare(one->sample, &one->result, pixels, run->requests[index].pitch);
    if (!first.found && !trial_guards_hold(run, index))
        first = (difference){1, "bytes outside the image were overwritten"};
    return in_context(first, one->sample, &one->result, places[one->to]);
}

void trial_require(trial *run)
{
    trial_collect(run);
    for (size_t i = 0; i < run->count; i++) {
        const difference first = trial_check(run, i);
        REQUIRE(!first.found, "image %zu: %s", i, first.text);
    }
}

void trial_require_route(const trial *run, odct_route route)
{
    for (const attempt *one = run->attempts; one < run->attempts + run->count; one++)
        REQUIRE(one->result.route == route, "%s took the %s route (%s) instead of the %s route",
                describe_spec(&one->sample->spec).text, route_text(one->result.route),
                one->result.reason, route_text(route));
}

void trial_clear(trial *run)
{
    odct_batch_release(run->batch);
    if (run->buffer) {
        need_cl(clFinish(run->queue), "clFinish");
        need_cl(clReleaseMemObject(run->buffer), "clReleaseMemObject");
        need_cl(clReleaseCommandQueue(run->queue), "clReleaseCommandQueue");
    }
    free(run->memory[TO_CALLER]);
    free(run->memory[TO_BUFFER]);
    free(run->attempts);
    free(run->requests);
}

void require_exact(odct_decoder *decoder, const sample *samples, size_t count,
                   cl_command_queue queue, uint64_t seed)
{
    trial run = trial_of(samples, count, queue, seed);
    trial_submit(&run, decoder);
    trial_require(&run);
    trial_clear(&run);
}

odct_route require_exact_alone(odct_decoder *decoder, const sample *one)
{
    const odct_request request = request_for(one);
    odct_result result = ODCT_RESULT_INIT;
    odct_decode(decoder, &request, &result);
    const difference first =
        in_context(compare(one, &result, result.pixels, 0), one, &result, "new memory");
    REQUIRE(!first.found, "%s", first.text);
    free(result.pixels);
    return result.route;
}

const char *route_text(odct_route route)
{
    static const char *const names[] = {"auto", "device", "hybrid", "host"};
    return names[route];
}
