/* Each worker has a few files decoded as one batch, and writes them while its next batch is being
 * read and decoded. So no image is handed from thread to thread. Workers start as inputs turn up,
 * and a single file needs only the calling thread. */
#include "workers.h"

#include <pthread.h>
#include <stdatomic.h>

#include "batch.h"

typedef struct crew {
    batch_setting shared;
    target *out;
    atomic_int unstarted; /* Workers that may yet start. */
} crew;

/* The jobs that a worker has taken at once. */
typedef struct share {
    job *jobs[QUEUE_MAX_TAKE];
    size_t count;
    batch current; /* Of those that come next. */
} share;

/* A job stays pending if the run has been stopped. */
static void deliver(const crew *team, batch *decoded, size_t index)
{
    job *done = decoded->jobs[index];
    for (product *made = done->products; made < done->products + done->product_count; made++) {
        odct_result result = ODCT_RESULT_INIT;
        if (!made->is_skipped && !(batch_result(decoded, index, made, &result) &&
                                   target_write(team->out, team->shared.line, made, &result)))
            return;
    }
    done->outcome = done->message ? JOB_WARNING : JOB_OK;
}

/* Finishes a batch's jobs in order, up to the first that has been put off. Returns how many. */
static size_t finish_batch(const crew *team, batch *decoded)
{
    const uint64_t bytes = batch_wait(decoded);
    size_t done = 0;
    for (; done < decoded->count && !decoded->jobs[done]->is_put_off; done++) {
        if (decoded->jobs[done]->outcome == JOB_PENDING)
            deliver(team, decoded, done);
        queue_finish(team->shared.line, decoded->jobs[done]);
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

/* Looks no further than is likely to repay the start of a GPU, and not at all if the inputs have
 * been counted for the progress line. Inputs that may be skipped say nothing about that. */
static uint64_t count_ahead(const plan *outline, uint64_t counted, unsigned threads)
{
    const uint64_t most = 512 * (uint64_t)threads;
    if (outline->asked->skip_existing || outline->asked->update)
        return 0;
    if (counted == 0)
        return plan_count(outline, most);
    return counted < most ? counted : most;
}

bool run_workers(odct_decoder *decoder, task *asked, plan *outline, target *out, report *tally)
{
    const unsigned threads = cli_threads(&asked->settings);
    const uint64_t known_jobs = count_ahead(outline, tally->total, threads);
    crew team = {.shared = {decoder, asked, queue_create(outline, tally, threads), known_jobs},
                 .out = out,
                 .unstarted = (int)threads - 1};
    work(&team);
    return queue_destroy(team.shared.line);
}
