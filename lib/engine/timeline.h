/* The events of a run of commands in one queue. A command can fail after it has been enqueued, and
 * only its own event tells: neither clFinish() nor a later command has to. */
#ifndef ODCT_ENGINE_TIMELINE_H
#define ODCT_ENGINE_TIMELINE_H

#include "engine/profiler.h"

enum { ODCT_TIMELINE_EVENTS = 64 };

/* Set the first two fields and zero the rest. */
typedef struct odct_timeline {
    cl_command_queue queue;
    odct_profiler *profiler; /* NULL unless the queue records times. */
    cl_event events[ODCT_TIMELINE_EVENTS];
    int rows[ODCT_TIMELINE_EVENTS];
    cl_uint count;
    cl_int failure;
} odct_timeline;

/* The `event` argument for the next command. A full timeline first waits for those that it has. */
cl_event *odct_timeline_next(odct_timeline *timeline, int row);

/* Waits for all commands, whatever has failed. `enqueued` is the outcome of enqueuing them, and is
 * returned if it is a failure. */
odct_status odct_timeline_finish(odct_timeline *timeline, odct_status enqueued, odct_error *error);

#endif
