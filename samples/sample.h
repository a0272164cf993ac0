/* What the five OpenCL samples share: set-up, launching and timing. Any failure prints its cause
 * and ends the program, which keeps the samples short; a library would return it instead. */
#ifndef ODCT_SAMPLE_H
#define ODCT_SAMPLE_H

#include "cl/check.h"
#include "device/kernels.h"

typedef struct sample {
    odct_context cl;
    cl_command_queue queue; /* It records when commands start and end. */
} sample;

_Noreturn void sample_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails unless `status` is ODCT_OK. */
void sample_require(odct_status status, const odct_error *error);

/* Fails with the names of the call and the code, unless that is CL_SUCCESS. */
void sample_check(cl_int code, const char *call);

/* Makes and checks an OpenCL call that returns its code: `CHECK(clFinish, queue)`. */
#define CHECK(call, ...) sample_check(call(__VA_ARGS__), #call)

/* Argument `index` as a number from 1 to `max`, or `standard` if there are fewer arguments. */
size_t sample_argument(int argc, char **argv, int index, size_t standard, size_t max);

/* Zeroed memory. */
void *sample_allocate(size_t count, size_t size);

/* Opens the device that $OCTODCT_DEVICE names, or else the best one, and prints its name. */
sample sample_open(void);
void sample_close(sample *device);

/* Builds a program and returns one of its kernels. A failure prints the build log. */
cl_kernel sample_kernel(const sample *device, const char *source, const char *options,
                        const char *name);

/* A buffer that holds a copy of `data`, or zeros if that is NULL. */
cl_mem sample_buffer(const sample *device, const void *data, size_t size);
void sample_read(const sample *device, cl_mem buffer, size_t offset, void *data, size_t size);

/* A launch that covers `items`, in groups as close to `wanted` as this kernel and device allow. */
odct_launch sample_plan(const sample *device, cl_kernel kernel, cl_uint dimensions,
                        const size_t *items, const size_t *wanted);

/* Waits for a command, releases its event, and returns the seconds that it took on the device. */
double sample_wait(cl_event event);

/* Runs a kernel to its end, and returns its seconds likewise. */
double sample_run(const sample *device, cl_kernel kernel, const odct_launch *launch);

/* The median of what `run` returns, over repeats that follow one run to warm up. */
double sample_median(double (*run)(const void *job), const void *job);

/* The median of sample_run(). */
double sample_time(const sample *device, cl_kernel kernel, const odct_launch *launch);

/* The decoder's own kernels, for the samples that run one of them alone. */
typedef struct sample_stages {
    odct_program program;
    odct_kernels kernels;
    odct_tuning tuning;
} sample_stages;

sample_stages sample_stages_open(const sample *device);
void sample_stages_close(sample_stages *stages);

/* An arena for one order: the host's copy of it, zeroed, and where the order's places start. */
typedef struct sample_arena {
    odct_layout start;
    size_t size;
    uint8_t *bytes;
} sample_arena;

sample_arena sample_arena_for(const odct_layout *measured);

/* sample_run() for one of them. */
double sample_run_stage(const sample *device, const sample_stages *stages,
                        const odct_stage_call *call);

#endif
