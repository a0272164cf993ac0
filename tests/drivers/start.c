/* Starts a decoder, and prints its device's name and capacity, or "none". Its notice or its failure
 * goes to standard error.
 *
 *     start NAME          on the device that NAME means
 *     start --background  as "auto" does once there has been enough work
 *     start --adopt       on the application's queue on the first device of the first platform */
#include "sched/decoder.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static odct_status start_in_background(odct_decoder **decoder, odct_error *error)
{
    const odct_status status = odct_decoder_create(NULL, decoder, error);
    if (status != ODCT_OK)
        return status;
    atomic_size_t remaining = 1;
    odct_decoder_begin_batch(*decoder);
    odct_decoder_note_host_work(*decoder, &(odct_load){.seconds = 1e6, .longest = 1e3}, 1000, 0);
    odct_decoder_count_down(*decoder, &remaining);
    odct_decoder_unref(*decoder);
    while ((*decoder)->state == ODCT_DEVICE_UNTRIED)
        sched_yield();
    return ODCT_OK;
}

static odct_status adopt(odct_decoder **decoder, odct_error *error)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        abort();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    return odct_decoder_create_cl(NULL, clCreateCommandQueue(context, device, 0, NULL), decoder,
                                  error);
}

static odct_status start(const char *how, odct_decoder **decoder, odct_error *error)
{
    if (strcmp(how, "--background") == 0)
        return start_in_background(decoder, error);
    if (strcmp(how, "--adopt") == 0)
        return adopt(decoder, error);
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = how;
    params.route = ODCT_ROUTE_DEVICE;
    return odct_decoder_create(&params, decoder, error);
}

int main(int argc, char **argv)
{
    odct_decoder *decoder;
    odct_error error = {"give one argument"};
    if (argc != 2 || start(argv[1], &decoder, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    const odct_engine *engine = odct_decoder_engine(decoder);
    const odct_context *context = engine ? odct_engine_context(engine) : NULL;
    if (context)
        printf("%s\n%llu\n", context->info.name, (unsigned long long)context->capacity);
    else
        puts("none");
    const char *notice = odct_decoder_notice(decoder);
    if (notice)
        fprintf(stderr, "%s\n", notice);
    odct_decoder_destroy(decoder);
    return EXIT_SUCCESS;
}
