/* Hands jobs to the threads, bounds the memory that they hold together, and reports
 * the jobs in the order of the inputs, whatever the order in which they finish. */
#ifndef CLI_DRIVER_QUEUE_H
#define CLI_DRIVER_QUEUE_H

#include "plan.h"
#include "report.h"

enum { QUEUE_MAX_TAKE = 256 };

typedef struct queue queue;

queue *queue_create(plan *outline, report *tally, unsigned threads);

/* Returns false if the run was stopped before its last input. */
bool queue_destroy(queue *line);

/* Gives up to QUEUE_MAX_TAKE consecutive jobs and returns their number, or 0 at the end. `more`
 * says whether any are left for another thread. */
size_t queue_take(queue *line, job **jobs, bool *more);

/* Likewise for a thread that still has jobs, with room already reserved. It never waits for other
 * jobs, and gives none unless the run is long and there is room. */
size_t queue_take_ahead(queue *line, job **jobs);

/* Waits until there is room for the first jobs, by their need or else by that of recent ones.
 * Returns how many have got it, which is at least one. */
size_t queue_reserve(queue *line, job **jobs, size_t count);

/* Changes a job's room to its need, if that is possible without waiting. */
bool queue_adjust(queue *line, job *measured);

/* Frees room that jobs had reserved. */
void queue_release(queue *line, uint64_t bytes);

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
