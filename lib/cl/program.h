/* Building an OpenCL program, through a cache of binaries under $XDG_CACHE_HOME. */
#ifndef ODCT_CL_PROGRAM_H
#define ODCT_CL_PROGRAM_H

#include "octodct_cl.h"

#include <stdbool.h>

/* The cache is keyed by source, options, device and driver. Whatever is wrong with it costs only
 * time. A failed build's message holds the build log. */
odct_status odct_program_build(cl_context context, cl_device_id device,
                               const odct_device_info *info, const char *source,
                               const char *options, cl_program *program, odct_error *error);

/* A build option, with a space before it, that holds kernels to 80 registers, or "" if the driver
 * has none. NVIDIA's gives a long kernel 128, and then too few work-items hide its loads. */
const char *odct_fewer_registers(const odct_device_info *info);

/* Whether the device takes the PTX of kernels/instructions.cl. */
bool odct_takes_ptx(cl_device_id device, const odct_device_info *info);

odct_status odct_kernel_create(cl_program program, const char *name, cl_kernel *kernel,
                               odct_error *error);

/* These two accept NULL. */
void odct_program_release(cl_program program);
void odct_kernel_release(cl_kernel kernel);

#endif
