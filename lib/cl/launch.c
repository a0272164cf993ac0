/* The launch planner. OpenCL 1.2 refuses a group that exceeds a limit, or that does not divide the
 * global size. */
#include "cl/launch.h"

#include "cl/check.h"
#include "util/numbers.h"

#include <string.h>

odct_status odct_launch_limits_query(cl_kernel kernel, cl_device_id device,
                                     odct_launch_limits *limits, odct_error *error)
{
    size_t items[16] = {0}; /* A device may have more than three dimensions. */
    const odct_status status = ODCT_CL(error, clGetDeviceInfo, device,
                                       CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    if (status != ODCT_OK)
        return status;
    memcpy(limits->items, items, sizeof limits->items);
    return ODCT_CL(error, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                   sizeof limits->group, &limits->group, NULL);
}

odct_launch odct_launch_plan(const odct_launch_limits *limits, cl_uint dimensions,
                             const size_t *items, const size_t *wanted)
{
    odct_launch launch = {.dimensions = dimensions, .global = {1, 1, 1}, .local = {1, 1, 1}};
    size_t *local = launch.local;
    for (cl_uint d = 0; d < dimensions; d++)
        local[d] = ODCT_MAX(ODCT_MIN(ODCT_MIN(wanted[d], items[d]), limits->items[d]), 1);

    /* Halve the longest side. Of equals, keep the first: its neighbours are adjacent in memory. */
    while (local[0] * local[1] * local[2] > ODCT_MAX(limits->group, 1)) {
        cl_uint longest = 0;
        for (cl_uint d = 1; d < dimensions; d++)
            if (local[d] >= local[longest])
                longest = d;
        local[longest] /= 2;
    }
    for (cl_uint d = 0; d < dimensions; d++)
        launch.global[d] = ODCT_ROUND_UP(items[d], local[d]);
    return launch;
}

odct_status odct_launch_enqueue(cl_command_queue queue, cl_kernel kernel, const odct_launch *launch,
                                cl_event *event, odct_error *error)
{
    return ODCT_CL(error, clEnqueueNDRangeKernel, queue, kernel, launch->dimensions, NULL,
                   launch->global, launch->local, 0, NULL, event);
}
