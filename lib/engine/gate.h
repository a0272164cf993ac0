/* Waiting for the commands in the application's queue without holding up a thread of the pool. */
#ifndef ODCT_ENGINE_GATE_H
#define ODCT_ENGINE_GATE_H

#include "octodct_cl.h"
#include "util/pool.h"

typedef struct odct_gate {
    cl_event event; /* NULL: the gate is open. */
    odct_pool *pool;
    odct_task task;
} odct_gate;

/* Closes a zeroed gate until the commands that are in `queue` now have finished. */
odct_status odct_gate_close(odct_gate *gate, cl_command_queue queue, odct_error *error);

/* Runs `task` once the gate has opened: here if that is soon, and otherwise on the pool. The task
 * calls odct_gate_pass() first. */
void odct_gate_await(odct_gate *gate, odct_pool *pool, odct_task task);

/* Waits if need be, and fails if one of those commands did. Leaves the gate open. */
odct_status odct_gate_pass(odct_gate *gate, odct_error *error);

#endif
