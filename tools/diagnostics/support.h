/* Calls that the diagnostics cannot go on without: each ends the process if it fails. */
#ifndef ODCT_DIAGNOSTICS_SUPPORT_H
#define ODCT_DIAGNOSTICS_SUPPORT_H

#include "generate.h"
#include "octodct_cl.h"

/* `error` is read only if `status` is a failure. */
void need_ok(odct_status status, const odct_error *error);

/* Flushes standard output. Nobody would see the rest of a report that cannot be written. */
void need_flush(void);

void need_cl(cl_int code, const char *call);

odct_decoder *need_decoder(const odct_decoder_params *params);

/* Describes the decoder's device, which this starts. */
odct_device_info need_device(odct_decoder *decoder);

/* The decoder's queue, whose device this starts. */
cl_command_queue need_queue(odct_decoder *decoder);

/* A buffer in the queue's context. */
cl_mem need_buffer(cl_command_queue queue, cl_mem_flags flags, size_t size);

image_file need_jpeg(const image_spec *spec);

#endif
