/* The device jobs that wait for a lane: the urgent ones first, and otherwise in order. */
#ifndef ODCT_DEVICE_QUEUE_H
#define ODCT_DEVICE_QUEUE_H

#include "device/chunk.h"

typedef struct odct_device_job_queue {
    odct_device_job *first, *last;
    odct_device_job *last_urgent; /* The last urgent device job, or NULL. */
    uint64_t bytes;               /* The sum of the device jobs' `coded_size`. */
} odct_device_job_queue;

/* Whether chunks from this block source are slow. A slow chunk lasts as long as its slowest image,
 * so it takes all that fits. The others stay small enough to overlap. */
static inline bool odct_is_slow(odct_block_source block_source)
{
    return block_source == ODCT_FROM_PROGRESSIVE || block_source == ODCT_FROM_LIBJPEG;
}

void odct_queue_add(odct_device_job_queue *queue, odct_device_job *device_job);

/* Gives a chunk that has its tuning as many of the first device jobs as make one within `share`.
 * Urgent ones go with no others. They stay in the queue. Returns the bytes of their weights. */
uint64_t odct_queue_offer(const odct_device_job_queue *queue, odct_footprint share,
                          odct_chunk *chunk);

/* Takes out the device jobs up to `last`, as a list that ends there. */
void odct_queue_cut(odct_device_job_queue *queue, odct_device_job *last);

/* Moves the owner's device jobs to another queue. */
void odct_queue_withdraw(odct_device_job_queue *queue, const void *owner,
                         odct_device_job_queue *to);

#endif
