/* A decoder: its settings, its threads and memory, and the state of its device. */
#ifndef ODCT_SCHED_DECODER_H
#define ODCT_SCHED_DECODER_H

#include "sched/backlog.h"
#include "sched/cost.h"
#include "sched/host_memory.h"
#include "sched/lender.h"
#include "sched/portions.h"

#include <math.h>
#include <sys/types.h>

typedef enum odct_device_state {
    ODCT_DEVICE_UNTRIED,   /* The device has not been tried, or is starting in the background. */
    ODCT_DEVICE_NO_GPU,    /* After this and the next, odct_decoder_start() still tries. */
    ODCT_DEVICE_HELD_BACK, /* The process's limits leave no room to look for one. */
    ODCT_DEVICE_READY,
    ODCT_DEVICE_GIVEN_UP /* The device will not be used again; `failure` says why. */
} odct_device_state;

/* What a decoder's lenders are for. */
enum { ODCT_FOR_OUTPUTS, ODCT_FOR_READING, ODCT_FOR_BORROWERS, ODCT_FOR_JOBS, ODCT_LENDERS };

struct odct_decoder {
    odct_decoder_params params; /* With the defaults filled in. `device` is our own copy. */
    bool automatic;             /* Neither a device nor an OpenCL route was asked for. */
    /* The process that created it. In any other, the threads are gone and locks may be held. */
    pid_t process;
    /* One for the application, and one for each batch and each odct_borrow(). */
    atomic_size_t references;
    atomic_size_t unreleased; /* The number of batches that have not been released. */
    odct_pool *pool;
    odct_lender lenders[ODCT_LENDERS];
    odct_backlog backlog, urgent_backlog;
    odct_host_memory host_memory;
    odct_output_budget output_budget;
    odct_profiler profiler;

    pthread_mutex_t start_lock; /* Held to start a device or give it up. */
    _Atomic odct_device_state state;
    odct_engine *_Atomic engine; /* Once set, it stays, even after a failure. */
    odct_status failure_status;
    odct_error failure;
    /* The reason for ODCT_DEVICE_NO_GPU. Empty if the machine simply has none. */
    odct_error why_no_gpu;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t batch_finished;
    unsigned batches_in_flight;
    uint64_t batches_begun;
    double busy_since, idle_since;
    odct_host_work host_work;
    bool has_paid, has_starter, is_closed;
    pthread_t starter; /* Starts a GPU in the background. */
};

/* `params` have been checked, and their defaults filled in. `application` may be NULL. */
odct_status odct_decoder_open(const odct_decoder_params *params, cl_command_queue application,
                              odct_decoder **result, odct_error *error);

/* Waits for the batches in flight, ends the threads and drops the application's reference. */
void odct_decoder_close(odct_decoder *decoder);

void odct_decoder_unref(odct_decoder *decoder);

/* Whether this is a child process that got the decoder through fork(). */
bool odct_decoder_is_inherited(const odct_decoder *decoder);

/* Its engine if that is working, or else NULL. */
odct_engine *odct_decoder_engine(const odct_decoder *decoder);

/* Whether it has a working device, and that is a GPU. */
bool odct_decoder_has_gpu(const odct_decoder *decoder);

/* Starts the device now, whatever its kind, unless that has been tried. */
odct_status odct_decoder_start(odct_decoder *decoder, odct_engine **engine, odct_error *error);

/* Counts a batch that is about to be done on the host, and starts a GPU in the background once that
 * would have paid, or will with the images that are to come. */
void odct_decoder_note_host_work(odct_decoder *decoder, const odct_load *load, size_t images,
                                 size_t to_come);

/* Sends all later images to the host. */
void odct_decoder_give_up(odct_decoder *decoder, const odct_error *why);

/* A batch holds a reference from its beginning, which gives its number, until it is released.
 * It is in flight until its count of what remains has come down to zero. */
uint64_t odct_decoder_begin_batch(odct_decoder *decoder);
void odct_decoder_release_batch(odct_decoder *decoder);
void odct_decoder_count_down(odct_decoder *decoder, atomic_size_t *remaining);

/* Counts down what remains of a batch's portion, which leaves the batch in flight. */
void odct_decoder_count_down_portion(odct_decoder *decoder, atomic_size_t *remaining);

/* Puts a held batch in flight again. Returns false if the decoder has been closed. */
bool odct_decoder_resume_batch(odct_decoder *decoder);

/* Adds one to the count, unless that is zero. Returns whether it has. */
bool odct_decoder_count_up(odct_decoder *decoder, atomic_size_t *remaining);

/* Returns whether the count has come down to zero within `seconds`, which may be INFINITY. */
bool odct_decoder_wait(odct_decoder *decoder, const atomic_size_t *remaining, double seconds);

#endif
