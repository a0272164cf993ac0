/* The state that the threads of `decode` share. Listing has a lock of its own, so that a slow
 * folder does not hold up the reports. */
#include "queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "tools/text.h"

/* How far the other threads may run ahead of one slow image. */
enum { WINDOW = 1024 };

/* For files and pixels in all batches together. */
enum { BUDGET = 512 << 20 };

struct queue {
    unsigned threads;

    pthread_mutex_t listing; /* Taken before `lock`. It guards the next three. */
    plan *outline;
    job *upcoming;
    uint64_t taken;

    pthread_mutex_t lock; /* It guards the rest. */
    pthread_cond_t changed;
    report *tally;
    uint64_t reported, reserved;
    bool stopped;
    job *finished[WINDOW];
};

static void free_job(job *done)
{
    free(done->input.path);
    free(done->output);
    free(done->message);
    free(done);
}

queue *queue_create(plan *outline, report *tally, unsigned threads)
{
    queue *line = cli_need(malloc(sizeof *line));
    *line = (queue){.threads = threads,
                    .listing = PTHREAD_MUTEX_INITIALIZER,
                    .outline = outline,
                    .upcoming = plan_next(outline),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .tally = tally};
    return line;
}

bool queue_destroy(queue *line)
{
    const bool complete = !line->upcoming && line->tally->done == line->taken;
    if (line->upcoming)
        free_job(line->upcoming);
    pthread_cond_destroy(&line->changed);
    pthread_mutex_destroy(&line->lock);
    pthread_mutex_destroy(&line->listing);
    free(line);
    return complete;
}

/* Shares start at one job and grow with the run. A device thus gets batches, while the last share
 * is too small a part of the whole to keep the other threads waiting. A stream takes its images in
 * turn, which only single jobs let overlap. */
static size_t share_size(const queue *line)
{
    if (line->outline->kind == TARGET_STREAM)
        return 1;
    const uint64_t share = 1 + line->taken / (16 * (uint64_t)line->threads);
    return share < QUEUE_MAX_TAKE ? (size_t)share : QUEUE_MAX_TAKE;
}

size_t queue_take(queue *line, job **jobs, bool *more)
{
    pthread_mutex_lock(&line->listing);
    const size_t share = share_size(line);

    pthread_mutex_lock(&line->lock);
    while (line->taken + share > line->reported + WINDOW)
        pthread_cond_wait(&line->changed, &line->lock);
    const bool stopped = line->stopped;
    pthread_mutex_unlock(&line->lock);

    size_t count = 0;
    while (!stopped && line->upcoming && count < share) {
        line->upcoming->number = line->taken++;
        jobs[count++] = line->upcoming;
        line->upcoming = plan_next(line->outline);
    }
    *more = !stopped && line->upcoming;
    pthread_mutex_unlock(&line->listing);
    return count;
}

void queue_reserve(queue *line, const job *first, uint64_t bytes)
{
    pthread_mutex_lock(&line->lock);
    /* The oldest job never waits: it may be larger than the budget, or later jobs may be holding
     * the budget until it has been written. */
    while (line->reserved + bytes > BUDGET && first->number != line->reported)
        pthread_cond_wait(&line->changed, &line->lock);
    line->reserved += bytes;
    pthread_mutex_unlock(&line->lock);
}

void queue_release(queue *line, uint64_t bytes)
{
    pthread_mutex_lock(&line->lock);
    line->reserved -= bytes;
    pthread_cond_broadcast(&line->changed);
    pthread_mutex_unlock(&line->lock);
}

bool queue_await_turn(queue *line, const job *waiting)
{
    pthread_mutex_lock(&line->lock);
    while (waiting->number != line->reported)
        pthread_cond_wait(&line->changed, &line->lock);
    const bool stopped = line->stopped;
    pthread_mutex_unlock(&line->lock);
    return !stopped;
}

void queue_finish(queue *line, job *finished)
{
    free(finished->file.data);

    pthread_mutex_lock(&line->lock);
    line->finished[finished->number % WINDOW] = finished;
    job *oldest;
    while ((oldest = line->finished[line->reported % WINDOW])) {
        if (oldest->outcome != JOB_PENDING && !report_job(line->tally, oldest))
            line->stopped = true;
        line->finished[line->reported++ % WINDOW] = NULL;
        free_job(oldest);
        pthread_cond_broadcast(&line->changed);
    }
    pthread_mutex_unlock(&line->lock);
}

void queue_stop(queue *line)
{
    pthread_mutex_lock(&line->lock);
    line->stopped = true;
    pthread_mutex_unlock(&line->lock);
}
