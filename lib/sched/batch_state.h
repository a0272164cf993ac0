/* A batch: the jobs of one submission. They are read, planned, routed and started a few thousand at
 * a time, and each such group is a wave. */
#ifndef ODCT_SCHED_BATCH_STATE_H
#define ODCT_SCHED_BATCH_STATE_H

#include "sched/fence.h"
#include "sched/job_array.h"

struct odct_batch {
    odct_decoder *decoder;
    pid_t process;
    bool inherited; /* Its decoder came through fork(), so it is decoded on submission. */
    odct_accepted accepted;
    odct_job_array array; /* The jobs that are being planned and started. */

    odct_control control;
    /* Counts the jobs that have not ended, and the tasks that plan and cancel them. */
    atomic_size_t remaining;
    atomic_bool is_plain; /* While it holds, waiting and releasing need not look at any summary. */
    bool is_held;         /* It stops once its jobs are parsed, until it is resumed. */
    bool is_resumed;      /* It has been held, so its jobs are open and parsed. */
    odct_fence fence;
    odct_load load; /* The load of the waves so far. */
    /* The load of the whole batch, estimated from `load`. At first it has only the stated bytes. */
    odct_load expected;

    odct_portion portion;
    /* The requests whose outputs have been taken back, and those that the caller has been given. */
    size_t dropped, given;

    /* These count jobs. Those from `started` to `taken` are the wave, and those of them up to
     * `admitted` have room for their outputs. */
    atomic_size_t started, admitted, taken;
    _Atomic uint64_t wave_bytes; /* The bytes of the wave's files that the backlog counts. */
    odct_loan_group files;       /* The memory that the files are read into. */
    /* An inherited batch lends from this, since the decoder's locks may be held for good. */
    odct_lender own_lender;
    odct_waiter waiter;
    odct_task task, cancelling;
};

#endif
