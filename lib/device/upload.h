/* Bringing the inputs of a chunk to the device. Pinned ones go from where they lie. The others are
 * copied into the staging memory, by any threads, and go with what was filled in before them. */
#ifndef ODCT_DEVICE_UPLOAD_H
#define ODCT_DEVICE_UPLOAD_H

#include "device/device_job.h"

#include <stdatomic.h>

enum { ODCT_MAX_SLICES = 4 };

typedef struct odct_upload {
    const odct_lane *lane;
    odct_commands *commands;
    odct_device_job *
        /* Those with copied inputs come first, and all are in the order of their places. */
        *device_jobs;
    size_t count, copied_count;
    uint64_t start, copied_end, end; /* Offsets into the arena. */

    uint64_t segment_size;
    size_t segments; /* The copying is cut into this many segments, each for one thread. */
    /* A slice is sent once this many segments are copied. 0: nothing is sent before the end. */
    size_t slice_segments;
    atomic_size_t copied[ODCT_MAX_SLICES];
} odct_upload;

/* Given the first three fields and `count`, reorders the device jobs and places their inputs from
 * `start` on. `is_urgent` lets slices go early, which hides most of the copying when there is no
 * other chunk to overlap with. */
void odct_upload_place(odct_upload *upload, uint64_t start, bool is_urgent);

/* Sends the inputs that need no copying. */
void odct_upload_send_direct(const odct_upload *upload);

void odct_upload_copy(odct_upload *upload, size_t segment);

/* Sends the staging memory from `from` on, once it is filled and all segments are copied. */
void odct_upload_finish(const odct_upload *upload, uint64_t from);

#endif
