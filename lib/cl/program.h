/* Building an OpenCL program, through a cache of binaries under $XDG_CACHE_HOME. */
#ifndef ODCT_CL_PROGRAM_H
#define ODCT_CL_PROGRAM_H

#include "octodct_cl.h"

/* The cache is keyed by source, options, device and driver. Whatever is wrong with it costs only
 * time. A failed build's message holds the build log. */
odct_status odct_program_build(cl_context context, cl_device_id device,
                               const odct_device_info *info, const char *source,
                               const char *options, cl_program *program, odct_error *error);

#endif
