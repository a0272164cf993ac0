/* The host executor: libjpeg-turbo's rows, through the pipeline of each plan. */
#ifndef ODCT_HOST_EXECUTE_H
#define ODCT_HOST_EXECUTE_H

#include "jpeg/header.h"
#include "plan/output.h"
#include "util/pool.h"

typedef struct odct_host_job {
    /* A file's header, or one with only the frame of a picture of blocks. */
    const odct_header *header;
    const odct_picture *picture; /* The source if it is not a file. It is in host memory. */
    bool strict;
    /* If above 1, the pool's threads may share the image in this many slabs (see jpeg/slabs.h). */
    size_t slabs;
    odct_pool *pool;
    size_t consumed; /* Receives the file's size through EOI, unless all outputs stop early. */
} odct_host_job;

/* Makes of a file or a picture a list of outputs, at the `bytes` and `pitch` of their places or
 * into their files. Neighbours in the list that start from the same pixels share one decoding. */
odct_status odct_host_execute(odct_host_job *job, const odct_output *outputs, odct_error *error);

#endif
