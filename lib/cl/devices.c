/* Finding, describing and choosing OpenCL devices. */
#include "cl/devices.h"

#include "cl/check.h"
#include "util/numbers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };
enum { PLATFORM_NOT_FOUND_KHR = -1001, DEVICE_UUID_KHR = 0x106A };

typedef struct device_list {
    cl_device_id ids[MAX_DEVICES];
    odct_device_info infos[MAX_DEVICES];
    uint32_t count;
} device_list;

static _Atomic pid_t first_user;

/* PoCL shows no devices to a thread that asks while another's first call is still starting them. */
static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;

bool odct_cl_forked(void)
{
    const pid_t user = atomic_load(&first_user);
    return user && user != getpid();
}

odct_status odct_cl_claim(odct_error *error)
{
    if (odct_cl_forked())
        return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                         "OpenCL cannot be used in a process that was forked after its parent "
                         "used OpenCL: spawn the process instead");
    atomic_store(&first_user, getpid());
    return ODCT_OK;
}

static odct_status query_facts(cl_device_id id, odct_device_info *info, odct_error *error)
{
    /* OpenCL fails a query that does not fit, so text gets ample room and is cut afterwards. */
    char name[1024], version[1024], driver[1024], platform_name[1024];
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
        {CL_DEVICE_PLATFORM, sizeof platform, &platform},
        {CL_DEVICE_TYPE, sizeof type, &type},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof max_work_group, &max_work_group},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof info->compute_units, &info->compute_units},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof info->memory, &info->memory},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof info->max_buffer, &info->max_buffer},
        {CL_DEVICE_LOCAL_MEM_SIZE, sizeof info->local_memory, &info->local_memory},
    };
    odct_status status = ODCT_OK;
    for (size_t i = 0; i < ODCT_COUNT(queries) && status == ODCT_OK; i++)
        status = ODCT_CL(error, clGetDeviceInfo, id, queries[i].key, queries[i].size,
                         queries[i].value, NULL);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name,
                         platform_name, NULL);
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
    return ODCT_OK;
}

static odct_status add_platform(device_list *list, cl_platform_id platform, odct_error *error)
{
    const cl_uint room = MAX_DEVICES - list->count;
    cl_uint found = 0;
    const cl_int code =
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, list->ids + list->count, &found);
    if (code == CL_DEVICE_NOT_FOUND)
        return ODCT_OK;
    odct_status status = odct_cl_check(code, "clGetDeviceIDs", error);
    for (cl_uint i = 0; status == ODCT_OK && i < ODCT_MIN(found, room); i++) {
        odct_device_info *info = &list->infos[list->count];
        info->struct_size = sizeof *info;
        info->index = list->count;
        status = query_facts(list->ids[list->count], info, error);
        list->count += status == ODCT_OK;
    }
    return status;
}

static odct_status fill_list(device_list *list, odct_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code != CL_SUCCESS && code != PLATFORM_NOT_FOUND_KHR)
        return odct_cl_check(code, "clGetPlatformIDs", error);

    /* One broken driver must not hide the others, so its failure counts only if there are none. */
    odct_status failure = ODCT_OK;
    for (cl_uint i = 0; i < ODCT_MIN(count, MAX_PLATFORMS) && list->count < MAX_DEVICES; i++) {
        const odct_status status = add_platform(list, platforms[i], error);
        if (status != ODCT_OK)
            failure = status;
    }
    if (list->count)
        return ODCT_OK;
    if (failure != ODCT_OK)
        return failure;
    return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                     "no OpenCL device was found: install your GPU's OpenCL driver (on Debian "
                     "nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd), or pocl-opencl-icd "
                     "to run on the CPU");
}

static bool matches(const odct_device_info *info, const char *name)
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

static uint64_t rank(const odct_device_info *info)
{
    return (uint64_t)(info->type == ODCT_DEVICE_GPU) << 32 | info->compute_units;
}

static odct_device_info *best_match(device_list *list, const char *name)
{
    odct_device_info *best = NULL;
    for (odct_device_info *info = list->infos; info < list->infos + list->count; info++)
        if (matches(info, name) && (!best || rank(info) > rank(best)))
            best = info;
    return best;
}

/* On success the list has at least one device. The caller frees it in any case. */
static odct_status list_devices(device_list **list, odct_error *error)
{
    *list = calloc(1, sizeof **list);
    if (!*list)
        return ODCT_NO_MEMORY(error);
    odct_status status = odct_cl_claim(error);
    if (status != ODCT_OK)
        return status;
    pthread_mutex_lock(&discovery_lock);
    status = fill_list(*list, error);
    pthread_mutex_unlock(&discovery_lock);
    odct_device_info *best = best_match(*list, "auto");
    if (best)
        best->is_default = 1;
    return status;
}

odct_status odct_cl_select(const char *name, cl_device_id *device, odct_error *error)
{
    device_list *list;
    odct_status status = list_devices(&list, error);
    if (status == ODCT_OK) {
        const odct_device_info *best = best_match(list, name);
        if (best)
            *device = list->ids[best->index];
        else
            status = ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                               "no OpenCL device matches \"%s\": give auto, gpu, cpu, an index "
                               "below %u, or part of a name that `octodct devices` lists",
                               name, list->count);
    }
    free(list);
    return status;
}

odct_status odct_cl_describe(cl_device_id device, odct_device_info *info, odct_error *error)
{
    device_list *list;
    odct_status status = list_devices(&list, error);
    if (status == ODCT_OK) {
        *info = (odct_device_info){.struct_size = sizeof *info, .index = UINT32_MAX};
        for (uint32_t i = 0; i < list->count; i++)
            if (list->ids[i] == device)
                *info = list->infos[i];
        if (info->index == UINT32_MAX)
            status = query_facts(device, info, error);
    }
    free(list);
    return status;
}

odct_status odct_cl_describe_listed(uint32_t index, odct_device_info *info, odct_error *error)
{
    device_list *list;
    odct_status status = list_devices(&list, error);
    if (status == ODCT_OK && index >= list->count)
        status = ODCT_FAIL(error, ODCT_ERR_NO_DEVICE,
                           "there is no OpenCL device %u: the last is %u", index, list->count - 1);
    if (status == ODCT_OK)
        *info = list->infos[index];
    free(list);
    return status;
}
