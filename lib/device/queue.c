/* The device jobs that wait for a lane. */
#include "device/queue.h"

void odct_queue_add(odct_device_job_queue *queue, odct_device_job *device_job)
{
    odct_device_job *before = device_job->is_urgent ? queue->last_urgent : queue->last;
    odct_device_job **link = before ? &before->next : &queue->first;
    device_job->next = *link;
    *link = device_job;
    if (device_job->is_urgent)
        queue->last_urgent = device_job;
    if (!device_job->next)
        queue->last = device_job;
    queue->bytes += device_job->coded_size;
}

void odct_queue_cut(odct_device_job_queue *queue, odct_device_job *last)
{
    for (; queue->first != last->next; queue->first = queue->first->next)
        queue->bytes -= queue->first->coded_size;
    last->next = NULL;
    if (!queue->first)
        queue->last = NULL;
    if (!queue->first || !queue->first->is_urgent)
        queue->last_urgent = NULL;
}

void odct_queue_withdraw(odct_device_job_queue *queue, const void *owner, odct_device_job_queue *to)
{
    odct_device_job *device_job = queue->first;
    *queue = (odct_device_job_queue){0};
    for (odct_device_job *next; device_job; device_job = next) {
        next = device_job->next;
        odct_queue_add(device_job->owner == owner ? to : queue, device_job);
    }
}
