/* Turns jobs into requests, and results into outcomes. The command sees a file only in prepare().
 */
#include "batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/read.h"
#include "tools/text.h"

void job_fail(job *failed, char *message)
{
    free(failed->message);
    failed->message = message;
    failed->outcome = JOB_FAILED;
}

static odct_status lack_memory(odct_error *error)
{
    snprintf(error->message, sizeof error->message, "out of host memory");
    return ODCT_ERR_MEMORY;
}

/* A thread of the library must not wait for room. A file is then read a second time, and a stream,
 * which cannot be, is kept. */
static odct_status put_off(job *next, const odct_request *file, odct_error *error)
{
    if (next->input.is_stream && !next->copy) {
        next->copy = malloc(file->size);
        if (!next->copy)
            return lack_memory(error);
        memcpy(next->copy, file->data, file->size);
        next->copy_size = file->size;
    }
    next->is_put_off = true;
    return ODCT_ERR_LIMIT;
}

static odct_status prepare(odct_request *request, odct_options *options, const odct_info *info,
                           odct_error *error)
{
    (void)options;
    const batch_item *item = request->context;
    job *next = item->owner;
    const odct_shape *shape = &info->shape;
    const file_format *format = item->shared->how->format;
    if (shape->size == 0) /* The library goes on to say why. */
        return ODCT_OK;
    if (shape->width > format->max_side || shape->height > format->max_side) {
        job_fail(next, cli_format("%" PRIu32 "x%" PRIu32
                                  " is too large for %s, which holds %" PRIu32 " pixels a side",
                                  shape->width, shape->height, format->name, format->max_side));
        return ODCT_ERR_LIMIT;
    }

    next->stored_pixels = (uint64_t)info->width * info->height;
    next->need = (uint64_t)shape->size + info->icc_size + info->exif_size;
    if (!queue_adjust(item->shared->line, next))
        return put_off(next, request, error);
    return gather_metadata(item->shared->how, request, info, &next->carried) ? ODCT_OK
                                                                             : lack_memory(error);
}

/* Standard input is taken from where it stands, and is left at its end as reading would leave it.
 */
static uint64_t consume_standard_input(void)
{
    const off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    lseek(STDIN_FILENO, 0, SEEK_END);
    return position > 0 ? (uint64_t)position : 0;
}

static odct_request make_request(batch_item *item)
{
    const job *next = item->owner;
    odct_request request = ODCT_REQUEST_INIT;
    request.options = &item->shared->settings->options;
    request.prepare = prepare;
    request.context = item;
    if (next->copy) {
        request.data = next->copy;
        request.size = next->copy_size;
    } else if (strcmp(next->input.path, "-") == 0) {
        request.source = ODCT_SOURCE_DESCRIPTOR;
        request.descriptor = STDIN_FILENO;
        request.position = consume_standard_input();
        request.size = SIZE_MAX;
    } else {
        request.source = ODCT_SOURCE_PATH;
        request.path = next->input.path;
    }
    return request;
}

static void fail_if_unread(job *next, int code, const batch_setting *shared)
{
    odct_error error;
    if (cli_read_failure(&next->input, code, shared->settings->params.max_file_size, &error))
        job_fail(next, cli_format("%s", error.message));
}

void batch_submit(batch *started, const batch_setting *shared, job **jobs, size_t count)
{
    odct_request requests[QUEUE_MAX_TAKE];
    size_t pending = 0;
    started->submitted = NULL;
    started->count = count;
    for (size_t i = 0; i < count; i++) {
        started->items[i] = (batch_item){shared, jobs[i], pending};
        if (jobs[i]->outcome == JOB_PENDING)
            fail_if_unread(jobs[i], jobs[i]->input.error, shared);
        if (jobs[i]->outcome == JOB_PENDING)
            requests[pending++] = make_request(&started->items[i]);
    }

    odct_error error;
    if (pending == 0 ||
        odct_submit(shared->decoder, requests, pending, &started->submitted, &error) == ODCT_OK)
        return;
    for (size_t i = 0; i < count; i++) {
        if (jobs[i]->outcome == JOB_PENDING)
            job_fail(jobs[i], cli_format("%s", error.message));
    }
}

uint64_t batch_wait(batch *started)
{
    if (started->submitted)
        odct_batch_wait(started->submitted);
    uint64_t bytes = 0;
    for (size_t i = 0; i < started->count; i++)
        bytes += started->items[i].owner->reserved;
    return bytes;
}

bool batch_result(batch *decoded, size_t index, odct_result *result)
{
    const batch_item *item = &decoded->items[index];
    job *done = item->owner;
    if (done->outcome != JOB_PENDING)
        return false;
    odct_batch_result(decoded->submitted, item->request, result);
    if (result->status == ODCT_ERR_FILE) {
        job_fail(done, cli_format("%s", result->message));
        return false;
    }
    if (result->error_number != 0) {
        fail_if_unread(done, result->error_number, item->shared);
        return false;
    }

    done->route = result->route;
    done->reason = result->reason;
    done->shape = result->shape;
    if (result->status != ODCT_OK)
        done->message = cli_format("%s", result->message);
    if (result->status < ODCT_OK)
        done->outcome = JOB_FAILED;
    return result->status >= ODCT_OK;
}

void batch_release(batch *decoded, size_t done)
{
    odct_batch_release(decoded->submitted);
    for (size_t i = done; i < decoded->count; i++) {
        job *again = decoded->items[i].owner;
        again->is_put_off = false;
        again->reserved = 0;
        drop_metadata(&again->carried);
    }
}
