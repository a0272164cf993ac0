/* An OpenCL driver for the ICD loader, with the devices that $MOCK_DEVICES names, each on a
 * platform of its own. A decoder can start on them, but they run nothing. */
#include <CL/cl_icd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/numbers.h"

#define NVIDIA "NVIDIA CUDA"
#define INTEL "Intel(R) OpenCL Graphics"
#define AMD "AMD Accelerated Parallel Processing"

typedef enum trait {
    INTEGRATED = 1 << 0,
    CPU = 1 << 1,
    OPENCL_1_1 = 1 << 2,
    UNAVAILABLE = 1 << 3,
    NO_COMPILER = 1 << 4,
    EMBEDDED = 1 << 5,
    NO_INT64 = 1 << 6,
    BIG_ENDIAN_WORDS = 1 << 7,
    BUILD_FAILS = 1 << 8,
    CONTEXT_FAILS = 1 << 9,
    SMALL_GROUPS = 1 << 10,
    HIDDEN = 1 << 11
} trait;

/* One such struct stands for a platform, its device, and every object made on that. */
typedef struct model {
    const char *name, *platform;
    cl_uint units;
    unsigned traits;
} model;

typedef struct object {
    const cl_icd_dispatch *dispatch; /* The loader looks for it here. */
    model model;
} object;

static const model models[] = {
    {"H100", NVIDIA, 132, 0},
    {"RTX-3060", NVIDIA, 28, 0},
    {"MX-150", NVIDIA, 3, 0},
    {"Iris-Xe", INTEL, 96, INTEGRATED},
    {"Arc-A380", INTEL, 128, 0},
    {"gfx90a", AMD, 104, 0},
    {"gfx1100", AMD, 48, 0},
    {"Xeon", "Intel(R) OpenCL", 256, CPU | INTEGRATED},
    {"phone", "Mock", 4, INTEGRATED | EMBEDDED},
    {"old", "Mock", 500, OPENCL_1_1},
    {"unavailable", "Mock", 500, UNAVAILABLE},
    {"no-compiler", "Mock", 500, NO_COMPILER},
    {"no-int64", "Mock", 500, EMBEDDED | NO_INT64},
    {"big-endian", "Mock", 500, BIG_ENDIAN_WORDS},
    {"failed-build", "Mock", 500, BUILD_FAILS},
    {"failed-context", "Mock", 400, CONTEXT_FAILS},
    {"small-groups", "Mock", 300, SMALL_GROUPS},
    {"hidden-pocl", "Portable Computing Language", 1, HIDDEN},
};

static object objects[16];

static const model *model_of(const void *handle)
{
    return &((const object *)handle)->model;
}

static bool has(const void *handle, trait wanted)
{
    return model_of(handle)->traits & wanted;
}

static cl_int answer(const void *bytes, size_t size, size_t room, void *value, size_t *length)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, size);
    if (length)
        *length = size;
    return CL_SUCCESS;
}

static void *made(void *handle, cl_int *code)
{
    if (code)
        *code = handle ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
    return handle;
}

#define ANSWER_ROOM size_t room, void *value, size_t *length
#define TEXT(text) answer(text, strlen(text) + 1, room, value, length)
#define VALUE(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), room, value, length)

/* OpenCL fixes the parameters. NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)
 */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int platform_info(cl_platform_id platform, cl_platform_info key, ANSWER_ROOM)
{
    switch (key) {
    case CL_PLATFORM_NAME:
        return TEXT(model_of(platform)->platform);
    case CL_PLATFORM_EXTENSIONS:
        return TEXT("cl_khr_icd");
    case CL_PLATFORM_VERSION:
        return TEXT("OpenCL 1.2 mock");
    default:
        return TEXT("mock");
    }
}

static cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                         cl_device_id *devices, cl_uint *count)
{
    const bool found = !has(platform, HIDDEN) &&
                       type & (has(platform, CPU) ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    if (count)
        *count = found;
    if (found && room)
        devices[0] = (cl_device_id)platform;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(cl_device_id device, cl_device_info key, ANSWER_ROOM)
{
    typedef size_t sizes[3];
    switch (key) {
    case CL_DEVICE_NAME:
        return TEXT(model_of(device)->name);
    case CL_DEVICE_VERSION:
        return TEXT(has(device, OPENCL_1_1) ? "OpenCL 1.1 mock" : "OpenCL 1.2 mock");
    case CL_DRIVER_VERSION:
        return TEXT("1.0");
    case CL_DEVICE_PROFILE:
        return TEXT(has(device, EMBEDDED) ? "EMBEDDED_PROFILE" : "FULL_PROFILE");
    case CL_DEVICE_EXTENSIONS:
        return TEXT(has(device, EMBEDDED) && !has(device, NO_INT64) ? "cl_khr_icd cles_khr_int64"
                                                                    : "cl_khr_icd");
    case CL_DEVICE_PLATFORM:
        return VALUE(cl_device_id, device);
    case CL_DEVICE_TYPE:
        return VALUE(cl_device_type, has(device, CPU) ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return VALUE(cl_uint, model_of(device)->units);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        return VALUE(cl_uint, 0);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return VALUE(size_t, 256);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return VALUE(sizes, 256, 256, 256);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return VALUE(cl_ulong, ODCT_GIB);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return VALUE(cl_ulong, 48 * ODCT_KIB);
    case CL_DEVICE_AVAILABLE:
        return VALUE(cl_bool, !has(device, UNAVAILABLE));
    case CL_DEVICE_COMPILER_AVAILABLE:
        return VALUE(cl_bool, !has(device, NO_COMPILER));
    case CL_DEVICE_ENDIAN_LITTLE:
        return VALUE(cl_bool, !has(device, BIG_ENDIAN_WORDS));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return VALUE(cl_bool, has(device, INTEGRATED));
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *argument, cl_int *code)
{
    return made(has(devices[0], CONTEXT_FAILS) ? NULL : devices[0], code);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *code)
{
    return made(context, code);
}

/* Whether its device or its context is asked for. */
static cl_int queue_info(cl_command_queue queue, cl_command_queue_info key, ANSWER_ROOM)
{
    return VALUE(cl_command_queue, queue);
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts,
                                 const size_t *lengths, cl_int *code)
{
    return made(context, code);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, void (*notify)(cl_program, void *), void *argument)
{
    if (getenv("MOCK_SHOW_OPTIONS")) /* For .ci/vendors. */
        printf("options: %s\n", options);
    return has(program, BUILD_FAILS) ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

static cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info key,
                         ANSWER_ROOM)
{
    return TEXT("the mock compiler refuses");
}

/* There is no binary to cache. */
static cl_int program_info(cl_program program, cl_program_info key, ANSWER_ROOM)
{
    return CL_INVALID_VALUE;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    return made(program, code);
}

static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                         ANSWER_ROOM)
{
    return VALUE(size_t, has(kernel, SMALL_GROUPS) ? 8 : 256);
}

#define UNCOUNTED(name, type)                                                                      \
    static cl_int name(type handle)                                                                \
    {                                                                                              \
        return CL_SUCCESS;                                                                         \
    }
UNCOUNTED(keep_context, cl_context)
UNCOUNTED(keep_queue, cl_command_queue)
UNCOUNTED(keep_program, cl_program)
UNCOUNTED(keep_kernel, cl_kernel)

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */

static const cl_icd_dispatch dispatch = {
    .clGetPlatformInfo = platform_info,
    .clGetDeviceIDs = device_ids,
    .clGetDeviceInfo = device_info,
    .clCreateContext = create_context,
    .clRetainContext = keep_context,
    .clReleaseContext = keep_context,
    .clCreateCommandQueue = create_queue,
    .clGetCommandQueueInfo = queue_info,
    .clRetainCommandQueue = keep_queue,
    .clReleaseCommandQueue = keep_queue,
    .clCreateProgramWithSource = create_program,
    .clBuildProgram = build_program,
    .clGetProgramBuildInfo = build_info,
    .clGetProgramInfo = program_info,
    .clReleaseProgram = keep_program,
    .clCreateKernel = create_kernel,
    .clGetKernelWorkGroupInfo = group_info,
    .clReleaseKernel = keep_kernel,
};

static cl_int platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    const char *names = getenv("MOCK_DEVICES");
    cl_uint found = 0;
    while (names && *names && found < ODCT_COUNT(objects)) {
        const size_t length = strcspn(names, " ");
        const model *each = models;
        while (strlen(each->name) != length || strncmp(each->name, names, length) != 0)
            if (++each == models + ODCT_COUNT(models))
                abort();
        objects[found] = (object){&dispatch, *each};
        if (found < room)
            platforms[found] = (cl_platform_id)&objects[found];
        found++;
        names += length + strspn(names + length, " ");
    }
    if (count)
        *count = found;
    return found ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

/* The loader's way in. */
__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return __extension__(void *) platform_ids;
    return strcmp(func_name, "clGetPlatformInfo") == 0 ? __extension__(void *) platform_info : NULL;
}
