/* Keeps count of the kernels that a single thread launches. */
#include "launches.h"

#include <string.h>

#include "runner.h"
#include "tools/diagnostics/support.h"

/* The driver's lists of the programs' kernels, cut into names. */
static char lists[2][2048];
static size_t list_count;
static struct {
    const char *name;
    size_t launches;
} kernels[64];
static size_t kernel_count;

static void list_kernels(cl_kernel kernel)
{
    REQUIRE(list_count < COUNT_OF(lists), "too many programs");
    char *names = lists[list_count++];
    cl_program program;
    need_cl(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL),
            "clGetKernelInfo");
    need_cl(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof *lists, names, NULL),
            "clGetProgramInfo");
    char *rest;
    for (char *name = strtok_r(names, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
        REQUIRE(kernel_count < COUNT_OF(kernels), "too many kernels");
        kernels[kernel_count++].name = name;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel, __wrap_clEnqueueNDRangeKernel;

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint waits, const cl_event *list,
                                     cl_event *event)
{
    char name[128];
    need_cl(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL),
            "clGetKernelInfo");
    size_t known = 0;
    while (known < kernel_count && strcmp(kernels[known].name, name) != 0)
        known++;
    if (known == kernel_count)
        list_kernels(kernel);
    for (size_t i = 0; i < kernel_count; i++)
        kernels[i].launches += strcmp(kernels[i].name, name) == 0;
    return __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                         list, event);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void require_every_kernel_launched(void)
{
    size_t total = 0;
    for (size_t i = 0; i < kernel_count; i++) {
        REQUIRE(kernels[i].launches, "%s never ran", kernels[i].name);
        total += kernels[i].launches;
    }
    REQUIRE(list_count == COUNT_OF(lists), "only %zu programs ran", list_count);
    printf("all %zu kernels ran, in %zu launches\n", kernel_count, total);
}
