/* Why a driver that is installed shows no device, and the cure. */
#ifndef ODCT_CL_ADVICE_H
#define ODCT_CL_ADVICE_H

#include "cl/list.h"

/* Each writes one line and returns true if its cause is at work. They look at files, so they are
 * for when a device is being missed. */
bool odct_nvidia_is_unregistered(const odct_device_list *list, odct_error *advice);
bool odct_pocl_has_no_cache(const odct_device_list *list, odct_error *advice);

#endif
