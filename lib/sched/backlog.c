/* Keeping reading and planning from running too far ahead of decoding. */
#include "sched/backlog.h"

static void admit_and_unlock(odct_backlog *backlog)
{
    odct_waiter *waiter = backlog->waiters;
    if (waiter && backlog->bytes < backlog->limit / 5 * 4) {
        backlog->waiters = waiter->next;
        /* Behind the jobs on the host route, each of which keeps a whole block of files alive. */
        odct_pool_post(backlog->pool, &waiter->task, false);
    }
    pthread_mutex_unlock(&backlog->lock);
}

void odct_backlog_await(odct_backlog *backlog, odct_waiter *waiter)
{
    pthread_mutex_lock(&backlog->lock);
    odct_waiter **link = &backlog->waiters;
    while (*link && (*link)->rank < waiter->rank)
        link = &(*link)->next;
    waiter->next = *link;
    *link = waiter;
    admit_and_unlock(backlog);
}

void odct_backlog_change(odct_backlog *backlog, uint64_t added, uint64_t removed)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->bytes += added - removed;
    admit_and_unlock(backlog);
}
