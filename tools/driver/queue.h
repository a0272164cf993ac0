/* Hands jobs to the threads, and reports them in the order of the inputs, whatever the order in
 * which they finish. */
#ifndef CLI_DRIVER_QUEUE_H
#define CLI_DRIVER_QUEUE_H

#include "plan.h"
#include "report.h"

/* A thread takes up to so many jobs at once, whose images are likely to have so many bytes. */
enum { SHARE_JOBS = 256, SHARE_BYTES = 16 << 20 };

typedef struct queue queue;

queue *queue_create(plan *outline, report *tally, unsigned threads);

/* Returns false if the run was stopped before its last input. */
bool queue_destroy(queue *line);

/* Gives up to SHARE_JOBS consecutive jobs and returns their number, or 0 at the end. Either all of
 * them are bitmaps or none is. `more` says whether any are left for another thread.
 *
 * A thread that still has jobs sets `is_ahead`. It then never waits for other jobs, and gets none
 * unless the run is long and its images are small.
 *
 * The library favours the oldest batch, which must therefore be the one that is to be written
 * first. So no thread gets more jobs until these have been followed by queue_note_submitted(). */
size_t queue_take(queue *line, job **jobs, bool is_ahead, bool *more);
void queue_note_submitted(queue *line);

/* Waits until every earlier job is reported. Returns false if the run has been stopped. */
bool queue_await_turn(queue *line, const job *waiting);

/* Waits likewise, and gives a product its claim if none of its rivals has used it. Otherwise it
 * returns false, and leaves the one that has in `rival`. */
bool queue_take_over(queue *line, product *made);

/* Takes back a job, and frees it once it is reported. One that is still pending is dropped. */
void queue_finish(queue *line, job *finished);

/* Gives out no more jobs. */
void queue_stop(queue *line);

#endif
