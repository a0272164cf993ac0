/* One budget for the outputs of all batches that are decoded in portions. */
#ifndef ODCT_SCHED_PORTIONS_H
#define ODCT_SCHED_PORTIONS_H

#include "util/pool.h"

#include <stdatomic.h>
#include <stdint.h>

typedef enum odct_portion_state {
    ODCT_PORTION_UNBOUNDED, /* The batch is not decoded in portions, or no longer. */
    ODCT_PORTION_OPEN,
    ODCT_PORTION_WAITING, /* The portion has no output yet, and waits for room. */
    ODCT_PORTION_FULL     /* The batch goes on when its caller asks for the next portion. */
} odct_portion_state;

/* A batch's current portion. The budget's lock guards it. */
typedef struct odct_portion {
    _Atomic odct_portion_state state;
    uint64_t limit, bytes;
    uint64_t wanted;         /* The bytes of the job that has found no room. */
    atomic_size_t remaining; /* Its jobs that have not ended, and one more while it can grow. */
    odct_task *task;         /* Starts the batch's next jobs. */
    struct odct_portion *next;
} odct_portion;

typedef struct odct_output_budget {
    struct odct_decoder *decoder;
    pthread_mutex_t lock; /* Guards the rest. */
    uint64_t bytes;
    odct_portion *oldest; /* The list is in the order of submission. */
} odct_output_budget;

struct odct_job;

/* Adds a new batch, whose portion has its `limit` and `task`. */
void odct_portion_join(odct_output_budget *budget, odct_portion *portion);

/* Adds as many of these planned jobs to the portion as there is room for, and returns their number.
 */
size_t odct_portion_add(odct_output_budget *budget, odct_portion *portion,
                        const struct odct_job *jobs, size_t count);

/* Follows a call that has added none. The portion's task is posted when it is worth another try. */
void odct_portion_pause(odct_output_budget *budget, odct_portion *portion);

/* Gives back the room of a portion that has ended, and starts the next. */
void odct_portion_renew(odct_output_budget *budget, odct_portion *portion);

/* Lets the batch run to its end, outside the budget. A NULL `portion` stands for all batches. */
void odct_portion_leave(odct_output_budget *budget, odct_portion *portion);

#endif
