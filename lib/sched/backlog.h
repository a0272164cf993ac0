/* Keeping reading and planning from running too far ahead of decoding. */
#ifndef ODCT_SCHED_BACKLOG_H
#define ODCT_SCHED_BACKLOG_H

#include "util/pool.h"

#include <stdatomic.h>
#include <stdint.h>

/* A task that waits for room in the backlog. */
typedef struct odct_waiter {
    odct_task task;
    uint64_t rank; /* The lower goes first. */
    bool is_exempt;
    struct odct_waiter *next;
} odct_waiter;

typedef struct odct_backlog {
    odct_pool *pool;
    /* The rank of the waiters' tasks, and of the backlog's jobs on the host route. Those stay
     * ahead, as each keeps a whole block of files alive. */
    odct_rank rank;
    uint64_t limit;
    _Atomic uint64_t bytes;
    atomic_size_t waiting;
    pthread_mutex_t lock; /* Guards the rest. */
    odct_waiter *waiters;
} odct_backlog;

/* Posts the waiter's task once the backlog is well below its limit. Each call of this or of
 * odct_backlog_change() lets at most one waiter in, so the task must make one of them. */
void odct_backlog_await(odct_backlog *backlog, odct_waiter *waiter);

/* From now on, this waiter does not have to wait. */
void odct_backlog_exempt(odct_backlog *backlog, odct_waiter *waiter);

void odct_backlog_change(odct_backlog *backlog, uint64_t added, uint64_t removed);

static inline bool odct_backlog_is_full(const odct_backlog *backlog)
{
    return backlog->bytes >= backlog->limit;
}

#endif
