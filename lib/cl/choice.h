/* The rule for choosing a device: which can run the kernels, and which is the better. */
#ifndef ODCT_CL_CHOICE_H
#define ODCT_CL_CHOICE_H

#include "cl/list.h"

/* Whether `name`, as in odct_decoder_params.device, may mean this device. */
bool odct_device_matches(const odct_device_info *info, const char *name);

/* Fails with ODCT_ERR_NO_DEVICE if what the device says of itself rules out the kernels. */
odct_status odct_device_check(const odct_device *device, odct_error *error);

/* About how many work-items it takes to keep the device busy. */
uint64_t odct_device_capacity(const odct_device_info *info);

/* Lists the devices that match and pass the check, the best first, and returns their number. */
size_t odct_rank_devices(const odct_device_list *list, const char *name,
                         const odct_device *ranked[ODCT_MAX_DEVICES]);

#endif
