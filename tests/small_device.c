/* Runs the suites that depend on a device's limits as if on a phone: work-groups of 64, 16 KiB of
 * local memory, buffers of 128 MiB and no double precision.
 *
 * PoCL itself reports and enforces the first. Not every version has settings for the others, so
 * this program defines the OpenCL calls concerned, and puts the limits in front of any driver. */
#include "tests/suites.h"
#include "tests/support/fixtures.h"

#include <dlfcn.h>

#define MAX_GROUP ((size_t)64)
#define MAX_LOCAL_MEMORY (16 * ODCT_KIB)
#define MAX_BUFFER (128 * ODCT_MIB)

/* Declares `driver` as the ICD loader's function of this name. */
#define FIND_DRIVER(name)                                                                          \
    __typeof__(name) *driver;                                                                      \
    *(void **)&driver = dlsym(RTLD_NEXT, #name)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): versions of cl.h differ. */

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed)
{
    FIND_DRIVER(clGetDeviceInfo);
    const cl_int code = driver(device, name, size, value, needed);
    cl_ulong *bytes = code == CL_SUCCESS ? value : NULL;
    if (bytes && name == CL_DEVICE_LOCAL_MEM_SIZE)
        *bytes = ODCT_MIN(*bytes, MAX_LOCAL_MEMORY);
    if (bytes && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *bytes = ODCT_MIN(*bytes, MAX_BUFFER);
    if (bytes && name == CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE)
        *(cl_uint *)value = 0;
    return code;
}

/* A program that names the type does not compile. The library gives each as one string. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *code)
{
    FIND_DRIVER(clCreateProgramWithSource);
    ck_assert(count == 1 && !lengths);
    const char *both[] = {"#define double no_double_precision\n", strings[0]};
    return driver(context, 2, both, NULL, code);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *needed)
{
    FIND_DRIVER(clGetKernelWorkGroupInfo);
    const cl_int code = driver(kernel, device, name, size, value, needed);
    size_t *items = code == CL_SUCCESS ? value : NULL;
    if (items && name == CL_KERNEL_WORK_GROUP_SIZE)
        *items = ODCT_MIN(*items, MAX_GROUP);
    return code;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    FIND_DRIVER(clCreateBuffer);
    if (size <= MAX_BUFFER)
        return driver(context, flags, size, host, code);
    if (code)
        *code = CL_INVALID_BUFFER_SIZE;
    return NULL;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    FIND_DRIVER(clEnqueueNDRangeKernel);
    cl_ulong local_memory = 0;
    const cl_int code = clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE,
                                                 sizeof local_memory, &local_memory, NULL);
    if (code != CL_SUCCESS)
        return code;
    if (local_memory > MAX_LOCAL_MEMORY)
        return CL_OUT_OF_RESOURCES;
    size_t group = 1;
    for (cl_uint d = 0; local && d < dimensions; d++)
        group *= local[d];
    if (group > MAX_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    return driver(queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int main(void)
{
    if (setenv("POCL_MAX_WORK_GROUP_SIZE", "64", 1) != 0)
        return EXIT_FAILURE;
    return run_suites(true);
}
