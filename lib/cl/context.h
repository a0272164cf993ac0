/* An open OpenCL device, and the buffers made on it. */
#ifndef ODCT_CL_CONTEXT_H
#define ODCT_CL_CONTEXT_H

#include "octodct_cl.h"

#include <stdbool.h>

typedef struct odct_context {
    cl_device_id device;
    cl_context context;
    cl_command_queue application; /* What odct_decoder_queue() gives. */
    cl_command_queue transfer;    /* For maps and single writes, from any thread. */
    odct_device_info info;
    uint64_t capacity; /* About how many work-items it takes to keep the device busy. */
    bool has_doubles;
} odct_context;

/* Host memory that the device reads and writes at the full speed of the bus. */
typedef struct odct_pinned {
    cl_mem buffer;
    uint8_t *bytes;
    size_t size;
} odct_pinned;

/* Fill a zeroed `context`, which needs odct_context_close() even after a failure. */
odct_status odct_context_open(odct_context *context, cl_device_id device, odct_error *error);
odct_status odct_context_adopt(odct_context *context, cl_command_queue queue, odct_error *error);

void odct_context_close(odct_context *context);

odct_status odct_queue_create(const odct_context *context, cl_command_queue_properties properties,
                              cl_command_queue *queue, odct_error *error);

odct_status odct_buffer_create(const odct_context *context, size_t size, cl_mem *buffer,
                               odct_error *error);

/* These two set the handle to NULL, and accept one that is NULL. */
void odct_queue_destroy(cl_command_queue *queue);
void odct_buffer_destroy(cl_mem *buffer);

/* Who must be able to do what with a buffer. "All" includes the host, which the host route
 * needs. */
typedef enum odct_access { ODCT_KERNELS_READ, ODCT_ALL_READ, ODCT_ALL_WRITE } odct_access;

/* The size of a buffer of the application's, which must belong to this context. */
odct_status odct_buffer_size(const odct_context *context, cl_mem buffer, odct_access access,
                             size_t *size, odct_error *error);

/* Pinning takes about 0.7 s per GiB, so keep what this returns. */
odct_status odct_pinned_create(const odct_context *context, size_t size, odct_pinned *pinned,
                               odct_error *error);

/* Zeroes `pinned`, and accepts a zeroed one. */
void odct_pinned_destroy(const odct_context *context, odct_pinned *pinned);

#endif
