/* Finding, describing and choosing OpenCL devices. */
#ifndef ODCT_CL_DEVICES_H
#define ODCT_CL_DEVICES_H

#include "octodct_cl.h"

#include <stdbool.h>

/* Records that this process uses OpenCL. Fails with ODCT_ERR_NO_DEVICE in a child forked after
 * that, where any OpenCL call may hang. */
odct_status odct_cl_claim(odct_error *error);

/* Whether odct_cl_claim() would fail. */
bool odct_cl_forked(void);

/* Picks the device that `name` means in odct_decoder_params.device. Of several that match, a GPU
 * wins over any other kind, and then the one with the most compute units. */
odct_status odct_cl_select(const char *name, cl_device_id *device, odct_error *error);

/* Describes a device, which may also be one that the application made by partitioning. */
odct_status odct_cl_describe(cl_device_id device, odct_device_info *info, odct_error *error);

/* As odct_device_describe(), into a struct of our own layout. */
odct_status odct_cl_describe_listed(uint32_t index, odct_device_info *info, odct_error *error);

#endif
