/* Decodes into a buffer of the application's own OpenCL context, and runs the application's kernel
 * on it: a histogram of brightness. The pixels never visit the host, except to check the result.
 *
 *     own-context FILE */
#define CL_TARGET_OPENCL_VERSION 120

#include <octodct_cl.h>

#include <string.h>

#include "read_file.h"

enum { BINS = 8 };

static const char *source = "kernel void count(global const uchar *gray, global uint *bins)\n"
                            "{\n"
                            "    atomic_inc(&bins[gray[get_global_id(0)] / 32]);\n"
                            "}\n";

static void check_cl(cl_int code, const char *call)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", call, code);
        exit(EXIT_FAILURE);
    }
}

static void check_odct(odct_status status, const char *message)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

/* Stands for the OpenCL objects that an application already has. */
typedef struct application {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
} application;

static cl_device_id find_device(void)
{
    enum { MAX_PLATFORMS = 16 };
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count;
    check_cl(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "clGetPlatformIDs");
    for (size_t t = 0; t < 2; t++) {
        cl_device_id device;
        for (cl_uint p = 0; p < count && p < MAX_PLATFORMS; p++)
            if (clGetDeviceIDs(platforms[p], types[t], 1, &device, NULL) == CL_SUCCESS)
                return device;
    }
    fprintf(stderr, "There is no OpenCL device.\n");
    exit(EXIT_FAILURE);
}

static application start_application(void)
{
    application app;
    cl_device_id device = find_device();
    cl_int code;
    app.context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check_cl(code, "clCreateContext");
    app.queue = clCreateCommandQueue(app.context, device, 0, &code);
    check_cl(code, "clCreateCommandQueue");
    cl_program program = clCreateProgramWithSource(app.context, 1, &source, NULL, &code);
    check_cl(code, "clCreateProgramWithSource");
    check_cl(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    app.kernel = clCreateKernel(program, "count", &code);
    check_cl(code, "clCreateKernel");
    check_cl(clReleaseProgram(program), "clReleaseProgram");
    return app;
}

static void count_on_device(const application *app, odct_decoder *decoder, odct_request request,
                            cl_uint bins[BINS])
{
    /* Ask for the size, make a buffer, and name it as the destination. */
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    check_odct(odct_probe(request.data, request.size, request.options, &info, &error),
               error.message);
    cl_int code;
    request.buffer = clCreateBuffer(app->context, CL_MEM_READ_WRITE, info.shape.size, NULL, &code);
    check_cl(code, "clCreateBuffer");
    odct_result result = ODCT_RESULT_INIT;
    check_odct(odct_decode(decoder, &request, &result), result.message);

    /* The pixels are in place, so the application's kernel may read them. */
    const size_t bins_size = BINS * sizeof *bins;
    cl_mem counts = clCreateBuffer(app->context, CL_MEM_COPY_HOST_PTR, bins_size, bins, &code);
    check_cl(code, "clCreateBuffer");
    check_cl(clSetKernelArg(app->kernel, 0, sizeof(cl_mem), &request.buffer), "clSetKernelArg");
    check_cl(clSetKernelArg(app->kernel, 1, sizeof(cl_mem), &counts), "clSetKernelArg");
    check_cl(clEnqueueNDRangeKernel(app->queue, app->kernel, 1, NULL, &info.shape.size, NULL, 0,
                                    NULL, NULL),
             "clEnqueueNDRangeKernel");
    check_cl(clEnqueueReadBuffer(app->queue, counts, CL_TRUE, 0, bins_size, bins, 0, NULL, NULL),
             "clEnqueueReadBuffer");
    check_cl(clReleaseMemObject(counts), "clReleaseMemObject");
    check_cl(clReleaseMemObject(request.buffer), "clReleaseMemObject");
}

static void count_on_host(odct_decoder *decoder, const odct_request *request, cl_uint bins[BINS])
{
    odct_result result = ODCT_RESULT_INIT;
    check_odct(odct_decode(decoder, request, &result), result.message);
    for (size_t i = 0; i < result.shape.size; i++)
        bins[result.pixels[i] / 32]++;
    free(result.pixels);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: own-context FILE\n");
        return EXIT_FAILURE;
    }
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_GRAY;
    odct_request request = ODCT_REQUEST_INIT;
    request.options = &options;
    void *data = read_file(argv[1], &request.size);
    if (!data)
        return EXIT_FAILURE;
    request.data = data;

    const application app = start_application();
    odct_decoder *decoder;
    odct_error error;
    check_odct(odct_decoder_create_cl(NULL, app.queue, &decoder, &error), error.message);

    cl_uint bins[BINS] = {0}, expected[BINS] = {0};
    count_on_device(&app, decoder, request, bins);
    count_on_host(decoder, &request, expected);
    for (int i = 0; i < BINS; i++)
        printf("%3d to %3d: %u pixels\n", 32 * i, 32 * i + 31, bins[i]);
    const int agree = memcmp(bins, expected, sizeof bins) == 0;
    puts(agree ? "The host counts the same." : "The host counts differently!");

    odct_decoder_destroy(decoder);
    check_cl(clReleaseKernel(app.kernel), "clReleaseKernel");
    check_cl(clReleaseCommandQueue(app.queue), "clReleaseCommandQueue");
    check_cl(clReleaseContext(app.context), "clReleaseContext");
    free(data);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
