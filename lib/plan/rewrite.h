/* Rewriting a list of operations into one that gives the same bytes with less work. */
#ifndef ODCT_PLAN_REWRITE_H
#define ODCT_PLAN_REWRITE_H

#include "steps/draft.h"

typedef enum odct_rewrite {
    /* Each operation makes only what the next one needs. So most crops end up in the region of the
     * source, and the IDCT skips the blocks outside it. */
    ODCT_REWRITE_REGIONS = 1,
    /* Turns move towards the end, where the image is usually smallest, and merge on the way. */
    ODCT_REWRITE_TURNS = 2
} odct_rewrite;

/* Applies all rewrites but the `skipped`. `region` starts as the whole source. */
void odct_rewrite_list(odct_operation_list *list, odct_rect *region, unsigned skipped);

#endif
