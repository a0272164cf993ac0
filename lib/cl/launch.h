/* The launch planner: work sizes that the device and the kernel are sure to accept. */
#ifndef ODCT_CL_LAUNCH_H
#define ODCT_CL_LAUNCH_H

#include "octodct_cl.h"

typedef struct odct_launch_limits {
    size_t group;    /* Work-items in a group, for this kernel on this device. */
    size_t items[3]; /* The most work-items in a group along each dimension. */
} odct_launch_limits;

typedef struct odct_launch {
    cl_uint dimensions;
    size_t global[3], local[3];
} odct_launch;

odct_status odct_launch_limits_query(cl_kernel kernel, cl_device_id device,
                                     odct_launch_limits *limits, odct_error *error);

/* Plans a launch that covers `items` (each at least 1) in 1 to 3 dimensions, in groups no larger
 * than `wanted`. The global size is rounded up to whole groups, so the kernel must let the
 * work-items past `items` do nothing. */
odct_launch odct_launch_plan(const odct_launch_limits *limits, cl_uint dimensions,
                             const size_t *items, const size_t *wanted);

/* `event` may be NULL. */
odct_status odct_launch_enqueue(cl_command_queue queue, cl_kernel kernel, const odct_launch *launch,
                                cl_event *event, odct_error *error);

#endif
