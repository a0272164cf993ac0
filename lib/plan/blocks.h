/* Planning an output that is made of the source's blocks, with no IDCT. */
#ifndef ODCT_PLAN_BLOCKS_H
#define ODCT_PLAN_BLOCKS_H

#include "steps/draft.h"

typedef struct odct_block_plan {
    odct_frame frame;   /* The output's frame, which points to `quantizers` below. */
    odct_symmetry turn; /* The turn of each block, and of their grid. */
    /* For each component, the source's blocks that the output takes. */
    odct_rect taken[ODCT_MAX_COMPONENTS];
    uint16_t quantizers[ODCT_MAX_COMPONENTS][64];
} odct_block_plan;

/* The blocks of a frame on their way through the steps. */
typedef struct odct_block_draft {
    odct_draft *draft;
    odct_frame frame; /* As stored, with only the components that the output has. */
    bool trims;
} odct_block_draft;

/* Checks the options that are no steps, and starts both drafts. */
odct_status odct_blocks_start(const odct_frame *frame, const odct_options *options,
                              odct_block_draft *blocks, odct_error *error);

odct_status odct_blocks_append(odct_block_draft *blocks, const odct_step *step, odct_error *error);

/* Gives a plan from malloc() that lacks only its quantisers. */
odct_status odct_blocks_finish(odct_block_draft *blocks, odct_block_plan **result,
                               odct_error *error);

/* Takes the 64 factors of each of the source's components, row by row. */
void odct_block_plan_set_quantizers(odct_block_plan *plan, const uint16_t *factors);

/* Where the output's block (x, y) of a component is among those that are taken: `first + x * x_step
 * + y * y_step` blocks after their corner. */
typedef struct odct_block_steps {
    int64_t first, x_step, y_step;
} odct_block_steps;

/* The rows of the source are `stride` blocks apart. */
odct_block_steps odct_block_plan_steps(const odct_block_plan *plan, uint32_t component,
                                       uint32_t stride);

/* Describes all but where the blocks lie, and the orientation. */
odct_coefficients odct_block_plan_describe(const odct_block_plan *plan);

#endif
