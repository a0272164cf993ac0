/* The cost model: all that "auto" believes about how long things take. */
#ifndef ODCT_SCHED_COST_H
#define ODCT_SCHED_COST_H

#include "device/device_job.h"

/* What the images of a batch come to. */
typedef struct odct_load {
    uint64_t bytes;             /* The bytes of all files. */
    uint64_t progressive_bytes; /* The bytes of the progressive files that the device could take. */
    double seconds, longest;    /* The time on the host route of all images, and of the slowest. */
} odct_load;

odct_load odct_load_of(const odct_header *header, const odct_output *outputs);
void odct_load_add(odct_load *load, const odct_load *more);

/* The load of a batch that is `factor` times as long as the part that has been seen. */
odct_load odct_load_scaled(odct_load load, double factor);

/* What the batches so far come to on the host. */
typedef struct odct_host_work {
    double wall_seconds, seconds;
    size_t images;
} odct_host_work;

void odct_host_work_add(odct_host_work *work, const odct_load *load, size_t images,
                        unsigned threads, unsigned batches_in_flight);

/* Whether a GPU repays its start after this work, with at least `to_come` more images like its own.
 */
bool odct_start_pays(const odct_host_work *work, size_t to_come, unsigned threads);

bool odct_round_trip_pays(const odct_load *load, unsigned threads);

/* Whether a device takes over enough of the work on this image. */
bool odct_device_pays(const odct_header *header, const odct_output *outputs);

/* Whether the device route is the faster one for a progressive file. */
bool odct_tracing_pays(const odct_load *load, unsigned threads, const odct_script *script);

/* Whether the hybrid route beats the host for this device job. */
bool odct_hybrid_pays(const odct_device_job *device_job, odct_footprint budget, unsigned threads);

/* Into how many slabs the host should cut an image of this batch, to use idle threads. A batch that
 * has no load gets one. */
size_t odct_slabs_for(const odct_load *load, const odct_header *header, const odct_output *outputs,
                      unsigned threads);

/* How long the pool should stay awake for a lone batch that comes `pause` seconds after one
 * that took `duration`. */
double odct_awake_seconds(double pause, double duration);

#endif
