/* The oldest batch has room for a portion whatever the others hold. So a caller who takes the
 * batches in order always gets on, and an image may be larger than the budget. */
#include "sched/portions.h"

#include "sched/job.h"

/* A JPEG file seldom has over a quarter of the size of its pixels, or a PNG file over half. The
 * file's metadata counts too, since the output or the caller may hold a copy of it. A lossless
 * transform about keeps the size. */
static uint64_t output_bytes(const odct_job *job)
{
    const odct_header *header = &job->header;
    const size_t metadata =
        header->scans.data ? (size_t)(header->scans.data - header->file.data) : 0;
    uint64_t bytes = 0;
    for (const odct_output *output = job->outputs; output; output = output->next) {
        const bool is_transformed = output->file && output->plan.blocks && header->file.size;
        const size_t shrinkage = output->plan.png ? 2 : output->file ? 4 : 1;
        bytes +=
            is_transformed ? header->file.size : output->plan.shape.size / shrinkage + metadata;
    }
    return job->state == ODCT_JOB_PLANNED ? bytes : 0;
}

static bool has_room(const odct_output_budget *budget, const odct_portion *portion)
{
    return portion->state == ODCT_PORTION_UNBOUNDED ||
           (portion->bytes < portion->limit &&
            (portion == budget->oldest ||
             budget->bytes + portion->wanted <= budget->decoder->params.output_memory));
}

static void go_on(const odct_output_budget *budget, odct_portion *portion, odct_portion_state state)
{
    const odct_portion_state before = portion->state;
    portion->state = state;
    portion->remaining += before == ODCT_PORTION_FULL;
    if (before == ODCT_PORTION_FULL || before == ODCT_PORTION_WAITING)
        odct_pool_post(budget->decoder->pool, portion->task, ODCT_RANK_STEERING);
}

static void give_back(odct_output_budget *budget, odct_portion *portion)
{
    budget->bytes -= portion->bytes;
    portion->bytes = 0;
    for (odct_portion *other = budget->oldest; other; other = other->next)
        if (other->state == ODCT_PORTION_WAITING && has_room(budget, other))
            go_on(budget, other, ODCT_PORTION_OPEN);
}

void odct_portion_join(odct_output_budget *budget, odct_portion *portion)
{
    portion->state = ODCT_PORTION_OPEN;
    pthread_mutex_lock(&budget->lock);
    odct_portion **link = &budget->oldest;
    while (*link)
        link = &(*link)->next;
    *link = portion;
    pthread_mutex_unlock(&budget->lock);
}

size_t odct_portion_add(odct_output_budget *budget, odct_portion *portion, const odct_job *jobs,
                        size_t count)
{
    size_t added = 0;
    pthread_mutex_lock(&budget->lock);
    for (; added < count; added++) {
        portion->wanted = portion->state == ODCT_PORTION_UNBOUNDED ? 0 : output_bytes(&jobs[added]);
        if (!has_room(budget, portion))
            break;
        portion->bytes += portion->wanted;
        budget->bytes += portion->wanted;
    }
    portion->remaining += added;
    pthread_mutex_unlock(&budget->lock);
    return added;
}

void odct_portion_pause(odct_output_budget *budget, odct_portion *portion)
{
    pthread_mutex_lock(&budget->lock);
    if (has_room(budget, portion)) {
        odct_pool_post(budget->decoder->pool, portion->task, ODCT_RANK_STEERING);
    } else {
        portion->state = portion->bytes ? ODCT_PORTION_FULL : ODCT_PORTION_WAITING;
        if (portion->bytes)
            odct_decoder_count_down_portion(budget->decoder, &portion->remaining);
    }
    pthread_mutex_unlock(&budget->lock);
}

void odct_portion_renew(odct_output_budget *budget, odct_portion *portion)
{
    pthread_mutex_lock(&budget->lock);
    give_back(budget, portion);
    if (portion->state == ODCT_PORTION_FULL)
        go_on(budget, portion, ODCT_PORTION_OPEN);
    pthread_mutex_unlock(&budget->lock);
}

void odct_portion_leave(odct_output_budget *budget, odct_portion *portion)
{
    pthread_mutex_lock(&budget->lock);
    for (odct_portion **link = &budget->oldest, *found; (found = *link);) {
        if (portion && found != portion) {
            link = &found->next;
            continue;
        }
        *link = found->next;
        give_back(budget, found);
        go_on(budget, found, ODCT_PORTION_UNBOUNDED);
    }
    pthread_mutex_unlock(&budget->lock);
}
