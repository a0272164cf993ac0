/* Each worker has a few files decoded as one batch, and writes them while its next batch is being
 * read and decoded. So no image is handed from thread to thread. Workers start as inputs turn up,
 * and a single file needs only the calling thread. */
#include "workers.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "draft.h"
#include "tools/text.h"

typedef struct crew {
    batch_setting shared;
    const plan *outline;
    atomic_int unstarted; /* Workers that may yet start. */
} crew;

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
    return draft_close(&file, path, encode(file.stream, team->shared.how, decoded, pixels));
}

static int encode_in_memory(const crew *team, const job *decoded, const uint8_t *pixels,
                            char **bytes, size_t *size)
{
    FILE *memory = open_memstream(bytes, size);
    if (!memory)
        return ENOMEM;
    const int error = encode(memory, team->shared.how, decoded, pixels);
    return fclose(memory) != 0 || error != 0 ? ENOMEM : 0;
}

/* Compresses ahead of its turn. Returns ECANCELED if the run has been stopped. */
static int write_stream(const crew *team, const job *decoded, const uint8_t *pixels)
{
    FILE *stream = team->outline->stream;
    char *bytes = NULL;
    size_t size = 0;
    int error = 0;
    if (team->shared.how->format->compresses)
        error = encode_in_memory(team, decoded, pixels, &bytes, &size);
    if (error == 0 && !queue_await_turn(team->shared.line, decoded))
        error = ECANCELED;

    if (error == 0) {
        if (bytes)
            error = fwrite(bytes, size, 1, stream) == 1 ? 0 : errno;
        else
            error = encode(stream, team->shared.how, decoded, pixels);
        if (error == 0 && fflush(stream) != 0)
            error = errno;
        /* Nothing that follows half an image could be read. */
        if (error != 0)
            queue_stop(team->shared.line);
    }
    free(bytes);
    return error;
}

static void deliver(const crew *team, job *decoded, const odct_result *result)
{
    const int error = team->outline->kind == TARGET_STREAM
                          ? write_stream(team, decoded, result->pixels)
                          : write_file(team, decoded, result->pixels);
    const char *output = strcmp(decoded->output, "-") == 0 ? "to standard output" : decoded->output;
    if (error == 0)
        decoded->outcome = result->status == ODCT_OK ? JOB_OK : JOB_WARNING;
    else if (error != ECANCELED)
        job_fail(decoded, cli_format("cannot write %s: %s", output, strerror(error)));
}

/* ---- Working --------------------------------------------------------------------------------- */

/* The jobs that a worker has taken at once. */
typedef struct share {
    job *jobs[QUEUE_MAX_TAKE];
    size_t count;
    batch current; /* Of those that come next. */
} share;

/* Finishes a batch's jobs in order, up to the first that has been put off. Returns how many. */
static size_t finish_batch(const crew *team, batch *decoded)
{
    const uint64_t bytes = batch_wait(decoded);
    size_t done = 0;
    for (; done < decoded->count && !decoded->items[done].owner->is_put_off; done++) {
        job *next = decoded->items[done].owner;
        odct_result result = ODCT_RESULT_INIT;
        if (batch_result(decoded, done, &result))
            deliver(team, next, &result);
        queue_finish(team->shared.line, next);
    }
    batch_release(decoded, done);
    queue_release(team->shared.line, bytes);
    return done;
}

static void reserve_and_submit(const crew *team, share *own, size_t first)
{
    job **jobs = own->jobs + first;
    batch_submit(&own->current, &team->shared, jobs,
                 queue_reserve(team->shared.line, jobs, own->count - first));
}

static void finish_share(const crew *team, share *own)
{
    size_t done = finish_batch(team, &own->current);
    while (done < own->count) {
        reserve_and_submit(team, own, done);
        done += finish_batch(team, &own->current);
    }
}

/* Works until the queue is empty, starting with a share that has been taken. */
static void run_shares(const crew *team, share *own)
{
    share spare, *next = &spare;
    bool more, is_submitted = false;
    while (own->count > 0) {
        if (!is_submitted)
            reserve_and_submit(team, own, 0);
        next->count = queue_take_ahead(team->shared.line, next->jobs);
        is_submitted = next->count > 0;
        if (is_submitted)
            batch_submit(&next->current, &team->shared, next->jobs, next->count);
        finish_share(team, own);
        if (!is_submitted)
            next->count = queue_take(team->shared.line, next->jobs, &more);
        share *finished = own;
        own = next;
        next = finished;
    }
}

/* Each worker starts the next one, if there is work for it, and outlives it. A thread that cannot
 * start costs only speed. */
static void *work(void *context)
{
    crew *team = context;
    share first;
    bool more;
    first.count = queue_take(team->shared.line, first.jobs, &more);

    pthread_t colleague;
    const bool has_colleague =
        more && team->unstarted-- > 0 && pthread_create(&colleague, NULL, work, team) == 0;
    run_shares(team, &first);
    if (has_colleague)
        pthread_join(colleague, NULL);
    return NULL;
}

bool run_workers(odct_decoder *decoder, plan *outline, const encoding *how, report *tally)
{
    const unsigned threads = cli_threads(outline->settings);
    crew team = {.shared = {.decoder = decoder,
                            .settings = outline->settings,
                            .how = how,
                            .line = queue_create(outline, tally, threads)},
                 .outline = outline,
                 .unstarted = (int)threads - 1};
    work(&team);
    return queue_destroy(team.shared.line);
}
