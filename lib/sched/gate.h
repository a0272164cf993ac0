/* The gate: a batch's wait for what the application had in its queue at the submission. Until then
 * it may touch none of the application's buffers. */
#ifndef ODCT_SCHED_GATE_H
#define ODCT_SCHED_GATE_H

#include "sched/job.h"

typedef struct odct_gate {
    bool is_closed; /* Nobody has seen it open yet. */
    odct_commands commands;
} odct_gate;

/* Finds the size of each buffer that the entries name, and closes the gate if there are any. */
void odct_gate_set(odct_gate *gate, odct_decoder *decoder, odct_entry *entries, size_t count);

#endif
