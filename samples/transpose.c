/* What the size of a work-group is worth: transposes a matrix of bytes in several ways, checks each
 * result, and prints a table of their speeds.
 *
 *     transpose [WIDTH [HEIGHT]]
 *
 * The naive kernel reads along rows and writes down columns, so the shape of a group decides how
 * scattered each side is. kernels/transpose.cl goes through a tile in local memory instead, and
 * both sides touch consecutive addresses. No transpose can beat a plain copy by much. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sample.h"
#include "steps/copy.h"
#include "steps/surface.h"
#include "steps/turn.h"

static const char source[] =
    "kernel void transpose(global const uchar *in, global uchar *out, uint width, uint height)\n"
    "{\n"
    "    const size_t x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x < width && y < height)\n"
    "        out[x * height + y] = in[y * width + x];\n"
    "}\n";

typedef struct contest {
    sample device;
    cl_uint width, height;
    size_t size;
    uint8_t *input, *expected;
    double cpu_seconds;
    cl_mem in, out;
    cl_kernel naive;
    sample_stages stages;
    odct_stage_call tiled;
} contest;

static void print_row(const contest *job, const char *name, double seconds)
{
    printf("%-32s %10.4f %9.1f %9.1f\n", name, seconds * 1e3, (double)job->size / seconds * 1e-9,
           job->cpu_seconds / seconds);
}

/* Checks the output and prints its row. Then clears it, so that the next cannot pass on it. */
static void report(const contest *job, const char *name, double seconds, const uint8_t *expected)
{
    uint8_t *output = sample_allocate(job->size, 1);
    sample_read(&job->device, job->out, 0, output, job->size);
    for (size_t i = 0; i < job->size; i++)
        if (output[i] != expected[i])
            sample_fail("%s: byte %zu is %d instead of %d", name, i, output[i], expected[i]);
    free(output);
    print_row(job, name, seconds);

    const cl_uchar zero = 0;
    CHECK(clEnqueueFillBuffer, job->device.queue, job->out, &zero, 1, 0, job->size, 0, NULL, NULL);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double run_on_cpu(const void *argument)
{
    const contest *job = argument;
    const size_t width = job->width, height = job->height;
    const uint8_t *in = job->input;
    uint8_t *out = job->expected;
    const double start = now();
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            out[x * height + y] = in[y * width + x];
    return now() - start;
}

/* With no local size, the driver picks one that divides the global size. */
static double run_drivers_choice(const void *argument)
{
    const contest *job = argument;
    const size_t items[2] = {job->width, job->height};
    cl_event event;
    CHECK(clEnqueueNDRangeKernel, job->device.queue, job->naive, 2, NULL, items, NULL, 0, NULL,
          &event);
    return sample_wait(event);
}

static double run_tiled(const void *argument)
{
    const contest *job = argument;
    return sample_run_stage(&job->device, &job->stages, &job->tiled);
}

static double run_copy(const void *argument)
{
    const contest *job = argument;
    cl_event event;
    CHECK(clEnqueueCopyBuffer, job->device.queue, job->in, job->out, 0, 0, job->size, 0, NULL,
          &event);
    return sample_wait(event);
}

static void measure_naive(contest *job)
{
    static const size_t groups[][2] = {{4, 4}, {8, 8}, {16, 16}, {32, 32}, {32, 8}, {8, 32}};
    job->naive = sample_kernel(&job->device, source, "", "transpose");
    CHECK(clSetKernelArg, job->naive, 0, sizeof job->in, &job->in);
    CHECK(clSetKernelArg, job->naive, 1, sizeof job->out, &job->out);
    CHECK(clSetKernelArg, job->naive, 2, sizeof job->width, &job->width);
    CHECK(clSetKernelArg, job->naive, 3, sizeof job->height, &job->height);
    report(job, "naive, driver's choice", sample_median(run_drivers_choice, job), job->expected);

    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        const size_t items[2] = {job->width, job->height}, *wanted = groups[i];
        const odct_launch launch = sample_plan(&job->device, job->naive, 2, items, wanted);
        char name[96];
        if (launch.local[0] == wanted[0] && launch.local[1] == wanted[1])
            snprintf(name, sizeof name, "naive, %zux%zu", wanted[0], wanted[1]);
        else
            snprintf(name, sizeof name, "naive, %zux%zu lowered to %zux%zu", wanted[0], wanted[1],
                     launch.local[0], launch.local[1]);
        report(job, name, sample_time(&job->device, job->naive, &launch), job->expected);
    }
    CHECK(clReleaseKernel, job->naive);
}

/* The library's kernel reads from its arena, and here writes to our own buffer. */
static odct_raster reserve_tiled(odct_booking *booking, const contest *job)
{
    const odct_raster from =
        odct_reserve_raster(booking, (odct_form){job->width, job->height, 1, 1});
    odct_surface to = odct_interleaved_surface(0, job->height, 1, 1);
    to.external = 1;
    odct_reserve_transposition(booking, from, to);
    return from;
}

static double measure_tiled(contest *job)
{
    /* Reserving from zero measures the arena, and reserving again gives the true places. */
    odct_order order;
    odct_step_list tiles;
    odct_booking booking = {.orders = &order, .step_lists = &tiles};
    reserve_tiled(&booking, job);
    const sample_arena arena = sample_arena_for(&booking.layout);
    booking = (odct_booking){.layout = arena.start, .orders = &order, .step_lists = &tiles};
    const odct_raster from = reserve_tiled(&booking, job);
    odct_order_stage(&order, arena.bytes);
    for (size_t y = 0; y < job->height; y++)
        memcpy(arena.bytes + from.origin + y * from.pitch, job->input + y * job->width, job->width);

    job->stages = sample_stages_open(&job->device);
    job->tiled = (odct_stage_call){.stage = ODCT_STAGE_TRANSPOSE,
                                   .arena = sample_buffer(&job->device, arena.bytes, arena.size),
                                   .external = job->out,
                                   .tiles = tiles.at,
                                   .tiles_end = tiles.at + tiles.size};
    const double seconds = sample_median(run_tiled, job);
    report(job, "the library's tiled kernel", seconds, job->expected);

    CHECK(clReleaseMemObject, job->tiled.arena);
    sample_stages_close(&job->stages);
    free(arena.bytes);
    return seconds;
}

int main(int argc, char **argv)
{
    contest job = {0};
    job.width = (cl_uint)sample_argument(argc, argv, 1, 4096, 1 << 28);
    job.height = (cl_uint)sample_argument(argc, argv, 2, job.width, 1 << 28);
    job.size = (size_t)job.width * job.height;
    job.input = sample_allocate(job.width, job.height);
    job.expected = sample_allocate(job.width, job.height);
    uint32_t seed = 1;
    for (size_t i = 0; i < job.size; i++) {
        seed = seed * 1664525 + 1013904223;
        job.input[i] = (uint8_t)((seed >> 24) % 255 + 1); /* Never 0, as in a cleared output. */
    }
    job.device = sample_open();
    job.in = sample_buffer(&job.device, job.input, job.size);
    job.out = sample_buffer(&job.device, NULL, job.size);

    printf("%ux%u bytes\n%-32s %10s %9s %9s\n", job.width, job.height, "", "ms", "GB/s", "x CPU");
    job.cpu_seconds = sample_median(run_on_cpu, &job);
    print_row(&job, "CPU, a plain loop on one thread", job.cpu_seconds);
    measure_naive(&job);
    const double tiled = measure_tiled(&job);
    const double copy = sample_median(run_copy, &job);
    report(&job, "a copy on the device", copy, job.input);
    printf("All results are right. The tiled kernel has %.0f%% of a copy's speed.\n",
           100 * copy / tiled);

    CHECK(clReleaseMemObject, job.in);
    CHECK(clReleaseMemObject, job.out);
    sample_close(&job.device);
    free(job.input);
    free(job.expected);
    return EXIT_SUCCESS;
}
