/* Commands sent to one queue. */
#include "cl/commands.h"

#include "cl/check.h"
#include "cl/overlap.h"
#include "util/numbers.h"

void odct_commands_begin(odct_commands *commands, cl_command_queue queue)
{
    commands->queue = queue;
    commands->timer = NULL;
    commands->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    commands->status = ODCT_OK;
    commands->count = 0;
}

static bool read_time(cl_event event, cl_profiling_info which, cl_ulong *time)
{
    return clGetEventProfilingInfo(event, which, sizeof *time, time, NULL) == CL_SUCCESS;
}

static void retire_events(odct_commands *commands)
{
    const cl_int code =
        commands->count ? clWaitForEvents(commands->count, commands->events) : CL_SUCCESS;
    if (code != CL_SUCCESS)
        clFinish(commands->queue); /* The others may still be using the caller's memory. */
    if (commands->status == ODCT_OK)
        commands->status = odct_cl_check(code, "clWaitForEvents", &commands->error);
    for (cl_uint i = 0; i < commands->count; i++) {
        cl_event event = commands->events[i];
        cl_ulong start, end;
        if (commands->timer && read_time(event, CL_PROFILING_COMMAND_START, &start) &&
            read_time(event, CL_PROFILING_COMMAND_END, &end))
            commands->timer(commands->timer_context, commands->tags[i],
                            (double)(end - start) * 1e-9);
        clReleaseEvent(event);
    }
    commands->count = 0;
}

/* Locks, and returns the `event` argument for a command. After a failure it returns NULL instead.
 */
static cl_event *open_command(odct_commands *commands, int tag)
{
    pthread_mutex_lock(&commands->lock);
    if (commands->count == ODCT_MAX_EVENTS)
        retire_events(commands);
    if (commands->status != ODCT_OK) {
        pthread_mutex_unlock(&commands->lock);
        return NULL;
    }
    commands->tags[commands->count] = tag;
    commands->events[commands->count] = NULL;
    return &commands->events[commands->count];
}

static void close_command(odct_commands *commands, odct_status status)
{
    commands->status = status;
    commands->count += commands->events[commands->count] != NULL;
    pthread_mutex_unlock(&commands->lock);
}

/* For the calls that start with a queue, and end with events. */
#define ENQUEUE(commands, tag, call, ...)                                                          \
    do {                                                                                           \
        cl_event *event = open_command(commands, tag);                                             \
        if (event)                                                                                 \
            close_command(commands, ODCT_CL(&(commands)->error, call, (commands)->queue,           \
                                            __VA_ARGS__, 0, NULL, event));                         \
    } while (0)

void odct_commands_write(odct_commands *commands, int tag, odct_at to, const void *from,
                         uint64_t size)
{
    ENQUEUE(commands, tag, clEnqueueWriteBuffer, to.buffer, CL_FALSE, (size_t)to.offset,
            (size_t)size, from);
}

void odct_commands_read(odct_commands *commands, int tag, void *to, odct_at from, uint64_t size)
{
    ENQUEUE(commands, tag, clEnqueueReadBuffer, from.buffer, CL_FALSE, (size_t)from.offset,
            (size_t)size, to);
}

void odct_commands_copy(odct_commands *commands, int tag, odct_at to, odct_at from, uint64_t size)
{
    ENQUEUE(commands, tag, clEnqueueCopyBuffer, from.buffer, to.buffer, (size_t)from.offset,
            (size_t)to.offset, (size_t)size);
}

/* Columns of an image that make one rectangle of a buffer. */
typedef struct rectangle {
    size_t in_buffer[3], in_memory[3], region[3];
} rectangle;

/* NVIDIA refuses some rectangles that OpenCL allows, so none of these crosses a multiple of the
 * pitch or holds the last row, after which the buffer may end. Returns how many there are. */
static int cut_rectangles(uint64_t offset, size_t pitch, size_t row_size, size_t rows,
                          rectangle parts[2])
{
    const size_t x = (size_t)(offset % pitch), y = (size_t)(offset / pitch);
    const size_t width = ODCT_MIN(row_size, pitch - x);
    parts[0] = (rectangle){{x, y, 0}, {0, 0, 0}, {width, rows - 1, 1}};
    parts[1] = (rectangle){{0, y + 1, 0}, {width, 0, 0}, {row_size - width, rows - 1, 1}};
    return rows == 1 ? 0 : width < row_size ? 2 : 1;
}

void odct_commands_write_rows(odct_commands *commands, odct_at to, size_t pitch, const void *from,
                              size_t row_size, size_t rows)
{
    rectangle parts[2];
    const int count = cut_rectangles(to.offset, pitch, row_size, rows, parts);
    for (const rectangle *part = parts; part < parts + count; part++)
        ENQUEUE(commands, 0, clEnqueueWriteBufferRect, to.buffer, CL_FALSE, part->in_buffer,
                part->in_memory, part->region, pitch, 0, row_size, 0, from);
    to.offset += (uint64_t)pitch * (rows - 1);
    odct_commands_write(commands, 0, to, (const uint8_t *)from + row_size * (rows - 1), row_size);
}

void odct_commands_read_rows(odct_commands *commands, void *to, odct_at from, size_t pitch,
                             size_t row_size, size_t rows)
{
    rectangle parts[2];
    const int count = cut_rectangles(from.offset, pitch, row_size, rows, parts);
    for (const rectangle *part = parts; part < parts + count; part++)
        ENQUEUE(commands, 0, clEnqueueReadBufferRect, from.buffer, CL_FALSE, part->in_buffer,
                part->in_memory, part->region, pitch, 0, row_size, 0, to);
    from.offset += (uint64_t)pitch * (rows - 1);
    odct_commands_read(commands, 0, (uint8_t *)to + row_size * (rows - 1), from, row_size);
}

void odct_commands_call(odct_commands *commands, int tag, const odct_call *call)
{
    cl_event *event = open_command(commands, tag);
    if (!event)
        return;
    odct_error *error = &commands->error;
    odct_status status = ODCT_OK;
    for (cl_uint i = 0; i < ODCT_COUNT(call->arguments) && status == ODCT_OK; i++)
        if (call->arguments[i].size)
            status = ODCT_CL(error, clSetKernelArg, call->kernel, i, call->arguments[i].size,
                             call->arguments[i].value);
    if (status == ODCT_OK)
        status = (call->alone ? odct_launch_alone : odct_launch_enqueue)(
            commands->queue, call->kernel, &call->launch, event, error);
    close_command(commands, status);
}

void odct_commands_mark(odct_commands *commands)
{
    cl_event *event = open_command(commands, 0);
    if (event)
        close_command(commands, ODCT_CL(&commands->error, clEnqueueMarkerWithWaitList,
                                        commands->queue, 0, NULL, event));
}

void odct_commands_flush(odct_commands *commands)
{
    if (open_command(commands, 0))
        close_command(commands, ODCT_CL(&commands->error, clFlush, commands->queue));
}

/* If the question fails, or the commands may never have been sent, finishing does the waiting. */
bool odct_commands_are_done(const odct_commands *commands)
{
    cl_int state;
    return !commands->count || commands->status != ODCT_OK ||
           clGetEventInfo(commands->events[commands->count - 1], CL_EVENT_COMMAND_EXECUTION_STATUS,
                          sizeof state, &state, NULL) != CL_SUCCESS ||
           state <= CL_COMPLETE;
}

odct_status odct_commands_finish(odct_commands *commands, odct_error *error)
{
    retire_events(commands);
    if (commands->status != ODCT_OK)
        odct_say(error, "%s", commands->error.message);
    return commands->status;
}
