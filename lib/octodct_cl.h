/* The calls of octodct that name OpenCL types. The conventions of <octodct.h> apply. */
#ifndef OCTODCT_CL_H
#define OCTODCT_CL_H

#include "octodct.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300 /* The headers' own default. The library needs only 1.2. */
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Creates a decoder on the context and device of the application's `queue`, which it retains.
 * `params->device` is ignored. */
ODCT_API odct_status odct_decoder_create_cl(const odct_decoder_params *params,
                                            cl_command_queue queue, odct_decoder **decoder,
                                            odct_error *error);

/* Gives the application's queue for this decoder: the one passed to odct_decoder_create_cl(), or
 * else one that lives as long as the decoder, whose device this call starts. Requests' buffers
 * belong in its context (CL_QUEUE_CONTEXT).
 *
 * A batch touches no buffer before the commands that were in this queue at its submission have
 * finished. Once it has been waited for, commands in any queue may read its pixels.
 *
 * The library writes disjoint parts of one buffer from several queues of the same device at once.
 * OpenCL 1.2 leaves that to the driver; `octodct bench` verifies it on yours. */
ODCT_API odct_status odct_decoder_queue(odct_decoder *decoder, cl_command_queue *queue,
                                        odct_error *error);

/* odct_idct() from the start of one buffer to the start of another. It runs after the commands
 * already in the decoder's queue, and has finished when it returns. */
ODCT_API odct_status odct_idct_cl(odct_decoder *decoder, const odct_idct_params *params,
                                  cl_mem blocks, size_t count, cl_mem values, odct_error *error);

#ifdef __cplusplus
}
#endif

#endif
