/* Keeping reading and planning from running too far ahead of decoding. */
#include "sched/backlog.h"

static void admit_and_unlock(odct_backlog *backlog)
{
    while (backlog->waiters && backlog->bytes < backlog->limit) {
        odct_waiter *waiter = backlog->waiters;
        backlog->waiters = waiter->next;
        backlog->bytes += waiter->bytes;
        odct_pool_post(backlog->pool, &waiter->task, true);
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
