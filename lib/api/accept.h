/* Copying the caller's requests into a batch. A bad request fails only its own result. */
#ifndef ODCT_API_ACCEPT_H
#define ODCT_API_ACCEPT_H

#include "sched/accepted.h"

/* `accepted` is empty, and has room for `count` sources and outputs. */
void odct_accept_requests(odct_accepted *accepted, const odct_request *requests, size_t count);

/* Reads again what the outputs of a held batch are to be, and where, from one request for each. */
void odct_accept_outputs(odct_accepted *accepted, const odct_request *requests);

#endif
