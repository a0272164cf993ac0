/* An open OpenCL device, and the buffers made on it. A failure to release is ignored throughout:
 * nothing could be done about it. */
#include "cl/context.h"

#include "cl/check.h"
#include "cl/choice.h"
#include "cl/devices.h"

odct_status odct_queue_create(const odct_context *context, cl_command_queue_properties properties,
                              cl_command_queue *queue, odct_error *error)
{
    cl_int code;
    *queue = clCreateCommandQueue(context->context, context->device, properties, &code);
    return odct_cl_check(code, "clCreateCommandQueue", error);
}

static odct_status complete(odct_context *context, odct_error *error)
{
    cl_uint double_width = 0; /* A device without double precision must say 0. */
    odct_status status = odct_cl_describe(context->device, &context->info, error);
    if (status == ODCT_OK)
        status =
            ODCT_CL(error, clGetDeviceInfo, context->device, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
                    sizeof double_width, &double_width, NULL);
    if (status != ODCT_OK)
        return status;
    context->has_doubles = double_width > 0;
    context->capacity = odct_device_capacity(&context->info);
    return odct_queue_create(context, 0, &context->transfer, error);
}

odct_status odct_context_open(odct_context *context, cl_device_id device, odct_error *error)
{
    cl_int code;
    context->device = device;
    context->context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    odct_status status = odct_cl_check(code, "clCreateContext", error);
    if (status == ODCT_OK)
        status = odct_queue_create(context, 0, &context->application, error);
    return status == ODCT_OK ? complete(context, error) : status;
}

odct_status odct_context_adopt(odct_context *context, cl_command_queue queue, odct_error *error)
{
    cl_context theirs = NULL;
    odct_status status = odct_cl_claim(error);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE,
                         sizeof context->device, &context->device, NULL);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof theirs,
                         &theirs, NULL);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clRetainContext, theirs);
    if (status != ODCT_OK)
        return status;
    context->context = theirs;
    status = ODCT_CL(error, clRetainCommandQueue, queue);
    if (status != ODCT_OK)
        return status;
    context->application = queue;
    return complete(context, error);
}

void odct_queue_destroy(cl_command_queue *queue)
{
    if (*queue)
        clReleaseCommandQueue(*queue);
    *queue = NULL;
}

void odct_context_close(odct_context *context)
{
    odct_queue_destroy(&context->transfer);
    odct_queue_destroy(&context->application);
    if (context->context)
        clReleaseContext(context->context);
}

void odct_buffer_destroy(cl_mem *buffer)
{
    if (*buffer)
        clReleaseMemObject(*buffer);
    *buffer = NULL;
}

odct_status odct_buffer_create(const odct_context *context, size_t size, cl_mem *buffer,
                               odct_error *error)
{
    cl_int code;
    *buffer = clCreateBuffer(context->context, CL_MEM_READ_WRITE, size, NULL, &code);
    return odct_cl_check(code, "clCreateBuffer", error);
}

odct_status odct_buffer_size(const odct_context *context, cl_mem buffer, odct_access access,
                             size_t *size, odct_error *error)
{
    cl_context owner = NULL;
    cl_mem_flags flags = 0;
    odct_status status =
        ODCT_CL(error, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, sizeof owner, &owner, NULL);
    if (status == ODCT_OK)
        status = ODCT_CL(error, clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof *size, size, NULL);
    if (status == ODCT_OK)
        status =
            ODCT_CL(error, clGetMemObjectInfo, buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (status == ODCT_OK && access == ODCT_ALL_WRITE &&
        flags & (CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "an output buffer must be writable by kernels and by the host");
    if (status == ODCT_OK && access != ODCT_ALL_WRITE && flags & CL_MEM_WRITE_ONLY)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "an input buffer must be readable by kernels");
    if (status == ODCT_OK && access == ODCT_ALL_READ &&
        flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "a buffer of pixels must be readable by the host");
    if (status == ODCT_OK && owner != context->context)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the buffer is not in the context of odct_decoder_queue()");
    return status;
}

odct_status odct_pinned_create(const odct_context *context, size_t size, odct_pinned *pinned,
                               odct_error *error)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(context->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                   size, NULL, &code);
    odct_status status = odct_cl_check(code, "clCreateBuffer", error);
    if (status != ODCT_OK)
        return status;
    uint8_t *bytes = clEnqueueMapBuffer(context->transfer, buffer, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &code);
    status = odct_cl_check(code, "clEnqueueMapBuffer", error);
    if (status == ODCT_OK)
        *pinned = (odct_pinned){buffer, bytes, size};
    else
        clReleaseMemObject(buffer);
    return status;
}

void odct_pinned_destroy(const odct_context *context, odct_pinned *pinned)
{
    if (!pinned->buffer)
        return;
    clEnqueueUnmapMemObject(context->transfer, pinned->buffer, pinned->bytes, 0, NULL, NULL);
    clFinish(context->transfer);
    clReleaseMemObject(pinned->buffer);
    *pinned = (odct_pinned){0};
}
