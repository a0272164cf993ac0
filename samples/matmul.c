/* Local memory and timing: an integer matrix product by a naive and by a tiled kernel, both checked
 * against the CPU and timed by profiling events. The kernels are in matmul.cl.
 *
 *     matmul [SIZE] */
#include <stdio.h>
#include <stdlib.h>

#include "sample.h"

/* The build turns matmul.cl into a string. */
static const char source[] =
#include "samples/matmul.inc"
    ;

enum { MAX_TILE = 64, ROWS = 8 };

typedef struct product {
    cl_uint size;
    cl_uint pitch; /* The size rounded up to whole tiles. Matrices have this many rows, too. */
    size_t bytes;  /* Of one matrix. */
    cl_mem a, b;
    cl_uint *expected;
} product;

/* Fills a matrix with numbers that use all 32 bits. Unsigned sums wrap alike on every device. */
static cl_uint *make_matrix(const product *job, cl_uint seed)
{
    cl_uint *matrix = sample_allocate(job->bytes, 1);
    for (size_t y = 0; y < job->size; y++) {
        for (size_t x = 0; x < job->size; x++) {
            seed = seed * 1664525 + 1013904223;
            matrix[y * job->pitch + x] = seed ^ seed >> 16;
        }
    }
    return matrix;
}

static product make_product(const sample *device, cl_uint size)
{
    product job = {.size = size, .pitch = (size + MAX_TILE - 1) / MAX_TILE * MAX_TILE};
    job.bytes = (size_t)job.pitch * job.pitch * sizeof(cl_uint);
    cl_uint *a = make_matrix(&job, 1), *b = make_matrix(&job, 2);
    job.a = sample_buffer(device, a, job.bytes);
    job.b = sample_buffer(device, b, job.bytes);

    job.expected = sample_allocate(job.bytes, 1);
    for (size_t y = 0; y < size; y++)
        for (size_t k = 0; k < size; k++)
            for (size_t x = 0; x < size; x++)
                job.expected[y * job.pitch + x] += a[y * job.pitch + k] * b[k * job.pitch + x];
    free(a);
    free(b);
    return job;
}

static cl_kernel build(const sample *device, const char *name, size_t tile)
{
    char options[64];
    snprintf(options, sizeof options, "-DTILE=%zu -DROWS=%d", tile, ROWS);
    return sample_kernel(device, source, options, name);
}

/* Times a kernel, checks its result and releases it. */
static double measure(const sample *device, const product *job, cl_kernel kernel,
                      const odct_launch *launch)
{
    cl_mem c = sample_buffer(device, NULL, job->bytes);
    CHECK(clSetKernelArg, kernel, 0, sizeof job->a, &job->a);
    CHECK(clSetKernelArg, kernel, 1, sizeof job->b, &job->b);
    CHECK(clSetKernelArg, kernel, 2, sizeof c, &c);
    CHECK(clSetKernelArg, kernel, 3, sizeof job->size, &job->size);
    CHECK(clSetKernelArg, kernel, 4, sizeof job->pitch, &job->pitch);
    const double seconds = sample_time(device, kernel, launch);

    cl_uint *result = sample_allocate(job->bytes, 1);
    sample_read(device, c, 0, result, job->bytes);
    for (size_t i = 0; i < job->bytes / sizeof *result; i++)
        if (result[i] != job->expected[i])
            sample_fail("row %zu, column %zu is %u instead of %u", i / job->pitch, i % job->pitch,
                        result[i], job->expected[i]);
    free(result);
    CHECK(clReleaseMemObject, c);
    CHECK(clReleaseKernel, kernel);
    return seconds;
}

static double measure_naive(const sample *device, const product *job)
{
    const size_t items[2] = {job->size, job->size}, wanted[2] = {16, 16};
    cl_kernel kernel = build(device, "naive", ROWS);
    const odct_launch launch = sample_plan(device, kernel, 2, items, wanted);
    return measure(device, job, kernel, &launch);
}

/* The tile fixes the size of the group, so take the largest tile that the device can run. */
static double measure_tiled(const sample *device, const product *job)
{
    for (size_t tile = MAX_TILE; tile >= ROWS; tile /= 2) {
        if (2 * tile * tile * sizeof(cl_uint) > device->cl.info.local_memory)
            continue;
        const size_t items[2] = {job->pitch / 4, job->pitch / ROWS};
        const size_t group[2] = {tile / 4, tile / ROWS};
        cl_kernel kernel = build(device, "tiled", tile);
        const odct_launch launch = sample_plan(device, kernel, 2, items, group);
        if (launch.local[0] == group[0] && launch.local[1] == group[1])
            return measure(device, job, kernel, &launch);
        CHECK(clReleaseKernel, kernel);
    }
    sample_fail("the device cannot run even the smallest tile");
}

int main(int argc, char **argv)
{
    const cl_uint size = (cl_uint)sample_argument(argc, argv, 1, 1024, 16384);
    sample device = sample_open();
    product job = make_product(&device, size);

    const double naive = measure_naive(&device, &job);
    const double tiled = measure_tiled(&device, &job);
    printf("%ux%u product, both results equal to the CPU's\n", size, size);
    printf("naive %10.3f ms\n", naive * 1e3);
    printf("tiled %10.3f ms, %.1f x the naive kernel's speed\n", tiled * 1e3, naive / tiled);

    CHECK(clReleaseMemObject, job.a);
    CHECK(clReleaseMemObject, job.b);
    free(job.expected);
    sample_close(&device);
    return EXIT_SUCCESS;
}
