/* Launch geometry: shows a launch that OpenCL refuses, says why, and lets the planner repair it.
 * The planner is lib/cl/launch.c. */
#include <stdio.h>
#include <stdlib.h>

#include "sample.h"

/* A planned launch can be larger than the work, so the kernel is told the real size. */
static const char source[] =
    "kernel void visit(global uint *visits, uint4 size)\n"
    "{\n"
    "    const size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    if (x < size.x && y < size.y && z < size.z)\n"
    "        atomic_inc(&visits[(z * size.y + y) * size.x + x]);\n"
    "}\n";

static const size_t wanted[3] = {8, 4, 16};

static void print_launch(const char *title, const size_t global[3], const size_t local[3])
{
    printf("%s: global {%zu,%zu,%zu}, local {%zu,%zu,%zu}\n", title, global[0], global[1],
           global[2], local[0], local[1], local[2]);
}

static void show_refusal(const sample *device, cl_kernel kernel, const size_t items[3])
{
    print_launch("\nAs asked", items, wanted);
    const cl_int code =
        clEnqueueNDRangeKernel(device->queue, kernel, 3, NULL, items, wanted, 0, NULL, NULL);
    printf("    %s (%d)\n", odct_cl_error_name(code), code);
    /* A small device may object to the size of one dimension first. */
    if (code != CL_INVALID_WORK_GROUP_SIZE && code != CL_INVALID_WORK_ITEM_SIZE)
        sample_fail("the launch should have been refused for its geometry");

    odct_launch_limits limits;
    odct_error error;
    sample_require(odct_launch_limits_query(kernel, device->cl.device, &limits, &error), &error);
    printf("    The global size counts work-items, not groups, and must hold whole groups.\n");
    for (int d = 0; d < 3; d++) {
        if (items[d] % wanted[d] != 0)
            printf("    Dimension %d: %zu is no multiple of %zu.\n", d, items[d], wanted[d]);
        if (wanted[d] > limits.items[d])
            printf("    Dimension %d: the device allows %zu in a group.\n", d, limits.items[d]);
    }
    const size_t group = wanted[0] * wanted[1] * wanted[2];
    if (group > limits.group)
        printf("    A group has %zu work-items, but this kernel allows %zu.\n", group,
               limits.group);
}

static void visit_all(const sample *device, cl_kernel kernel, const size_t items[3])
{
    const size_t count = items[0] * items[1] * items[2];
    const cl_uint4 size = {{(cl_uint)items[0], (cl_uint)items[1], (cl_uint)items[2], 0}};
    cl_uint *visits = sample_allocate(count, sizeof *visits);
    cl_mem buffer = sample_buffer(device, NULL, count * sizeof *visits);
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECK(clSetKernelArg, kernel, 1, sizeof size, &size);

    show_refusal(device, kernel, items);
    const odct_launch launch = sample_plan(device, kernel, 3, items, wanted);
    print_launch("As planned", launch.global, launch.local);
    sample_run(device, kernel, &launch);
    sample_read(device, buffer, 0, visits, count * sizeof *visits);

    for (size_t i = 0; i < count; i++)
        if (visits[i] != 1)
            sample_fail("item %zu was visited %u times", i, visits[i]);
    printf("    Each of the %zu items was visited once.\n", count);

    CHECK(clReleaseMemObject, buffer);
    free(visits);
}

int main(void)
{
    sample device = sample_open();
    /* From OpenCL C 2.0 on, a device may accept partial groups. */
    cl_kernel kernel = sample_kernel(&device, source, "-cl-std=CL1.2", "visit");

    visit_all(&device, kernel, (size_t[]){1, 4, 3});     /* The group shrinks to the work. */
    visit_all(&device, kernel, (size_t[]){100, 30, 17}); /* The launch grows to whole groups. */

    CHECK(clReleaseKernel, kernel);
    sample_close(&device);
    return EXIT_SUCCESS;
}
