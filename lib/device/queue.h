/* The device jobs that wait for a lane: the urgent ones first, and otherwise in order. */
#ifndef ODCT_DEVICE_QUEUE_H
#define ODCT_DEVICE_QUEUE_H

#include "device/device_job.h"

typedef struct odct_device_job_queue {
    odct_device_job *first, *last;
    odct_device_job *last_urgent; /* Or NULL. */
    uint64_t bytes;               /* Their `coded_size`. */
} odct_device_job_queue;

void odct_queue_add(odct_device_job_queue *queue, odct_device_job *device_job);

/* Takes out the device jobs up to `last`, as a list that ends there. */
void odct_queue_cut(odct_device_job_queue *queue, odct_device_job *last);

/* Moves the owner's device jobs to another queue. */
void odct_queue_withdraw(odct_device_job_queue *queue, const void *owner,
                         odct_device_job_queue *to);

#endif
