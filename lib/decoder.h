/* A decoder: its settings, its threads, and the state of its device. */
#ifndef ODCT_DECODER_H
#define ODCT_DECODER_H

#include "engine/engine.h"
#include "engine/lender.h"

#include <sys/types.h>

typedef enum odct_device_state {
    ODCT_DEVICE_UNTRIED, /* Or starting in the background. */
    ODCT_DEVICE_NO_GPU,  /* odct_decoder_queue() can still start another kind. */
    ODCT_DEVICE_READY,
    ODCT_DEVICE_GIVEN_UP /* For good; `failure` says why. */
} odct_device_state;

struct odct_decoder {
    odct_decoder_params params; /* With the defaults filled in. `device` is our own copy. */
    bool automatic;             /* Neither a device nor an OpenCL route was asked for. */
    pid_t process;              /* In any other, the threads are gone and locks may be held. */
    atomic_uint references;     /* One for the application, and one for each batch. */
    odct_pool *pool;
    odct_lender lender;
    odct_profiler profiler;

    pthread_mutex_t start_lock; /* Held to change the next four. */
    _Atomic odct_device_state state;
    odct_engine *_Atomic engine; /* Once set, it stays, even after a failure. */
    odct_status failure_status;
    odct_error failure;
    odct_task start_task;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t batch_finished;
    unsigned batches_in_flight;
    double host_seconds; /* Estimated, of the work done while no device was started. */
};

/* Whether this is a child process that got the decoder through fork(). */
bool odct_decoder_is_inherited(const odct_decoder *decoder);

/* Whether it has a working device, and that is a GPU. */
bool odct_decoder_has_gpu(const odct_decoder *decoder);

/* Starts the device now, whatever its kind, unless that has been tried. */
odct_status odct_decoder_start(odct_decoder *decoder, odct_engine **engine, odct_error *error);

/* Counts a batch that is about to be done on the host, and starts a GPU in the background once that
 * would have paid. */
void odct_decoder_note_host_work(odct_decoder *decoder, double seconds, size_t images);

/* Sends all later images to the host. */
void odct_decoder_give_up(odct_decoder *decoder, const odct_error *why);

/* A batch holds a reference from its start until odct_decoder_unref(). It is in flight until its
 * count of what remains has come down to zero. */
void odct_decoder_begin_batch(odct_decoder *decoder);
void odct_decoder_count_down(odct_decoder *decoder, atomic_size_t *remaining);
void odct_decoder_wait(odct_decoder *decoder, const atomic_size_t *remaining);
void odct_decoder_unref(odct_decoder *decoder);

#endif
