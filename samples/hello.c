/* First contact with OpenCL: lists the devices, squares an array on one, and checks every value.
 *
 *     hello [COUNT]
 *
 * The classic mistake is to launch COUNT work-items in groups of the largest size. That fails with
 * error -54 unless the group's size divides COUNT. Round the launch up instead, and let the kernel
 * ignore the surplus. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>

#include "sample.h"

static const char source[] = "kernel void square(global uint *values, uint count)\n"
                             "{\n"
                             "    const size_t i = get_global_id(0);\n"
                             "    if (i < count)\n"
                             "        values[i] *= values[i];\n"
                             "}\n";

static void list_devices_of(cl_platform_id platform)
{
    cl_uint count;
    const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (code == CL_DEVICE_NOT_FOUND)
        return; /* A driver can be installed without its hardware. */
    sample_check(code, "clGetDeviceIDs");

    cl_device_id *devices = sample_allocate(count, sizeof *devices);
    CHECK(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, devices, NULL);
    for (cl_uint i = 0; i < count; i++) {
        char name[1024];
        CHECK(clGetDeviceInfo, devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
        printf("    Device: %s\n", name);
    }
    free(devices);
}

/* Each installed driver is a platform. Look at them all: the first need not have the GPU. */
static void list_platforms(void)
{
    cl_uint count;
    CHECK(clGetPlatformIDs, 0, NULL, &count);
    cl_platform_id *platforms = sample_allocate(count, sizeof *platforms);
    CHECK(clGetPlatformIDs, count, platforms, NULL);
    for (cl_uint i = 0; i < count; i++) {
        char name[1024];
        CHECK(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        printf("Platform: %s\n", name);
        list_devices_of(platforms[i]);
    }
    free(platforms);
}

static void square(const sample *device, cl_uint *values, cl_uint count)
{
    const size_t items = count, wanted_group = 256, size = items * sizeof *values;
    cl_mem buffer = sample_buffer(device, values, size);
    cl_kernel kernel = sample_kernel(device, source, "", "square");
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clSetKernelArg, kernel, 1, sizeof count, &count);

    const odct_launch launch = sample_plan(device, kernel, 1, &items, &wanted_group);
    printf("Launching %zu work-items in groups of %zu\n", launch.global[0], launch.local[0]);
    sample_run(device, kernel, &launch);
    sample_read(device, buffer, 0, values, size);

    CHECK(clReleaseKernel, kernel);
    CHECK(clReleaseMemObject, buffer);
}

int main(int argc, char **argv)
{
    const cl_uint count = (cl_uint)sample_argument(argc, argv, 1, 1024, 1 << 28);
    sample device = sample_open();
    list_platforms();

    cl_uint *values = sample_allocate(count, sizeof *values);
    for (cl_uint i = 0; i < count; i++)
        values[i] = i + 2;
    square(&device, values, count);

    cl_uint correct = 0;
    for (cl_uint i = 0; i < count; i++)
        correct += values[i] == (i + 2) * (i + 2);
    printf("Computed '%u/%u' correct values!\n", correct, count);

    free(values);
    sample_close(&device);
    return correct == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
