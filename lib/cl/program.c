/* Building an OpenCL program. A cached file is the driver's binary followed by its hash, because
 * drivers crash on damaged binaries. */
#include "cl/program.h"

#include "cl/check.h"
#include "cl/list.h"
#include "cl/store.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

static cl_program load_cached(cl_context context, cl_device_id device, const char *options,
                              const char *path)
{
    size_t size;
    char *file = odct_store_read(path, &size);
    cl_program program = NULL;
    if (file && size > sizeof(uint64_t)) {
        size -= sizeof(uint64_t);
        const uint64_t hash = odct_hash(ODCT_HASH_START, file, size);
        const unsigned char *binary = (const unsigned char *)file;
        if (memcmp(file + size, &hash, sizeof hash) == 0)
            program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    }
    free(file);
    if (program && clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

/* The size query fails, and nothing is cached, in a context of several devices. */
static void save_cached(cl_program program, const char *path)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    unsigned char *file = size ? malloc(size + sizeof(uint64_t)) : NULL;
    if (file &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof file, &file, NULL) == CL_SUCCESS) {
        const uint64_t hash = odct_hash(ODCT_HASH_START, file, size);
        memcpy(file + size, &hash, sizeof hash);
        odct_store_write(path, file, size + sizeof hash, NULL);
    }
    free(file);
}

static odct_status explain_build(cl_program program, cl_device_id device, cl_int code,
                                 odct_error *error)
{
    size_t size = 0;
    char *log = NULL;
    if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) == CL_SUCCESS)
        log = calloc(size + 1, 1);
    const int has_log = log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size,
                                                     log, NULL) == CL_SUCCESS;
    odct_say(error, "clBuildProgram failed with %s (%d). Build log:\n%s", odct_cl_error_name(code),
             code, has_log ? log : "(not available)");
    free(log);
    return ODCT_ERR_DEVICE;
}

static odct_status compile(cl_context context, cl_device_id device, const char *source,
                           const char *options, cl_program *result, odct_error *error)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    odct_status status = odct_cl_check(code, "clCreateProgramWithSource", error);
    if (status != ODCT_OK)
        return status;
    code = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (code != CL_SUCCESS) {
        status = explain_build(program, device, code, error);
        clReleaseProgram(program);
        return status;
    }
    *result = program;
    return ODCT_OK;
}

odct_status odct_program_build(cl_context context, cl_device_id device,
                               const odct_device_info *info, const char *source,
                               const char *options, cl_program *program, odct_error *error)
{
    uint64_t key = odct_hash_device(info);
    key = odct_hash(key, options, strlen(options) + 1);
    key = odct_hash(key, source, strlen(source));
    char *path = odct_store_path("XDG_CACHE_HOME", "/.cache", key, "program");

    odct_status status = ODCT_OK;
    *program = path ? load_cached(context, device, options, path) : NULL;
    if (!*program) {
        status = compile(context, device, source, options, program, error);
        if (status == ODCT_OK && path)
            save_cached(*program, path);
    }
    free(path);
    return status;
}

const char *odct_fewer_registers(const odct_device_info *info)
{
    return strcmp(info->platform, ODCT_NVIDIA_PLATFORM) == 0 ? " -cl-nv-maxrregcount=80" : "";
}

/* NVIDIA's devices have all of those instructions from compute capability 8.0 on. */
bool odct_takes_ptx(cl_device_id device, const odct_device_info *info)
{
    cl_uint version;
    return strcmp(info->platform, ODCT_NVIDIA_PLATFORM) == 0 &&
           clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof version, &version,
                           NULL) == CL_SUCCESS &&
           version >= 8;
}

odct_status odct_kernel_create(cl_program program, const char *name, cl_kernel *kernel,
                               odct_error *error)
{
    cl_int code;
    *kernel = clCreateKernel(program, name, &code);
    return odct_cl_check(code, "clCreateKernel", error);
}

void odct_program_release(cl_program program)
{
    if (program)
        clReleaseProgram(program);
}

void odct_kernel_release(cl_kernel kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}
