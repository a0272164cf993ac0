/* The state that the driver's threads share. Listing has a lock of its own, so that a slow
 * folder does not hold up the reports. */
#include "queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

/* How far the other threads may run ahead of one slow image. */
enum { WINDOW = 16384 };

/* For the images of all batches together, and about the most for one batch. The library bounds the
 * memory for files. */
enum { BUDGET = 512 << 20, BATCH_BYTES = 16 << 20 };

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
    uint64_t usual_need; /* A moving average, or 0 before the first header. */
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
    pthread_mutex_destroy(&line->listing);
    free(line);
    return complete;
}

/* Shares start at one job and grow with the run. A device thus gets batches, while the last share
 * is too small a part of the whole to keep the other threads waiting. A stream or an archive takes
 * its images in turn, so only single jobs let their compression overlap. Needs both locks. */
static size_t share_size(const queue *line)
{
    const task *asked = line->outline->asked;
    if ((asked->kind == TARGET_STREAM || asked->kind == TARGET_ARCHIVE) &&
        (asked->format->is_slow || asked->reads_pixels))
        return 1;
    const uint64_t grown = line->taken / (16 * (uint64_t)line->threads);
    const uint64_t fitting = BATCH_BYTES / (line->usual_need + 1);
    const uint64_t share = 1 + (grown < fitting ? grown : fitting);
    return share < QUEUE_MAX_TAKE ? (size_t)share : QUEUE_MAX_TAKE;
}

/* An input stream goes alone, since reading it may take any time. Needs `listing`. */
static size_t list_share(queue *line, job **jobs, size_t share)
{
    size_t count = 0;
    while (line->upcoming && count < share) {
        if (count > 0 && (jobs[0]->input.is_stream || line->upcoming->input.is_stream))
            break;
        line->upcoming->number = line->taken++;
        jobs[count++] = line->upcoming;
        line->upcoming = plan_next(line->outline);
    }
    return count;
}

size_t queue_take(queue *line, job **jobs, bool *more)
{
    pthread_mutex_lock(&line->listing);
    pthread_mutex_lock(&line->lock);
    const size_t share = share_size(line);
    while (line->taken + share > line->reported + WINDOW)
        pthread_cond_wait(&line->changed, &line->lock);
    const bool stopped = line->stopped;
    pthread_mutex_unlock(&line->lock);

    const size_t count = stopped ? 0 : list_share(line, jobs, share);
    *more = !stopped && line->upcoming;
    pthread_mutex_unlock(&line->listing);
    return count;
}

size_t queue_take_ahead(queue *line, job **jobs)
{
    /* Whoever is listing may be waiting for this thread's jobs. */
    if (pthread_mutex_trylock(&line->listing) != 0)
        return 0;
    pthread_mutex_lock(&line->lock);
    size_t share = share_size(line);
    const uint64_t each = line->usual_need;
    if (share == 1 || line->stopped || !line->upcoming || line->upcoming->input.is_stream ||
        line->taken + share > line->reported + WINDOW || line->reserved + share * each > BUDGET)
        share = 0;
    line->reserved += share * each;
    pthread_mutex_unlock(&line->lock);

    const size_t count = list_share(line, jobs, share);
    pthread_mutex_unlock(&line->listing);
    for (size_t i = 0; i < count; i++)
        jobs[i]->reserved = each;
    if (count < share)
        queue_release(line, (share - count) * each);
    return count;
}

/* The oldest job always has room: it may be larger than the budget, or later jobs may be holding
 * the budget until it has been written. */
static bool has_room(const queue *line, const job *first, uint64_t bytes)
{
    return line->reserved + bytes <= BUDGET || first->number == line->reported;
}

size_t queue_reserve(queue *line, job **jobs, size_t count)
{
    pthread_mutex_lock(&line->lock);
    uint64_t bytes = 0;
    size_t granted = 0;
    for (; granted < count && bytes < BATCH_BYTES; granted++) {
        job *next = jobs[granted];
        if (next->outcome == JOB_PENDING)
            next->reserved = next->need > 0 ? next->need : line->usual_need;
        bytes += next->reserved;
    }
    while (!has_room(line, jobs[0], bytes))
        pthread_cond_wait(&line->changed, &line->lock);
    line->reserved += bytes;
    pthread_mutex_unlock(&line->lock);
    return granted;
}

bool queue_adjust(queue *line, job *measured)
{
    const uint64_t need = measured->need;
    pthread_mutex_lock(&line->lock);
    line->usual_need = line->usual_need > 0 ? (7 * line->usual_need + need) / 8 : need;
    const bool fits =
        need <= measured->reserved || has_room(line, measured, need - measured->reserved);
    if (fits) {
        line->reserved += need - measured->reserved;
        measured->reserved = need;
    }
    pthread_mutex_unlock(&line->lock);
    return fits;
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
    free(finished->copy.data);
    job_unload(finished);

    pthread_mutex_lock(&line->lock);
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
