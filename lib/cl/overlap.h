/* Keeping launches apart, on drivers that cannot let them overlap. */
#ifndef ODCT_CL_OVERLAP_H
#define ODCT_CL_OVERLAP_H

#include "cl/launch.h"

#include <stdbool.h>

/* False for PoCL before 6.0. It loads a kernel once more whenever a launch is wider than any
 * before, and then counts the launches still running, in any context, against the wrong copy. A
 * build with assertions, such as Debian's, aborts. */
bool odct_launches_may_overlap(const odct_device_info *info);

/* Like odct_launch_enqueue(), but waits for the kernel, and no two calls in the process overlap.
 * Nothing in `queue` may depend on another thread. */
odct_status odct_launch_alone(cl_command_queue queue, cl_kernel kernel, const odct_launch *launch,
                              cl_event *event, odct_error *error);

#endif
