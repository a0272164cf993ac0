/* Copying the caller's requests into a batch. A bad request fails only its own result. */
#ifndef ODCT_API_ACCEPT_H
#define ODCT_API_ACCEPT_H

#include "sched/batch.h"

/* Makes the entries and jobs that the batch still lacks for the first `count` requests. The batch
 * has room for them. */
void odct_accept_requests(odct_batch *batch, const odct_request *requests, size_t count);

/* Reads again what the entries of a held batch are to make, and where, from one request for
 * each. */
void odct_accept_outputs(odct_batch *batch, const odct_request *requests);

#endif
