/* Keeping reading and planning from running too far ahead of decoding. */
#include "sched/backlog.h"

static void admit(odct_backlog *backlog, odct_waiter **link)
{
    odct_waiter *waiter = *link;
    *link = waiter->next;
    backlog->waiting--;
    odct_pool_post(backlog->pool, &waiter->task,
                   waiter->is_exempt ? ODCT_RANK_URGENT : backlog->rank);
}

static void admit_and_unlock(odct_backlog *backlog)
{
    if (backlog->waiters && backlog->bytes < backlog->limit / 5 * 4)
        admit(backlog, &backlog->waiters);
    pthread_mutex_unlock(&backlog->lock);
}

/* Where the waiter is in the list, or belongs. */
static odct_waiter **find_link(odct_backlog *backlog, const odct_waiter *waiter)
{
    odct_waiter **link = &backlog->waiters;
    while (*link && (*link)->rank < waiter->rank)
        link = &(*link)->next;
    return link;
}

void odct_backlog_await(odct_backlog *backlog, odct_waiter *waiter)
{
    pthread_mutex_lock(&backlog->lock);
    odct_waiter **link = find_link(backlog, waiter);
    waiter->next = *link;
    *link = waiter;
    backlog->waiting++;
    if (waiter->is_exempt)
        admit(backlog, link);
    admit_and_unlock(backlog);
}

void odct_backlog_exempt(odct_backlog *backlog, odct_waiter *waiter)
{
    pthread_mutex_lock(&backlog->lock);
    odct_waiter **link = find_link(backlog, waiter);
    waiter->is_exempt = true;
    if (*link == waiter)
        admit(backlog, link);
    pthread_mutex_unlock(&backlog->lock);
}

void odct_backlog_change(odct_backlog *backlog, uint64_t added, uint64_t removed)
{
    /* One who starts to wait after this looks at the bytes itself. */
    backlog->bytes += added - removed;
    if (!backlog->waiting)
        return;
    pthread_mutex_lock(&backlog->lock);
    admit_and_unlock(backlog);
}
