/* Finding a device by its name or number, and saying why there is none. */
#ifndef ODCT_CL_DEVICES_H
#define ODCT_CL_DEVICES_H

#include "octodct_cl.h"

#include <stdbool.h>

/* Records that this process uses OpenCL. Fails with ODCT_ERR_NO_DEVICE in a child forked after
 * that, where any OpenCL call may hang. */
odct_status odct_cl_claim(odct_error *error);

/* Whether odct_cl_claim() would fail. */
bool odct_cl_forked(void);

/* Starts to use a device. After a failure it must have left nothing behind. */
typedef struct odct_cl_attempt {
    odct_status (*run)(cl_device_id device, void *argument, odct_error *error);
    void *argument;
} odct_cl_attempt;

/* Makes the attempt on each device that `name` means in odct_decoder_params.device, in the order of
 * cl/choice.h, until one succeeds. If none does, the failure is that of the first. */
odct_status odct_cl_start(const char *name, odct_cl_attempt attempt, odct_error *error);

/* Likewise for "gpu", except that having only other devices is no failure. Then no attempt is made,
 * and `error`, which must not be NULL, says why a GPU is hidden or unfit, or else is empty. */
odct_status odct_cl_start_any_gpu(odct_cl_attempt attempt, odct_error *error);

/* The device that odct_cl_start() would try first. */
odct_status odct_cl_select(const char *name, cl_device_id *device, odct_error *error);

/* Describes a device, which may also be one that the application made by partitioning. Fails if it
 * cannot run the kernels. */
odct_status odct_cl_describe(cl_device_id id, odct_device_info *info, odct_error *error);

/* As odct_device_describe(), into a struct of our own layout. */
odct_status odct_cl_describe_listed(uint32_t index, odct_device_info *info, odct_error *error);

#endif
