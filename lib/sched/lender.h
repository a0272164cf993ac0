/* Lending host memory. A loan is a part of a larger block. Blocks are kept for a while after use,
 * because both pinning and fresh pages cost more than decoding does. */
#ifndef ODCT_SCHED_LENDER_H
#define ODCT_SCHED_LENDER_H

#include "device/engine.h"

/* A block that nobody has asked for in this many batches, or seconds, is freed. */
enum { ODCT_SPARE_BATCHES = 256, ODCT_SPARE_SECONDS = 10 };

typedef struct odct_block odct_block;

typedef struct odct_loan {
    uint8_t *bytes; /* Aligned and padded to 64. NULL if there was no memory. */
    odct_block *block;
} odct_loan;

/* A cutter holds the block that loans are being cut from. It starts zeroed. */
typedef struct odct_cutter {
    odct_block *block;
    size_t used;
    bool is_lazy; /* No one thread is about to write all of a lone loan. */
} odct_cutter;

typedef struct odct_lender {
    odct_pool *pool;
    bool in_working_set; /* Its pinned blocks count against the engine's budget. */

    pthread_mutex_t cutter_lock;      /* Guards the next three. */
    odct_cutter cutter;               /* The cutter that odct_lend() uses. */
    const odct_engine *cutter_engine; /* The engine that the cutter's block was requested with. */
    uint64_t cut;                     /* The bytes that have ever been cut. */

    pthread_mutex_t lock; /* Guards the rest. */
    odct_block *out;
    odct_block *spare; /* The most recently returned first. */
    uint64_t lent, most_lent, batches;
    bool is_watching, is_closed;
    odct_task decay;
} odct_lender;

/* A loan group: loans whose sizes are not known beforehand. They lie side by side, whatever else is
 * lent meanwhile, so that one command uploads many. */
typedef struct odct_loan_group {
    odct_lender *lender;
    odct_engine *engine; /* The memory is pinned if this is given and allows it. */
    size_t expected;     /* The most loans that will be asked for. */

    size_t count; /* The rest starts zeroed, and the lender's `cutter_lock` guards it. */
    uint64_t bytes;
    odct_loan rest; /* The memory that has been set aside for the next loans. */
    size_t left;    /* The size of `rest`. */
} odct_loan_group;

/* Without a pool, time does not age its blocks. */
void odct_lender_init(odct_lender *lender, odct_pool *pool, bool in_working_set);

/* Frees the spare blocks. Returns whether there were any. */
bool odct_lender_drop_spares(odct_lender *lender);

/* Frees all blocks, those on loan as they come back. No more loans may be asked for. */
void odct_lender_close(odct_lender *lender);

/* In both of these, the memory is pinned if `engine` is given and allows it. */
odct_loan odct_lend(odct_lender *lender, odct_engine *engine, uint64_t size);

/* For one of several loans, which with this one come to `remaining` bytes. */
odct_loan odct_lend_next(odct_lender *lender, odct_cutter *cutter, odct_engine *engine,
                         uint64_t size, uint64_t remaining);

/* Several threads may call it at once, until the group is ended. */
odct_loan odct_loan_group_lend(odct_loan_group *group, uint64_t size);
void odct_loan_group_end(odct_loan_group *group);

/* Lets `count` more users share a loan, each of whom releases its block. */
void odct_block_share(odct_block *block, size_t count);

/* Ends a loan or a cutter, by its block. Accepts NULL. */
void odct_block_release(odct_block *block);

/* Returns the block if it is pinned, and otherwise NULL. Accepts NULL. */
const odct_block *odct_block_if_pinned(const odct_block *block);

bool odct_lender_has_loans(odct_lender *lender);

/* The pinned block on loan that holds these bytes, or NULL. `hint` is tried first, and is NULL or
 * on loan. */
const odct_block *odct_lender_find(odct_lender *lender, odct_bytes bytes, const odct_block *hint);

/* Tells it that another batch has gone by. */
void odct_lender_age(odct_lender *lender);

#endif
