/* The events of a run of commands in one queue. */
#include "engine/timeline.h"

#include "cl/check.h"

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *time)
{
    return clGetEventProfilingInfo(event, which, sizeof *time, time, NULL) == CL_SUCCESS;
}

static void retire(odct_timeline *timeline)
{
    if (timeline->count && !timeline->events[timeline->count - 1])
        timeline->count--; /* That command was refused. */
    const cl_int code =
        timeline->count ? clWaitForEvents(timeline->count, timeline->events) : CL_SUCCESS;
    if (code != CL_SUCCESS) {
        timeline->failure = code;
        clFinish(timeline->queue); /* The others may still be using the caller's memory. */
    }
    for (cl_uint i = 0; i < timeline->count; i++) {
        cl_event event = timeline->events[i];
        cl_ulong start, end;
        if (timeline->profiler && read_time(event, CL_PROFILING_COMMAND_START, &start) &&
            read_time(event, CL_PROFILING_COMMAND_END, &end))
            odct_profiler_add(timeline->profiler, timeline->rows[i], (double)(end - start) * 1e-9);
        clReleaseEvent(event);
    }
    timeline->count = 0;
}

cl_event *odct_timeline_next(odct_timeline *timeline, int row)
{
    if (timeline->count == ODCT_TIMELINE_EVENTS)
        retire(timeline);
    timeline->rows[timeline->count] = row;
    timeline->events[timeline->count] = NULL;
    return &timeline->events[timeline->count++];
}

odct_status odct_timeline_finish(odct_timeline *timeline, odct_status enqueued, odct_error *error)
{
    retire(timeline);
    if (enqueued != ODCT_OK)
        return enqueued;
    return odct_cl_check(timeline->failure, "clWaitForEvents", error);
}
