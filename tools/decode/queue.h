/* Hands jobs to the threads of `decode`, bounds the memory that they hold together, and reports
 * the jobs in the order of the inputs, whatever the order in which they finish. */
#ifndef CLI_DECODE_QUEUE_H
#define CLI_DECODE_QUEUE_H

#include "plan.h"
#include "report.h"

enum { QUEUE_MAX_TAKE = 32 };

typedef struct queue queue;

queue *queue_create(plan *outline, report *tally, unsigned threads);

/* Returns false if the run was stopped before its last input. */
bool queue_destroy(queue *line);

/* Gives up to QUEUE_MAX_TAKE consecutive jobs and returns their number, or 0 at the end. `more`
 * says whether any are left for another thread. */
size_t queue_take(queue *line, job **jobs, bool *more);

/* Waits until there is room for a batch of this size that starts with `first`. */
void queue_reserve(queue *line, const job *first, uint64_t bytes);
void queue_release(queue *line, uint64_t bytes);

/* Waits until every earlier job is reported. Returns false if the run has been stopped. */
bool queue_await_turn(queue *line, const job *waiting);

/* Takes back a job, and frees it once it is reported. One that is still pending is dropped. */
void queue_finish(queue *line, job *finished);

/* Gives out no more jobs. */
void queue_stop(queue *line);

#endif
