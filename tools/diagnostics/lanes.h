/* The state of a workload, which running and checking it share. */
#ifndef ODCT_DIAGNOSTICS_LANES_H
#define ODCT_DIAGNOSTICS_LANES_H

#include <stdatomic.h>

#include "copies.h"
#include "rng.h"

/* One of the batches in flight, and its output. */
typedef struct lane {
    odct_batch *batch; /* Kept until the lane's next turn, so that it can be checked. */
    const copy *copies;
    odct_request *requests;
    odct_options *options;
    cl_mem buffer;
    uint8_t *memory;
} lane;

struct workload {
    odct_decoder *decoder;
    cl_command_queue queue; /* For TO_DEVICE. */
    workload_plan plan;
    /* Copies for whole batches: at least one for each lane, and enough to hold every file. */
    copy_set set;
    size_t next_copy;
    lane *lanes;
    size_t output_size; /* The bytes of one lane's output. */
    rng random;
    _Atomic(char *) problem; /* The problem that workload_check() has found, if any. */
};

#endif
