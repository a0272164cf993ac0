/* Set-up, launching and timing for the OpenCL samples, on top of the library's lib/cl/. */
#include "sample.h"

#include "cl/devices.h"
#include "cl/program.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void sample_fail(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void sample_require(odct_status status, const odct_error *error)
{
    if (status != ODCT_OK)
        sample_fail("%s", error->message);
}

void sample_check(cl_int code, const char *call)
{
    odct_error error;
    sample_require(odct_cl_check(code, call, &error), &error);
}

size_t sample_argument(int argc, char **argv, int index, size_t standard, size_t max)
{
    if (index >= argc)
        return standard;
    char *end;
    const unsigned long long value = strtoull(argv[index], &end, 10);
    if (*end || value < 1 || value > max)
        sample_fail("'%s' is not a number from 1 to %zu", argv[index], max);
    return (size_t)value;
}

void *sample_allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        sample_fail("out of host memory");
    return memory;
}

sample sample_open(void)
{
    const char *name = getenv("OCTODCT_DEVICE");
    sample device = {0};
    cl_device_id id;
    odct_error error;
    sample_require(odct_cl_select(name && *name ? name : "auto", &id, &error), &error);
    sample_require(odct_context_open(&device.cl, id, &error), &error);
    sample_require(odct_queue_create(&device.cl, CL_QUEUE_PROFILING_ENABLE, &device.queue, &error),
                   &error);
    printf("Running on %s\n", device.cl.info.name);
    return device;
}

void sample_close(sample *device)
{
    CHECK(clReleaseCommandQueue, device->queue);
    odct_context_close(&device->cl);
}

cl_kernel sample_kernel(const sample *device, const char *source, const char *options,
                        const char *name)
{
    const odct_context *cl = &device->cl;
    cl_program program;
    odct_error error;
    sample_require(
        odct_program_build(cl->context, cl->device, &cl->info, source, options, &program, &error),
        &error);
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    sample_check(code, "clCreateKernel");
    CHECK(clReleaseProgram, program); /* The kernel keeps it alive. */
    return kernel;
}

cl_mem sample_buffer(const sample *device, const void *data, size_t size)
{
    const cl_uchar zero = 0;
    cl_mem buffer;
    odct_error error;
    sample_require(odct_buffer_create(&device->cl, size, &buffer, &error), &error);
    if (data)
        CHECK(clEnqueueWriteBuffer, device->queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL);
    else
        CHECK(clEnqueueFillBuffer, device->queue, buffer, &zero, 1, 0, size, 0, NULL, NULL);
    return buffer;
}

void sample_read(const sample *device, cl_mem buffer, size_t offset, void *data, size_t size)
{
    CHECK(clEnqueueReadBuffer, device->queue, buffer, CL_TRUE, offset, size, data, 0, NULL, NULL);
}

odct_launch sample_plan(const sample *device, cl_kernel kernel, cl_uint dimensions,
                        const size_t *items, const size_t *wanted)
{
    odct_launch_limits limits;
    odct_error error;
    sample_require(odct_launch_limits_query(kernel, device->cl.device, &limits, &error), &error);
    return odct_launch_plan(&limits, dimensions, items, wanted);
}

/* Times need a queue with CL_QUEUE_PROFILING_ENABLE, a finished command, and
 * clGetEventProfilingInfo(), which is easily confused with clGetEventInfo(). */
double sample_wait(cl_event event)
{
    cl_ulong start, end;
    CHECK(clWaitForEvents, 1, &event);
    CHECK(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    CHECK(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    CHECK(clReleaseEvent, event);
    return (double)(end - start) * 1e-9;
}

double sample_run(const sample *device, cl_kernel kernel, const odct_launch *launch)
{
    cl_event event;
    odct_error error;
    sample_require(odct_launch_enqueue(device->queue, kernel, launch, &event, &error), &error);
    return sample_wait(event);
}

static int compare_times(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double sample_median(double (*run)(const void *job), const void *job)
{
    enum { MIN_RUNS = 3, MAX_RUNS = 51 };
    const double enough_seconds = 0.5;
    double times[MAX_RUNS], total = 0;
    size_t count = 0;

    run(job); /* The first run also pays for compiling and for moving buffers to the device. */
    while (count < MIN_RUNS || (count < MAX_RUNS && total < enough_seconds)) {
        times[count] = run(job);
        total += times[count++];
    }
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

typedef struct kernel_job {
    const sample *device;
    cl_kernel kernel;
    const odct_launch *launch;
} kernel_job;

static double run_kernel_job(const void *argument)
{
    const kernel_job *job = argument;
    return sample_run(job->device, job->kernel, job->launch);
}

double sample_time(const sample *device, cl_kernel kernel, const odct_launch *launch)
{
    return sample_median(run_kernel_job, &(kernel_job){device, kernel, launch});
}

sample_stages sample_stages_open(const sample *device)
{
    sample_stages stages = {0};
    odct_error error;
    sample_require(odct_program_create(&device->cl, &stages.program, &error), &error);
    sample_require(odct_kernels_create(&stages.program, &stages.kernels, &error), &error);
    stages.tuning = odct_program_fit(&stages.program, odct_tuning_load(&device->cl.info));
    return stages;
}

void sample_stages_close(sample_stages *stages)
{
    odct_kernels_destroy(&stages->kernels);
    odct_program_destroy(&stages->program);
}

sample_arena sample_arena_for(const odct_layout *measured)
{
    sample_arena arena = {.start = odct_layout_start(measured, sizeof(odct_flags))};
    const uint64_t size = arena.start.part[ODCT_PART_SCRATCH] + measured->part[ODCT_PART_SCRATCH];
    if (size > UINT32_MAX)
        sample_fail("the library's kernels take less than 4 GiB at a time");
    arena.size = (size_t)size;
    arena.bytes = sample_allocate(arena.size, 1);
    return arena;
}

static void keep_time(void *seconds, int tag, double taken)
{
    (void)tag;
    *(double *)seconds = taken;
}

double sample_run_stage(const sample *device, const sample_stages *stages,
                        const odct_stage_call *call)
{
    double seconds = 0;
    odct_commands commands;
    odct_error error;
    odct_commands_begin(&commands, device->queue);
    commands.timer = keep_time;
    commands.timer_context = &seconds;
    odct_stage_launch(&stages->program, &stages->kernels, &stages->tuning, call, &commands);
    sample_require(odct_commands_finish(&commands, &error), &error);
    return seconds;
}
