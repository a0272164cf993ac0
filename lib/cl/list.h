/* What the installed drivers say about their devices. */
#ifndef ODCT_CL_LIST_H
#define ODCT_CL_LIST_H

#include "octodct_cl.h"

#include <stdbool.h>

#define ODCT_NVIDIA_PLATFORM "NVIDIA CUDA"
#define ODCT_POCL_PLATFORM "Portable Computing Language"

enum { ODCT_MAX_DEVICES = 64 };

typedef struct odct_device {
    cl_device_id id;
    odct_device_info info;
    cl_bool is_available, has_compiler, has_int64, is_little_endian, shares_host_memory;
} odct_device;

typedef struct odct_device_list {
    odct_device devices[ODCT_MAX_DEVICES];
    uint32_t count;
    bool has_empty_pocl; /* PoCL is there, and shows no device. */
} odct_device_list;

/* Fills all but `info.index` and `info.is_default`. */
odct_status odct_device_query(cl_device_id id, odct_device *device, odct_error *error);

/* Fills a zeroed list, and sets each `info.index`. One broken driver must not hide the others, so
 * its failure counts only if there are none. */
odct_status odct_device_list_fill(odct_device_list *list, odct_error *error);

#endif
