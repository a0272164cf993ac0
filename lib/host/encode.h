/* The host executor for a picture, whose plans only encode. */
#ifndef ODCT_HOST_ENCODE_H
#define ODCT_HOST_ENCODE_H

#include "plan/output.h"
#include "plan/picture.h"

/* Gives each output its file. The picture is in host memory. */
odct_status odct_host_encode(const odct_picture *picture, const odct_output *outputs,
                             odct_error *error);

#endif
