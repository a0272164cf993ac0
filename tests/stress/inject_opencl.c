/* Wraps every OpenCL call that the library makes. It also presents each device as a GPU, so that
 * "auto" uses it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "injection.h"
#include "octodct_cl.h"
#include "util/numbers.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker chooses these
 * names, and the macros take lists of parameters. */

#define DECLARE(name) __typeof__(name) __real_##name, __wrap_##name
#define STRIKES(name) strikes(#name)
#define FAILURE CL_OUT_OF_RESOURCES

const char *substitute_source;

static void (*_Atomic opencl_observer)(const char *call);
static atomic_long objects;
static bool reusing;
static cl_context kept_context;

/* A program is known by the address of its source, or else by the length of its binary. */
typedef struct kept_program {
    uintptr_t key;
    cl_program program;
} kept_program;
static kept_program kept_programs[8];
static size_t kept_count;
static _Thread_local uintptr_t last_key; /* Of the program that is about to be built. */

long live_opencl_objects(void)
{
    return objects;
}

void observe_opencl(void (*observer)(const char *call))
{
    opencl_observer = observer;
}

static bool strikes(const char *call)
{
    void (*const observe)(const char *) = opencl_observer;
    if (observe)
        observe(call);
    return fault_strikes(FAULT_OPENCL, call);
}

/* Counts the object that a call has made, or with NULL reports a failure to make one. */
static void *made(void *object, cl_int code, cl_int *result)
{
    objects += object != NULL;
    if (result)
        *result = code;
    return object;
}

/* A call that does nothing if it fails, and otherwise adds `gained` references. */
#define PLAIN(name, gained, parameters, arguments)                                                 \
    DECLARE(name);                                                                                 \
    cl_int __wrap_##name parameters                                                                \
    {                                                                                              \
        const cl_int code = STRIKES(name) ? FAILURE : __real_##name arguments;                     \
        objects += code == CL_SUCCESS && (gained);                                                 \
        return code;                                                                               \
    }

/* A call that takes effect even if it reports a failure, since nobody could do without that. */
#define FINAL(name, lost, parameters, arguments)                                                   \
    DECLARE(name);                                                                                 \
    cl_int __wrap_##name parameters                                                                \
    {                                                                                              \
        const cl_int code = __real_##name arguments;                                               \
        objects -= (lost);                                                                         \
        return STRIKES(name) ? FAILURE : code;                                                     \
    }

/* A call that returns an object. Its last parameter is `result`, and its last argument `&code`. */
#define MAKER(type, name, parameters, arguments)                                                   \
    DECLARE(name);                                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        cl_int code = FAILURE;                                                                     \
        type object = STRIKES(name) ? NULL : __real_##name arguments;                              \
        return made(object, code, result);                                                         \
    }

#define QUERY(name, type)                                                                          \
    PLAIN(name, 0, (type object, cl_uint key, size_t size, void *value, size_t *length),           \
          (object, key, size, value, length))
#define DEVICE_QUERY(name, type)                                                                   \
    PLAIN(                                                                                         \
        name, 0,                                                                                   \
        (type object, cl_device_id device, cl_uint key, size_t size, void *value, size_t *length), \
        (object, device, key, size, value, length))
#define RETAIN(name, type) PLAIN(name, 1, (type object), (object))
#define RELEASE(name, type) FINAL(name, 1, (type object), (object))
#define WITH_EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define EVENTS waits, list, event

/* clang-format off */
QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetEventProfilingInfo, cl_event)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetProgramInfo, cl_program)
DEVICE_QUERY(clGetKernelWorkGroupInfo, cl_kernel)
DEVICE_QUERY(clGetProgramBuildInfo, cl_program)

RETAIN(clRetainCommandQueue, cl_command_queue)
RETAIN(clRetainContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseEvent, cl_event)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseProgram, cl_program)

PLAIN(clGetPlatformIDs, 0, (cl_uint room, cl_platform_id *ids, cl_uint *count), (room, ids, count))
PLAIN(clGetDeviceIDs, 0,
      (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
       cl_uint *count),
      (platform, type, room, ids, count))
PLAIN(clSetKernelArg, 0, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
      (kernel, index, size, value))
PLAIN(clFlush, 0, (cl_command_queue queue), (queue))
PLAIN(clWaitForEvents, 0, (cl_uint count, const cl_event *list), (count, list))
PLAIN(clEnqueueMarkerWithWaitList, event, (cl_command_queue queue, WITH_EVENTS), (queue, EVENTS))
PLAIN(clEnqueueNDRangeKernel, event,
      (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
       const size_t *global, const size_t *local, WITH_EVENTS),
      (queue, kernel, dimensions, offset, global, local, EVENTS))
PLAIN(clEnqueueWriteBuffer, event,
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
       const void *bytes, WITH_EVENTS),
      (queue, buffer, blocking, offset, size, bytes, EVENTS))
PLAIN(clEnqueueWriteBufferRect, event,
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *to,
       const size_t *from, const size_t *region, size_t to_row, size_t to_slice, size_t from_row,
       size_t from_slice, const void *bytes, WITH_EVENTS),
      (queue, buffer, blocking, to, from, region, to_row, to_slice, from_row, from_slice, bytes,
       EVENTS))
PLAIN(clEnqueueReadBufferRect, event,
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *from,
       const size_t *to, const size_t *region, size_t from_row, size_t from_slice, size_t to_row,
       size_t to_slice, void *bytes, WITH_EVENTS),
      (queue, buffer, blocking, from, to, region, from_row, from_slice, to_row, to_slice, bytes,
       EVENTS))
PLAIN(clEnqueueCopyBuffer, event,
      (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
       size_t size, WITH_EVENTS),
      (queue, from, to, from_offset, to_offset, size, EVENTS))

FINAL(clFinish, 0, (cl_command_queue queue), (queue))
FINAL(clEnqueueUnmapMemObject, !event,
      (cl_command_queue queue, cl_mem buffer, void *bytes, WITH_EVENTS),
      (queue, buffer, bytes, EVENTS))

MAKER(cl_command_queue, clCreateCommandQueue,
      (cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *result),
      (context, device, flags, &code))
MAKER(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *result),
      (program, name, &code))
MAKER(void *, clEnqueueMapBuffer,
      (cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
       size_t size, WITH_EVENTS, cl_int *result),
      (queue, buffer, blocking, flags, offset, size, EVENTS, &code))

DECLARE(clGetDeviceInfo);
/* clang-format on */
DECLARE(clCreateContext);
DECLARE(clCreateProgramWithSource);
DECLARE(clCreateProgramWithBinary);
DECLARE(clBuildProgram);
DECLARE(clEnqueueReadBuffer);
DECLARE(clCreateBuffer);
DECLARE(clReleaseMemObject);

static pthread_mutex_t bytes_lock = PTHREAD_MUTEX_INITIALIZER;
static buffer_bytes live_bytes, peak_bytes;

static buffer_bytes read_bytes(const buffer_bytes *figures)
{
    pthread_mutex_lock(&bytes_lock);
    const buffer_bytes copy = *figures;
    pthread_mutex_unlock(&bytes_lock);
    return copy;
}

buffer_bytes live_buffer_bytes(void)
{
    return read_bytes(&live_bytes);
}

buffer_bytes peak_buffer_bytes(void)
{
    return read_bytes(&peak_bytes);
}

/* `change` counts modulo 2^64. */
static void count_bytes(cl_mem_flags flags, uint64_t change)
{
    pthread_mutex_lock(&bytes_lock);
    *(flags & CL_MEM_ALLOC_HOST_PTR ? &live_bytes.pinned : &live_bytes.device) += change;
    peak_bytes.device = ODCT_MAX(peak_bytes.device, live_bytes.device);
    peak_bytes.pinned = ODCT_MAX(peak_bytes.pinned, live_bytes.pinned);
    pthread_mutex_unlock(&bytes_lock);
}

cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *bytes,
                             cl_int *result)
{
    cl_int code = FAILURE;
    cl_mem buffer =
        STRIKES(clCreateBuffer) ? NULL : __real_clCreateBuffer(context, flags, size, bytes, &code);
    if (buffer)
        count_bytes(flags, size);
    return made(buffer, code, result);
}

/* Nobody retains a buffer, so this is its end. */
cl_int __wrap_clReleaseMemObject(cl_mem buffer)
{
    cl_mem_flags flags = 0;
    size_t size = 0;
    __real_clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    __real_clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    const cl_int code = __real_clReleaseMemObject(buffer);
    count_bytes(flags, -(uint64_t)size);
    objects--;
    return STRIKES(clReleaseMemObject) ? FAILURE : code;
}

/* An event that has failed, for a command that was accepted but never ran. */
static cl_int fail_late(cl_command_queue queue, cl_event *event)
{
    cl_context context;
    cl_int code =
        __real_clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (code != CL_SUCCESS || !event)
        return code;
    *event = made(clCreateUserEvent(context, &code), CL_SUCCESS, NULL);
    return code == CL_SUCCESS ? clSetUserEventStatus(*event, FAILURE) : code;
}

cl_int __wrap_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                  size_t offset, size_t size, void *bytes, WITH_EVENTS)
{
    if (STRIKES(clEnqueueReadBuffer))
        return FAILURE;
    if (!blocking && fault_strikes(FAULT_OPENCL, "clWaitForEvents"))
        return fail_late(queue, event);
    const cl_int code =
        __real_clEnqueueReadBuffer(queue, buffer, blocking, offset, size, bytes, EVENTS);
    objects += code == CL_SUCCESS && event;
    return code;
}

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t size, void *value,
                              size_t *length)
{
    if (STRIKES(clGetDeviceInfo))
        return FAILURE;
    const cl_int code = __real_clGetDeviceInfo(device, key, size, value, length);
    if (key == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return code;
}

void reuse_context_and_program(bool on)
{
    while (kept_count)
        __real_clReleaseProgram(kept_programs[--kept_count].program);
    if (kept_context)
        __real_clReleaseContext(kept_context);
    kept_context = NULL;
    reusing = on;
}

cl_context __wrap_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                  const cl_device_id *devices,
                                  void(CL_CALLBACK *notify)(const char *, const void *, size_t,
                                                            void *),
                                  void *argument, cl_int *result)
{
    if (STRIKES(clCreateContext))
        return made(NULL, FAILURE, result);
    if (kept_context)
        return made(kept_context, __real_clRetainContext(kept_context), result);
    cl_int code;
    cl_context context =
        __real_clCreateContext(properties, count, devices, notify, argument, &code);
    if (reusing && context && __real_clRetainContext(context) == CL_SUCCESS)
        kept_context = context;
    return made(context, code, result);
}

static cl_program find_program(uintptr_t key)
{
    last_key = key;
    for (size_t i = 0; i < kept_count; i++)
        if (kept_programs[i].key == key)
            return kept_programs[i].program;
    return NULL;
}

cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                            const size_t *lengths, cl_int *result)
{
    if (STRIKES(clCreateProgramWithSource))
        return made(NULL, FAILURE, result);
    cl_program kept = find_program((uintptr_t)texts[0]);
    if (kept)
        return made(kept, clRetainProgram(kept), result);
    cl_int code;
    cl_program program =
        substitute_source
            ? __real_clCreateProgramWithSource(context, 1, &substitute_source, NULL, &code)
            : __real_clCreateProgramWithSource(context, count, texts, lengths, &code);
    return made(program, code, result);
}

cl_program __wrap_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                            const cl_device_id *devices, const size_t *lengths,
                                            const unsigned char **binaries, cl_int *statuses,
                                            cl_int *result)
{
    if (STRIKES(clCreateProgramWithBinary) || substitute_source)
        return made(NULL, FAILURE, result);
    cl_program kept = find_program(lengths[0]);
    if (kept)
        return made(kept, clRetainProgram(kept), result);
    cl_int code;
    cl_program program = __real_clCreateProgramWithBinary(context, count, devices, lengths,
                                                          binaries, statuses, &code);
    return made(program, code, result);
}

cl_int __wrap_clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                             const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                             void *argument)
{
    if (STRIKES(clBuildProgram))
        return FAILURE;
    if (program == find_program(last_key))
        return CL_SUCCESS;
    const cl_int code = __real_clBuildProgram(program, count, devices, options, notify, argument);
    if (reusing && code == CL_SUCCESS && kept_count < ODCT_COUNT(kept_programs) &&
        clRetainProgram(program) == CL_SUCCESS)
        kept_programs[kept_count++] = (kept_program){last_key, program};
    return code;
}

/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
