/* A fence makes a batch wait for the commands that the application had in its queue at the
 * submission. Until they finish, the fence is closed and the batch may touch none of the
 * application's buffers. */
#ifndef ODCT_SCHED_FENCE_H
#define ODCT_SCHED_FENCE_H

#include "sched/accepted.h"
#include "sched/decoder.h"

typedef struct odct_fence {
    bool is_closed; /* The commands have not yet been seen to finish. */
    odct_commands commands;
} odct_fence;

/* Finds the size of each buffer that the requests name, and closes the fence if there are any. */
void odct_fence_set(odct_fence *fence, odct_decoder *decoder, odct_accepted *accepted);

#endif
