/* The state that the driver's threads share. Listing has a lock of its own, so that a slow
 * folder does not hold up the reports. */
#include "queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

/* How far the other threads may run ahead of one slow image. */
enum { WINDOW = 16384 };

struct queue {
    unsigned threads;

    pthread_mutex_t listing; /* Taken before `lock`. It guards the next three. */
    plan *outline;
    job *upcoming;
    uint64_t taken;

    pthread_mutex_t submitting; /* Held from taking jobs until they have been submitted. */

    pthread_mutex_t lock; /* It guards the rest. */
    pthread_cond_t changed;
    report *tally;
    uint64_t reported;
    uint64_t usual_bytes; /* A moving average of the finished jobs' bytes, or 0. */
    bool stopped;
    cli_ledger heirs; /* From each claim that its first job did not use to "", or to a later job. */
    job *finished[WINDOW];
};

queue *queue_create(plan *outline, report *tally, unsigned threads)
{
    queue *line = cli_need(malloc(sizeof *line));
    *line = (queue){.threads = threads,
                    .listing = PTHREAD_MUTEX_INITIALIZER,
                    .outline = outline,
                    .upcoming = plan_next(outline),
                    .submitting = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .tally = tally};
    return line;
}

bool queue_destroy(queue *line)
{
    const bool complete = !line->upcoming && line->tally->done == line->taken;
    if (line->upcoming)
        job_destroy(line->upcoming);
    cli_ledger_clear(&line->heirs);
    pthread_cond_destroy(&line->changed);
    pthread_mutex_destroy(&line->lock);
    pthread_mutex_destroy(&line->submitting);
    pthread_mutex_destroy(&line->listing);
    free(line);
    return complete;
}

/* Shares start at one job and grow with the run. A device thus gets batches, while the last share
 * is too small a part of the whole to keep the other threads waiting. A stream or an archive takes
 * its images in turn, so only single jobs let the unpacking of bitmaps overlap. Needs both locks.
 */
static size_t share_size(const queue *line)
{
    const task *asked = line->outline->asked;
    if ((asked->kind == TARGET_STREAM || asked->kind == TARGET_ARCHIVE) && line->upcoming &&
        line->upcoming->is_bitmap)
        return 1;
    const uint64_t grown = line->taken / (16 * (uint64_t)line->threads);
    const uint64_t fitting = SHARE_BYTES / (line->usual_bytes + 1);
    const uint64_t share = 1 + (grown < fitting ? grown : fitting);
    return share < SHARE_JOBS ? (size_t)share : SHARE_JOBS;
}

/* An input stream goes alone, since reading it may take any time. */
static bool can_share(const job *first, const job *next)
{
    return !first->input.is_stream && !next->input.is_stream && first->is_bitmap == next->is_bitmap;
}

size_t queue_take(queue *line, job **jobs, bool is_ahead, bool *more)
{
    /* Whoever is listing may be waiting for the jobs of a thread that is ahead. */
    if ((is_ahead ? pthread_mutex_trylock : pthread_mutex_lock)(&line->listing) != 0)
        return 0;
    pthread_mutex_lock(&line->lock);
    size_t share = share_size(line), count = 0;
    while (!is_ahead && line->taken + share > line->reported + WINDOW)
        pthread_cond_wait(&line->changed, &line->lock);
    const job *first = line->stopped ? NULL : line->upcoming;
    if (!first || line->taken + share > line->reported + WINDOW ||
        (is_ahead && (share == 1 || first->input.is_stream || first->is_bitmap)))
        share = 0;
    pthread_mutex_unlock(&line->lock);

    while (count < share && line->upcoming && (count == 0 || can_share(first, line->upcoming))) {
        line->upcoming->number = line->taken++;
        jobs[count++] = line->upcoming;
        line->upcoming = plan_next(line->outline);
    }
    *more = count > 0 && line->upcoming;
    if (count > 0)
        pthread_mutex_lock(&line->submitting);
    pthread_mutex_unlock(&line->listing);
    return count;
}

void queue_note_submitted(queue *line)
{
    pthread_mutex_unlock(&line->submitting);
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

bool queue_take_over(queue *line, product *made)
{
    queue_await_turn(line, made->owner);
    pthread_mutex_lock(&line->lock);
    char *heir = cli_ledger_find(&line->heirs, made->claim);
    const bool is_free = heir && !*heir;
    if (is_free)
        cli_ledger_add(&line->heirs, made->claim, made->owner->input.path);
    pthread_mutex_unlock(&line->lock);
    if (heir) {
        free(made->rival);
        made->rival = is_free ? NULL : cli_need(strdup(heir));
    }
    free(heir);
    return is_free;
}

static void give_up_claims(queue *line, const job *done)
{
    for (const product *made = done->products; made < done->products + done->product_count;
         made++) {
        if (made->claim && !made->rival && !made->is_written && !made->is_kept)
            cli_ledger_add(&line->heirs, made->claim, "");
    }
}

void queue_finish(queue *line, job *finished)
{
    job_unload(finished);

    pthread_mutex_lock(&line->lock);
    const uint64_t usual = line->usual_bytes > 0 ? line->usual_bytes : finished->bytes;
    if (finished->bytes > 0)
        line->usual_bytes = (7 * usual + finished->bytes) / 8;
    line->finished[finished->number % WINDOW] = finished;
    job *oldest;
    while ((oldest = line->finished[line->reported % WINDOW])) {
        if (oldest->outcome != JOB_PENDING && !report_job(line->tally, oldest))
            line->stopped = true;
        line->finished[line->reported++ % WINDOW] = NULL;
        give_up_claims(line, oldest);
        job_destroy(oldest);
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
