/* Sharing the working set among the lanes. It only keeps the accounts, under its user's lock. */
#ifndef ODCT_DEVICE_BUDGET_H
#define ODCT_DEVICE_BUDGET_H

#include "device/lane.h"

enum { ODCT_LANES = 6 };

/* This many lanes can have their whole share at once. */
enum { ODCT_SHARES = 4 };

typedef struct odct_budget {
    odct_footprint total;   /* The limit for all lanes and what is set aside. */
    odct_footprint share;   /* The limit for one lane, unless a single image needs more. */
    odct_footprint largest; /* The most that one lane can ever hold. */
    uint64_t aside;         /* The pinned bytes that are set aside for other uses. */
    odct_footprint held[ODCT_LANES];
} odct_budget;

/* A zero in `asked` means the default. */
odct_budget odct_budget_for(const odct_device_info *device, odct_footprint asked);

odct_footprint odct_footprint_sum(odct_footprint a, odct_footprint b);
bool odct_footprint_fits(odct_footprint footprint, odct_footprint room);

/* All that is held or set aside. */
odct_footprint odct_budget_used(const odct_budget *budget);

/* The sizes that a lane's buffers should have for a chunk. `spare` is worth having on top. */
odct_footprint odct_budget_sizes(const odct_budget *budget, unsigned lane, odct_footprint needed,
                                 uint64_t spare);

/* Lets a lane hold `sizes`, at the cost of those that have no bit in `busy` if need be. Gives a bit
 * for each that must free its memory first. Fails, and changes nothing, while the busy ones hold
 * too much. */
bool odct_budget_claim(odct_budget *budget, unsigned lane, odct_footprint sizes, unsigned busy,
                       unsigned *evicted);

#endif
