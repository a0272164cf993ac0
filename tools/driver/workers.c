/* Each worker has a few files decoded as one batch, and writes them while its next batch is being
 * read and decoded. So no image is handed from thread to thread. Workers start as inputs turn up,
 * and a single file needs only the calling thread. */
#include "workers.h"

#include <pthread.h>
#include <stdatomic.h>

#include "batch.h"

typedef struct crew {
    odct_decoder *decoder;
    uint64_t known_jobs; /* The run has at least this many jobs. */
    queue *line;
    target *out;
    atomic_int unstarted; /* Workers that may yet start. */
} crew;

/* Bitmaps are submitted later and out of turn, since loading them takes long. Returns whether any
 * jobs are left for another worker. */
static bool take(const crew *team, batch *own, bool is_ahead)
{
    bool more = false;
    *own = (batch){.decoder = team->decoder, .known_jobs = team->known_jobs};
    own->count = queue_take(team->line, own->jobs, is_ahead, &more);
    if (own->count > 0 && !own->jobs[0]->is_bitmap)
        batch_submit(own);
    if (own->count > 0)
        queue_note_submitted(team->line);
    return more;
}

/* A job stays pending if the run has been stopped. */
static void deliver(const crew *team, batch *own, job *done)
{
    for (product *made = done->products; made < done->products + done->product_count; made++) {
        odct_result result = ODCT_RESULT_INIT;
        if (!made->is_skipped && !(batch_result(own, made, &result) &&
                                   target_write(team->out, team->line, made, &result)))
            return;
    }
    done->outcome = done->message ? JOB_WARNING : JOB_OK;
}

/* Among uploads, many a PNG file has the name of a JPEG file. */
static void deliver_as_bitmap(const crew *team, job *done)
{
    batch alone = {.decoder = team->decoder, .count = 1, .jobs = {done}};
    job_fail(done, NULL);
    done->outcome = JOB_PENDING;
    done->is_bitmap = true;
    batch_submit(&alone);
    if (done->outcome == JOB_PENDING)
        deliver(team, &alone, done);
    odct_batch_release(alone.submitted);
}

/* All of a batch's new files are written before the first has to be on the disk. */
static void replace_inputs(const crew *team, batch *own)
{
    for (size_t i = 0; i < own->count; i++) {
        if (own->jobs[i]->outcome == JOB_SKIPPED)
            queue_await_turn(team->line, own->jobs[i]);
        in_place_finish(&team->out->outline->replaced, own->jobs[i]);
        queue_finish(team->line, own->jobs[i]);
    }
}

static void finish(const crew *team, batch *own)
{
    const bool replaces = team->out->asked->kind == TARGET_IN_PLACE && !team->out->asked->dry_run;
    for (size_t i = 0; i < own->count; i++) {
        if (i == own->started)
            batch_submit(own);
        job *done = own->jobs[i];
        if (done->outcome == JOB_PENDING)
            deliver(team, own, done);
        if (done->is_not_jpeg && !done->file.data && done->asked->sought & CLI_SEEK_BITMAPS)
            deliver_as_bitmap(team, done);
        if (!replaces)
            queue_finish(team->line, done);
    }
    odct_batch_release(own->submitted);
    if (replaces)
        replace_inputs(team, own);
}

/* Each worker starts the next one, if there is work for it, and outlives it. A thread that cannot
 * start costs only speed. */
static void *work(void *context)
{
    crew *team = context;
    batch both[2];
    pthread_t colleague;
    const bool has_colleague = take(team, both, false) && team->unstarted-- > 0 &&
                               pthread_create(&colleague, NULL, work, team) == 0;
    for (int now = 0; both[now].count > 0; now = !now) {
        take(team, &both[!now], true);
        finish(team, &both[now]);
        if (both[!now].count == 0)
            take(team, &both[!now], false);
    }
    if (has_colleague)
        pthread_join(colleague, NULL);
    return NULL;
}

/* Looks no further than is likely to repay the start of a GPU, and not at all if the inputs have
 * been counted for the progress line. Inputs that may be skipped say nothing about that. */
static uint64_t count_ahead(plan *outline, uint64_t counted, unsigned threads)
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
    crew team = {.decoder = decoder,
                 .known_jobs = count_ahead(outline, tally->total, threads),
                 .out = out,
                 .unstarted = (int)threads - 1};
    team.line = queue_create(outline, tally, threads);
    work(&team);
    return queue_destroy(team.line);
}
