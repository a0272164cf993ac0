/* Keeps count of the kernels that a single thread launches. */
#include "launches.h"

#include <string.h>

#include "runner.h"
#include "tools/diagnostics/support.h"

/* Programs share some names of kernels, so each is known by the driver's list of them all. */
typedef struct program_record {
    char list[2048], names[2048]; /* The second is cut into the kernels' names. */
    const char *kernels[48];
    size_t launches[48], kernel_count;
} program_record;

static program_record programs[5];
static size_t program_count;

static program_record *program_of(cl_kernel kernel)
{
    cl_program program;
    char list[sizeof programs->list];
    need_cl(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL),
            "clGetKernelInfo");
    need_cl(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof list, list, NULL),
            "clGetProgramInfo");
    for (size_t i = 0; i < program_count; i++)
        if (strcmp(programs[i].list, list) == 0)
            return &programs[i];

    REQUIRE(program_count < COUNT_OF(programs), "too many programs");
    program_record *fresh = &programs[program_count++];
    memcpy(fresh->list, list, sizeof list);
    char *rest = memcpy(fresh->names, list, sizeof list);
    for (char *name = strtok_r(rest, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
        REQUIRE(fresh->kernel_count < COUNT_OF(fresh->kernels), "too many kernels");
        fresh->kernels[fresh->kernel_count++] = name;
    }
    return fresh;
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
    program_record *program = program_of(kernel);
    for (size_t i = 0; i < program->kernel_count; i++)
        program->launches[i] += strcmp(program->kernels[i], name) == 0;
    return __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                         list, event);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void require_every_kernel_launched(void)
{
    size_t kernel_count = 0, total = 0;
    for (const program_record *each = programs; each < programs + program_count; each++) {
        for (size_t i = 0; i < each->kernel_count; i++) {
            REQUIRE(each->launches[i], "%s never ran", each->kernels[i]);
            total += each->launches[i];
        }
        kernel_count += each->kernel_count;
    }
    REQUIRE(program_count == COUNT_OF(programs), "only %zu programs ran", program_count);
    printf("all %zu kernels ran, in %zu launches\n", kernel_count, total);
}
