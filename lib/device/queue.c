/* The device jobs that wait for a lane, and how many of them make a chunk. */
#include "device/queue.h"

#include "device/budget.h"
#include "util/numbers.h"

/* The images of a chunk take turns in this much scratch memory. Each turn ends with an idle device,
 * but a slow chunk gains more from the images that fit instead. */
#define SCRATCH_SIZE (256 * ODCT_MIB)
#define SLOW_SCRATCH_SIZE (32 * ODCT_MIB)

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

uint64_t odct_queue_offer(const odct_device_job_queue *queue, odct_footprint share,
                          odct_chunk *chunk)
{
    const bool is_slow = odct_is_slow(queue->first->image.block_source);
    /* A short rest would not keep the device busy, so it goes with the chunk before. */
    const uint64_t usual = chunk->tuning.value[ODCT_KNOB_CHUNK_KIB] * ODCT_KIB;
    const bool takes_all = is_slow || queue->bytes < usual * 3 / 2;
    const uint64_t enough = takes_all ? UINT64_MAX : usual;
    const uint64_t usual_scratch =
        ODCT_MIN(is_slow ? SLOW_SCRATCH_SIZE : SCRATCH_SIZE, share.device / 2);
    odct_footprint own = {0};
    uint64_t bytes = 0, all_scratch = 0, most_scratch = usual_scratch, weights = 0;
    chunk->count = 0;
    for (odct_device_job *device_job = queue->first;
         device_job && bytes < enough && chunk->count < ODCT_MAX_CHUNK_IMAGES;
         device_job = device_job->next) {
        own = odct_footprint_sum(own, device_job->footprint);
        all_scratch += device_job->needs.part[ODCT_PART_SCRATCH];
        most_scratch = ODCT_MAX(most_scratch, device_job->needs.part[ODCT_PART_SCRATCH]);
        const uint64_t scratch = ODCT_MIN(all_scratch, most_scratch);
        const odct_footprint all = {own.device + scratch, own.pinned};
        if (chunk->count && (!odct_footprint_fits(all, share) ||
                             device_job->is_urgent != chunk->device_jobs[0]->is_urgent))
            break;
        chunk->device_jobs[chunk->count++] = device_job;
        chunk->scratch = scratch;
        chunk->footprint = all;
        /* With nothing to copy, the host's part of a chunk is mostly its launches. */
        bytes += device_job->image.pinned ? device_job->coded_size / 2 : device_job->coded_size;
        weights += device_job->needs.weights;
    }
    /* What the images have left of the share makes for fewer turns. */
    const uint64_t wanted = ODCT_MIN(all_scratch, SCRATCH_SIZE);
    const uint64_t more = ODCT_MIN(wanted - ODCT_MIN(wanted, chunk->scratch),
                                   share.device - ODCT_MIN(share.device, chunk->footprint.device));
    chunk->scratch += more;
    chunk->footprint.device += more;
    return weights;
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
