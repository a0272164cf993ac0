/* The host memory that batches lend to the application. It is kept for later batches, because both
 * pinning and fresh pages cost more than decoding does. */
#ifndef ODCT_ENGINE_LENDER_H
#define ODCT_ENGINE_LENDER_H

#include "cl/context.h"

#include <pthread.h>

typedef struct odct_loan {
    odct_pinned memory;          /* Without a `buffer` it is ordinary memory. */
    const odct_context *context; /* That pinning was tried in, or NULL. */
    struct odct_loan *next;
} odct_loan;

typedef struct odct_lender {
    pthread_mutex_t lock;
    odct_loan *spare; /* The most recently returned first. */
    uint64_t lent, most_lent;
} odct_lender;

/* A block for an image of `size` bytes and as many as suit of the `remaining` bytes, which include
 * it. It is pinned if `context` is given and allows it. Returns NULL without memory. */
odct_loan *odct_lender_lend(odct_lender *lender, const odct_context *context, uint64_t size,
                            uint64_t remaining);

void odct_lender_take_back(odct_lender *lender, odct_loan *list);

/* Frees the spare blocks. */
void odct_lender_clear(odct_lender *lender);

#endif
