/* One budget for the whole-image buffers that libjpeg-turbo holds on a decoder's threads. */
#ifndef ODCT_SCHED_HOST_MEMORY_H
#define ODCT_SCHED_HOST_MEMORY_H

#include "util/pool.h"

#include <stdatomic.h>
#include <stdint.h>

/* A task's request for a part of the budget. */
typedef struct odct_claim {
    uint64_t bytes;
    odct_task *task;
    odct_rank rank;                  /* The task's rank. Higher ranks are also served first. */
    const atomic_bool *is_cancelled; /* Once this is set, the task no longer waits. */

    bool is_granted; /* Only the budget writes this and `next`. */
    struct odct_claim *next;
} odct_claim;

typedef struct odct_host_memory {
    odct_pool *pool;
    uint64_t limit;
    pthread_mutex_t lock; /* Guards the rest. */
    uint64_t granted;
    odct_claim *waiting; /* In the order in which they are served. */
} odct_host_memory;

/* Returns true if the caller may go on at once. Otherwise the claim waits without holding a thread,
 * and its task is posted when its turn has come. A claim above the limit is granted alone. */
bool odct_host_memory_claim(odct_host_memory *memory, odct_claim *claim);

/* Gives the bytes back, if they were granted. */
void odct_host_memory_release(odct_host_memory *memory, odct_claim *claim);

/* Posts the tasks of the waiting claims that have been cancelled, and grants them nothing. */
void odct_host_memory_drop_cancelled(odct_host_memory *memory);

#endif
