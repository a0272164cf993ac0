/* The rule for choosing a device. It makes no OpenCL call. */
#include "cl/choice.h"

#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool odct_device_matches(const odct_device_info *info, const char *name)
{
    if (strcasecmp(name, "auto") == 0)
        return true;
    if (strcasecmp(name, "gpu") == 0)
        return info->type == ODCT_DEVICE_GPU;
    if (strcasecmp(name, "cpu") == 0)
        return info->type == ODCT_DEVICE_CPU;
    /* A number of three digits or more is part of a name, as in "4090". */
    if (strspn(name, "0123456789") == strlen(name) && strlen(name) < 3)
        return strtoul(name, NULL, 10) == info->index;
    return strcasestr(info->name, name) || strcasestr(info->platform, name);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *find_obstacle(const odct_device *device)
{
    const char *version = device->info.version;
    if (starts_with(version, "OpenCL 1.0") || starts_with(version, "OpenCL 1.1"))
        return "they need OpenCL 1.2";
    if (!device->is_available)
        return "its driver says that it is not available";
    if (!device->has_compiler)
        return "its driver has no compiler";
    if (!device->has_int64)
        return "they need 64-bit integers";
    if (!device->is_little_endian || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return "they need a little-endian host and device";
    return NULL;
}

odct_status odct_device_check(const odct_device *device, odct_error *error)
{
    const char *obstacle = find_obstacle(device);
    if (obstacle)
        return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE, "%s cannot run the kernels: %s",
                         device->info.name, obstacle);
    return ODCT_OK;
}

/* The work-items that a compute unit executes at once. Intel's driver counts each small execution
 * unit. AMD's counts pairs of its units from gfx10 on, and a pair is as wide as one of NVIDIA's. */
static unsigned unit_width(const odct_device_info *info)
{
    if (info->type == ODCT_DEVICE_GPU && starts_with(info->platform, "Intel"))
        return 8;
    if (starts_with(info->name, "gfx") && !starts_with(info->name, "gfx1"))
        return 64;
    return 128;
}

uint64_t odct_device_capacity(const odct_device_info *info)
{
    enum { TURNS = 8 }; /* So many work-items share a place, to hide each other's waits. */
    return (uint64_t)ODCT_MAX(info->compute_units, 1) * unit_width(info) * TURNS;
}

/* A GPU with memory of its own, then any other GPU, then the rest; within each, the largest. */
static uint64_t score(const odct_device *device)
{
    const bool is_gpu = device->info.type == ODCT_DEVICE_GPU;
    const uint64_t kind = !is_gpu ? 0 : device->shares_host_memory ? 1 : 2;
    return kind << 48 | odct_device_capacity(&device->info);
}

size_t odct_rank_devices(const odct_device_list *list, const char *name,
                         const odct_device *ranked[ODCT_MAX_DEVICES])
{
    size_t count = 0;
    for (const odct_device *device = list->devices; device < list->devices + list->count;
         device++) {
        if (!odct_device_matches(&device->info, name) || find_obstacle(device))
            continue;
        size_t at = count++;
        for (; at > 0 && score(ranked[at - 1]) < score(device); at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = device;
    }
    return count;
}
