/* A device job: what the device executor keeps about an image, from its admission until it ends. */
#ifndef ODCT_DEVICE_DEVICE_JOB_H
#define ODCT_DEVICE_DEVICE_JOB_H

#include "device/booking.h"
#include "device/lane.h"

/* Is told how an image ended, on a thread of the pool. `error` goes with ODCT_DEVICE_FAILED. */
typedef void odct_ending(void *context, odct_outcome outcome, const odct_error *error);

/* Where the host memory for encoded files comes from. */
typedef struct odct_file_lender {
    /* Gives room that `count` files share, each of which releases it once. Without memory, it gives
     * no bytes. */
    odct_file (*lend)(void *context, uint64_t size, size_t count);
    void *context;
} odct_file_lender;

/* Pinned inputs that are at most this far apart are uploaded as one, with what lies between. */
enum { ODCT_MAX_INPUT_GAP = 32768 };

/* So many orders are kept on the stack, which is in the cache, while they are needed. */
enum { ODCT_USUAL_ORDERS = 48 };

/* Few images can need more step lists than this. */
enum { ODCT_USUAL_STEP_LISTS = 24 };

/* A loop that does little with each of many jobs asks the caches for the one this far ahead. */
enum { ODCT_JOBS_AHEAD = 8 };

/* What the queue reads of it comes first. */
typedef struct odct_device_job {
    struct odct_device_job *next;
    bool is_urgent;
    /* The size that chunks are cut by: the input, plus an estimate of the encoded files. */
    uint64_t coded_size;
    /* The memory that it takes, without the scratch memory that a chunk's images share. */
    odct_footprint footprint;
    odct_image image;

    odct_ending *end;
    void *context;
    const void *owner; /* For odct_engine_withdraw(), or NULL. */
    odct_outcome outcome;
    odct_launch_sizes launch_sizes;
    odct_bytes input;
    uint64_t staged; /* Bytes of output that go through the staging memory. */
    cl_mem external; /* The application's buffer that its kernels use, or NULL. */
    /* Room for its orders and step lists. Those of most images need none from malloc(): `orders` is
     * then NULL, and `step_lists` points to `usual_step_lists`. */
    odct_order *orders;
    odct_step_list *step_lists;
    uint32_t step_list_count;
    /* The earlier image of its chunk whose Huffman codes it shares, or NULL. */
    const struct odct_device_job *code_owner;
    odct_layout needs; /* The room that the image takes in the arena, without its input. */

    /* The image's places in its chunk. The first two are in the arena, and `staged_at` is in the
     * staging memory. */
    uint64_t input_at;
    odct_layout start;
    uint64_t staged_at;
    odct_step_list usual_step_lists[ODCT_USUAL_STEP_LISTS];
} odct_device_job;

/* Measures the image. Returns false without memory. Otherwise the device job needs clearing, and
 * must stay where it is until then. */
bool odct_device_job_init(odct_device_job *device_job, const odct_image *image,
                          odct_launch_sizes launch_sizes);

/* Frees its orders and step lists, and leaves all else. */
void odct_device_job_clear(odct_device_job *device_job);

/* What the image takes in a chunk of its own. */
odct_footprint odct_device_job_footprint(const odct_device_job *device_job);

/* Whether its input is copied into the staging memory, and not uploaded from where it lies. */
bool odct_device_job_is_copied(const odct_device_job *device_job);

/* Whether an output is fetched into the staging memory, and copied from there. */
bool odct_is_staged(const odct_output *output);

#endif
