/* Calls that end the process with a message if they fail. */
#include "support.h"

#include <stdlib.h>

#include "cl/check.h"
#include "tools/text.h"

void need_ok(odct_status status, const odct_error *error)
{
    if (status < 0) {
        cli_complain_lines(error->message);
        exit(CLI_EXIT_FAILURE);
    }
}

void need_flush(void)
{
    if (!cli_flush())
        exit(CLI_EXIT_FAILURE);
}

void need_cl(cl_int code, const char *call)
{
    if (code != CL_SUCCESS)
        cli_fail("%s failed with %s", call, odct_cl_error_name(code));
}

odct_decoder *need_decoder(const odct_decoder_params *params)
{
    odct_decoder *decoder = NULL;
    odct_error error;
    need_ok(odct_decoder_create(params, &decoder, &error), &error);
    return decoder;
}

cl_command_queue need_queue(odct_decoder *decoder)
{
    cl_command_queue queue = NULL;
    odct_error error;
    need_ok(odct_decoder_queue(decoder, &queue, &error), &error);
    return queue;
}

odct_device_info need_device(odct_decoder *decoder)
{
    need_queue(decoder);
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    if (odct_decoder_device(decoder, &device) != ODCT_OK)
        cli_fail("the OpenCL device has stopped working");
    return device;
}

cl_mem need_buffer(cl_command_queue queue, cl_mem_flags flags, size_t size)
{
    cl_context context;
    need_cl(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL),
            "clGetCommandQueueInfo");
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, flags, size, NULL, &code);
    need_cl(code, "clCreateBuffer");
    return buffer;
}

image_file need_jpeg(const image_spec *spec)
{
    const image_file file = generate_jpeg(spec);
    if (!file.data)
        cli_fail("libjpeg-turbo cannot encode a test image (%s)", describe_spec(spec).text);
    return file;
}
