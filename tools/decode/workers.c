/* Each worker reads a few files, has them decoded as one batch, and writes them. The workers are
 * out of step with one another, so the three stages overlap without handing images from thread to
 * thread. They start as inputs turn up, and a single file needs only the calling thread. */
#include "workers.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "draft.h"
#include "queue.h"
#include "tools/text.h"

/* A batch is closed once its files and pixels reach this size. */
enum { BATCH_BYTES = 16 << 20 };

typedef struct crew {
    odct_decoder *decoder;
    const cli_settings *settings;
    const plan *outline;
    const encoding *how;
    queue *line;
    atomic_int unstarted; /* Workers that may yet start. */
} crew;

static void fail_job(job *failed, char *message)
{
    free(failed->message);
    failed->message = message;
    failed->outcome = JOB_FAILED;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool exceeds_limit(const odct_info *info, const cli_settings *settings)
{
    const uint64_t limit = settings->params.max_pixels;
    return (uint64_t)info->width * info->height > limit ||
           (uint64_t)info->shape.width * info->shape.height > limit;
}

/* The decoder refuses such a file just as well without the rest of it. */
static bool is_refused_by_head(const cli_file *head, const void *context)
{
    const cli_settings *settings = context;
    odct_info info = ODCT_INFO_INIT;
    const odct_status status = odct_probe(head->data, head->size, &settings->options, &info, NULL);
    return status == ODCT_ERR_NOT_JPEG || (status == ODCT_OK && exceeds_limit(&info, settings));
}

/* Reads and probes a job's file. Returns the bytes that the job will hold. */
static uint64_t load(const crew *team, job *next)
{
    const cli_settings *settings = team->settings;
    odct_error error;
    if (!cli_read_head(&next->input, settings->params.max_file_size, is_refused_by_head, settings,
                       &next->file, &error)) {
        fail_job(next, cli_format("%s", error.message));
        return next->file.capacity;
    }

    odct_info info = ODCT_INFO_INIT;
    if (odct_probe(next->file.data, next->file.size, &settings->options, &info, NULL) < ODCT_OK ||
        exceeds_limit(&info, settings))
        return next->file.capacity;
    next->info = info;

    const file_format *format = team->how->format;
    if (info.shape.width > format->max_side || info.shape.height > format->max_side)
        fail_job(next,
                 cli_format("%" PRIu32 "x%" PRIu32 " is too large for %s, which holds %" PRIu32
                            " pixels a side",
                            info.shape.width, info.shape.height, format->name, format->max_side));
    return (uint64_t)next->file.capacity + info.shape.size;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* The three functions below return 0 or an errno value. */

static int write_file(const crew *team, const job *decoded, const uint8_t *pixels)
{
    const char *path = team->outline->resolved ? team->outline->resolved : decoded->output;
    draft file;
    int error = draft_open(&file, path, decoded->existing);
    if (error == ENOENT && team->outline->kind == TARGET_FOLDER) {
        error = make_parents(path);
        if (error == 0)
            error = draft_open(&file, path, decoded->existing);
    }
    if (error != 0)
        return error;
    return draft_close(&file, path, encode(file.stream, team->how, decoded, pixels));
}

static int encode_in_memory(const crew *team, const job *decoded, const uint8_t *pixels,
                            char **bytes, size_t *size)
{
    FILE *memory = open_memstream(bytes, size);
    if (!memory)
        return ENOMEM;
    const int error = encode(memory, team->how, decoded, pixels);
    return fclose(memory) != 0 || error != 0 ? ENOMEM : 0;
}

/* Compresses ahead of its turn. Returns ECANCELED if the run has been stopped. */
static int write_stream(const crew *team, const job *decoded, const uint8_t *pixels)
{
    FILE *stream = team->outline->stream;
    char *bytes = NULL;
    size_t size = 0;
    int error = 0;
    if (team->how->format->compresses)
        error = encode_in_memory(team, decoded, pixels, &bytes, &size);
    if (error == 0 && !queue_await_turn(team->line, decoded))
        error = ECANCELED;

    if (error == 0) {
        if (bytes)
            error = fwrite(bytes, size, 1, stream) == 1 ? 0 : errno;
        else
            error = encode(stream, team->how, decoded, pixels);
        if (error == 0 && fflush(stream) != 0)
            error = errno;
        /* Nothing that follows half an image could be read. */
        if (error != 0)
            queue_stop(team->line);
    }
    free(bytes);
    return error;
}

static void deliver(const crew *team, job *decoded, const odct_result *result)
{
    decoded->route = result->route;
    decoded->reason = result->reason;
    decoded->shape = result->shape;
    if (result->status != ODCT_OK)
        decoded->message = cli_format("%s", result->message);
    if (result->status < ODCT_OK) {
        decoded->outcome = JOB_FAILED;
        return;
    }

    const int error = team->outline->kind == TARGET_STREAM
                          ? write_stream(team, decoded, result->pixels)
                          : write_file(team, decoded, result->pixels);
    const char *output = strcmp(decoded->output, "-") == 0 ? "to standard output" : decoded->output;
    if (error == 0)
        decoded->outcome = result->status == ODCT_OK ? JOB_OK : JOB_WARNING;
    else if (error != ECANCELED)
        fail_job(decoded, cli_format("cannot write %s: %s", output, strerror(error)));
}

/* ---- Decoding -------------------------------------------------------------------------------- */

/* Decodes and writes those of the jobs that are pending, and finishes all of them. */
static void run_batch(const crew *team, job **jobs, size_t count)
{
    odct_request requests[QUEUE_MAX_TAKE];
    size_t pending = 0;
    for (size_t i = 0; i < count; i++) {
        if (jobs[i]->outcome != JOB_PENDING)
            continue;
        odct_request *request = &requests[pending++];
        *request = (odct_request)ODCT_REQUEST_INIT;
        request->data = jobs[i]->file.data;
        request->size = jobs[i]->file.size;
        request->options = &team->settings->options;
    }

    odct_batch *batch = NULL;
    odct_error error;
    const bool submitted =
        pending > 0 && odct_submit(team->decoder, requests, pending, &batch, &error) == ODCT_OK;
    for (size_t i = 0, index = 0; i < count; i++) {
        if (jobs[i]->outcome == JOB_PENDING && submitted) {
            odct_result result = ODCT_RESULT_INIT;
            odct_batch_result(batch, index++, &result);
            deliver(team, jobs[i], &result);
        } else if (jobs[i]->outcome == JOB_PENDING) {
            fail_job(jobs[i], cli_format("%s", error.message));
        }
        queue_finish(team->line, jobs[i]);
    }
    odct_batch_release(batch);
}

static void run_share(const crew *team, job **jobs, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t bytes = 0;
        for (; end < count && bytes < BATCH_BYTES; end++) {
            if (jobs[end]->outcome == JOB_PENDING)
                bytes += load(team, jobs[end]);
        }
        queue_reserve(team->line, jobs[first], bytes);
        run_batch(team, jobs + first, end - first);
        queue_release(team->line, bytes);
    }
}

/* Each worker starts the next one, if there is work for it, and outlives it. A thread that cannot
 * start costs only speed. */
static void *work(void *context)
{
    crew *team = context;
    job *jobs[QUEUE_MAX_TAKE];
    bool more;
    size_t count = queue_take(team->line, jobs, &more);

    pthread_t colleague;
    const bool has_colleague =
        more && team->unstarted-- > 0 && pthread_create(&colleague, NULL, work, team) == 0;
    for (; count > 0; count = queue_take(team->line, jobs, &more))
        run_share(team, jobs, count);
    if (has_colleague)
        pthread_join(colleague, NULL);
    return NULL;
}

bool run_workers(odct_decoder *decoder, plan *outline, const encoding *how, report *tally)
{
    const unsigned threads = cli_threads(outline->settings);
    crew team = {.decoder = decoder,
                 .settings = outline->settings,
                 .outline = outline,
                 .how = how,
                 .line = queue_create(outline, tally, threads),
                 .unstarted = (int)threads - 1};
    work(&team);
    return queue_destroy(team.line);
}
