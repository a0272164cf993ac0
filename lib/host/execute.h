/* The host executor: libjpeg-turbo's rows, through the pipeline of each plan. */
#ifndef ODCT_HOST_EXECUTE_H
#define ODCT_HOST_EXECUTE_H

#include "plan/output.h"

/* Decodes a file into a list of outputs, at the `bytes` and `pitch` of their places or into their
 * files. Neighbours in the list that start from the same pixels share one decoding. */
odct_status odct_host_execute(odct_bytes file, const odct_output *outputs, bool strict,
                              odct_error *error);

#endif
