/* The host's ODCT_START_PLANES. */
#ifndef ODCT_HOST_PLANES_H
#define ODCT_HOST_PLANES_H

#include "jpeg/decode.h"
#include "plan/output.h"

/* Makes the outputs from `first` up to `end`, whose planes are alike, in one decoding. */
odct_status odct_decode_planes(const odct_header *header, const odct_output *first,
                               const odct_output *end, odct_pixel_request *request,
                               odct_error *error);

#endif
