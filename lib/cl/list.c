/* Asking the installed drivers about their devices. */
#include "cl/list.h"

#include "cl/check.h"
#include "util/numbers.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };
enum { PLATFORM_NOT_FOUND_KHR = -1001, DEVICE_UUID_KHR = 0x106A };

/* PoCL shows no devices to a thread that asks while another's first call is still starting them. */
static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

/* Only in the embedded profile are 64-bit integers optional. */
static odct_status query_int64(odct_device *device, odct_error *error)
{
    char extensions[16 * ODCT_KIB];
    const odct_status status = ODCT_CL(error, clGetDeviceInfo, device->id, CL_DEVICE_EXTENSIONS,
                                       sizeof extensions, extensions, NULL);
    device->has_int64 = status == ODCT_OK && strstr(extensions, "cles_khr_int64");
    return status;
}

odct_status odct_device_query(cl_device_id id, odct_device *device, odct_error *error)
{
    *device =
        (odct_device){.id = id, .info.struct_size = sizeof device->info, .has_int64 = CL_TRUE};
    odct_device_info *info = &device->info;
    /* OpenCL fails a query that does not fit, so text gets ample room and is cut afterwards. */
    char name[1024], version[1024], driver[1024], profile[1024], platform_name[1024];
    cl_platform_id platform;
    cl_device_type type;
    size_t max_work_group;
    const struct {
        cl_device_info key;
        size_t size;
        void *value;
    } queries[] = {
        {CL_DEVICE_NAME, sizeof name, name},
        {CL_DEVICE_VERSION, sizeof version, version},
        {CL_DRIVER_VERSION, sizeof driver, driver},
        {CL_DEVICE_PROFILE, sizeof profile, profile},
        {CL_DEVICE_PLATFORM, sizeof platform, &platform},
        {CL_DEVICE_TYPE, sizeof type, &type},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof max_work_group, &max_work_group},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof info->compute_units, &info->compute_units},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof info->memory, &info->memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof info->max_buffer, &info->max_buffer},
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof info->local_memory, &info->local_memory},
        {CL_DEVICE_AVAILABLE, sizeof(cl_bool), &device->is_available},
        {CL_DEVICE_COMPILER_AVAILABLE, sizeof(cl_bool), &device->has_compiler},
        {CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool), &device->is_little_endian},
    };
    odct_status status = ODCT_OK;
    for (size_t i = 0; i < ODCT_COUNT(queries) && status == ODCT_OK; i++)
        status = ODCT_CL(error, clGetDeviceInfo, id, queries[i].key, queries[i].size,
                         queries[i].value, NULL);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name,
                         platform_name, NULL);
    if (status == ODCT_OK && strcmp(profile, "EMBEDDED_PROFILE") == 0)
        status = query_int64(device, error);
    if (status != ODCT_OK)
        return status;

    snprintf(info->name, sizeof info->name, "%.127s", name);
    snprintf(info->version, sizeof info->version, "%.127s", version);
    snprintf(info->driver, sizeof info->driver, "%.127s", driver);
    snprintf(info->platform, sizeof info->platform, "%.127s", platform_name);
    info->max_work_group = (uint32_t)max_work_group;
    info->type = type & CL_DEVICE_TYPE_GPU ? ODCT_DEVICE_GPU : ODCT_DEVICE_OTHER;
    if (type & CL_DEVICE_TYPE_CPU) /* Simulators claim to be every kind at once. */
        info->type = ODCT_DEVICE_CPU;
    /* A driver without cl_khr_device_uuid refuses the query. */
    info->has_uuid =
        clGetDeviceInfo(id, DEVICE_UUID_KHR, sizeof info->uuid, info->uuid, NULL) == CL_SUCCESS;
    /* Deprecated since OpenCL 2.0. Of a device that refuses it, assume the slower kind. */
    if (clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(cl_bool),
                        &device->shares_host_memory, NULL) != CL_SUCCESS)
        device->shares_host_memory = CL_TRUE;
    return ODCT_OK;
}

static bool is_pocl(cl_platform_id platform)
{
    char name[sizeof ODCT_POCL_PLATFORM];
    return clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) == CL_SUCCESS &&
           strcmp(name, ODCT_POCL_PLATFORM) == 0;
}

static odct_status add_platform(odct_device_list *list, cl_platform_id platform, odct_error *error)
{
    cl_device_id ids[ODCT_MAX_DEVICES];
    const cl_uint room = ODCT_MAX_DEVICES - list->count;
    cl_uint found = 0;
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, ids, &found);
    if (code == CL_DEVICE_NOT_FOUND) {
        list->has_empty_pocl |= is_pocl(platform);
        return ODCT_OK;
    }
    odct_status status = odct_cl_check(code, "clGetDeviceIDs", error);
    for (cl_uint i = 0; status == ODCT_OK && i < ODCT_MIN(found, room); i++) {
        odct_device *device = &list->devices[list->count];
        status = odct_device_query(ids[i], device, error);
        if (status == ODCT_OK)
            device->info.index = list->count++;
    }
    return status;
}

static odct_status add_platforms(odct_device_list *list, odct_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code != CL_SUCCESS && code != PLATFORM_NOT_FOUND_KHR)
        return odct_cl_check(code, "clGetPlatformIDs", error);

    odct_status failure = ODCT_OK;
    for (cl_uint i = 0; i < ODCT_MIN(count, MAX_PLATFORMS) && list->count < ODCT_MAX_DEVICES; i++) {
        const odct_status status = add_platform(list, platforms[i], error);
        if (status != ODCT_OK)
            failure = status;
    }
    return list->count ? ODCT_OK : failure;
}

odct_status odct_device_list_fill(odct_device_list *list, odct_error *error)
{
    pthread_mutex_lock(&discovery_lock);
    const odct_status status = add_platforms(list, error);
    pthread_mutex_unlock(&discovery_lock);
    return status;
}
