/* Waiting for the commands in the application's queue without holding up a thread of the pool. */
#include "engine/gate.h"

#include "cl/check.h"
#include "util/clock.h"

#include <sched.h>

/* Even in an idle queue, a marker can take a few milliseconds on a busy device. NVIDIA's callbacks
 * come later still, which would cost a third of the throughput, so they are for long waits only. */
#define POLL_SECONDS 25e-3

odct_status odct_gate_close(odct_gate *gate, cl_command_queue queue, odct_error *error)
{
    cl_event event;
    odct_status status = ODCT_CL(error, clEnqueueMarkerWithWaitList, queue, 0, NULL, &event);
    if (status != ODCT_OK)
        return status;
    status = ODCT_CL(error, clFlush, queue);
    if (status == ODCT_OK)
        gate->event = event;
    else
        clReleaseEvent(event);
    return status;
}

static bool is_pending(cl_event event)
{
    cl_int state;
    return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) ==
               CL_SUCCESS &&
           state > CL_COMPLETE;
}

static void CL_CALLBACK on_open(cl_event event, cl_int state, void *argument)
{
    (void)event;
    (void)state;
    odct_gate *gate = argument;
    odct_pool_post(gate->pool, &gate->task, true);
}

/* If one of these calls fails, odct_gate_pass() does the waiting. */
void odct_gate_await(odct_gate *gate, odct_pool *pool, odct_task task)
{
    gate->pool = pool;
    gate->task = task;
    const double deadline = odct_now() + POLL_SECONDS;
    while (gate->event && is_pending(gate->event)) {
        if (odct_now() < deadline)
            sched_yield();
        else if (clSetEventCallback(gate->event, CL_COMPLETE, on_open, gate) == CL_SUCCESS)
            return;
        else
            break;
    }
    task.run(task.argument);
}

odct_status odct_gate_pass(odct_gate *gate, odct_error *error)
{
    if (!gate->event)
        return ODCT_OK;
    const odct_status status = ODCT_CL(error, clWaitForEvents, 1, &gate->event);
    clReleaseEvent(gate->event);
    gate->event = NULL;
    return status;
}
