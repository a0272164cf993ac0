/* Keeping launches apart, on drivers that cannot let them overlap. */
#include "cl/overlap.h"

#include "cl/check.h"
#include "cl/list.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t launch_lock = PTHREAD_MUTEX_INITIALIZER;

bool odct_launches_may_overlap(const odct_device_info *info)
{
    return strcmp(info->platform, ODCT_POCL_PLATFORM) != 0 || strtol(info->driver, NULL, 10) >= 6;
}

odct_status odct_launch_alone(cl_command_queue queue, cl_kernel kernel, const odct_launch *launch,
                              cl_event *event, odct_error *error)
{
    pthread_mutex_lock(&launch_lock);
    odct_status status = odct_launch_enqueue(queue, kernel, launch, event, error);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clFinish, queue);
    pthread_mutex_unlock(&launch_lock);
    return status;
}
