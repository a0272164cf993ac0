/* Claims are granted in order, so that a stream of small ones cannot starve a large one. A task
 * holds one claim and waits for nothing while it does, so the budget always clears. */
#include "sched/host_memory.h"

static bool try_to_grant(odct_host_memory *memory, odct_claim *claim)
{
    claim->is_granted = !memory->granted || memory->granted + claim->bytes <= memory->limit;
    if (claim->is_granted)
        memory->granted += claim->bytes;
    return claim->is_granted;
}

/* The claim may be gone afterwards. */
static void end_wait(odct_host_memory *memory, odct_claim **link, odct_rank rank)
{
    const odct_claim *claim = *link;
    *link = claim->next;
    odct_pool_post(memory->pool, claim->task, rank);
}

static void grant_and_unlock(odct_host_memory *memory)
{
    while (memory->waiting && try_to_grant(memory, memory->waiting))
        end_wait(memory, &memory->waiting, memory->waiting->rank);
    pthread_mutex_unlock(&memory->lock);
}

bool odct_host_memory_claim(odct_host_memory *memory, odct_claim *claim)
{
    if (!claim->bytes)
        return true;
    pthread_mutex_lock(&memory->lock);
    odct_claim **link = &memory->waiting;
    while (*link && (*link)->rank >= claim->rank)
        link = &(*link)->next;
    const bool goes_on =
        *claim->is_cancelled || (link == &memory->waiting && try_to_grant(memory, claim));
    if (!goes_on) {
        claim->next = *link;
        *link = claim;
    }
    pthread_mutex_unlock(&memory->lock);
    return goes_on;
}

void odct_host_memory_release(odct_host_memory *memory, odct_claim *claim)
{
    if (!claim->is_granted)
        return;
    pthread_mutex_lock(&memory->lock);
    claim->is_granted = false;
    memory->granted -= claim->bytes;
    grant_and_unlock(memory);
}

void odct_host_memory_drop_cancelled(odct_host_memory *memory)
{
    pthread_mutex_lock(&memory->lock);
    for (odct_claim **link = &memory->waiting; *link;) {
        if (*(*link)->is_cancelled)
            end_wait(memory, link, ODCT_RANK_URGENT);
        else
            link = &(*link)->next;
    }
    grant_and_unlock(memory);
}
