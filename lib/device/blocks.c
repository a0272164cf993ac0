/* The decoder's kernels leave the blocks in the scratch memory. The kernel that reads them there
 * turns them, so a turn takes no pass of its own. */
#include "device/blocks.h"

#include "util/numbers.h"

void odct_reserve_turned_blocks(odct_booking *booking, const odct_block_plan *plan,
                                const odct_plane_source *sources, odct_stage producer,
                                odct_turned_blocks *components)
{
    for (uint32_t c = 0; c < plan->frame.components; c++) {
        const odct_rect taken = plan->taken[c];
        const odct_plane plane = {.component = c,
                                  .left = taken.left,
                                  .top = taken.top,
                                  .blocks_wide = taken.width,
                                  .blocks = taken.width * taken.height,
                                  .source = sources[c].at,
                                  .source_count = sources[c].count};
        const odct_offset blocks =
            odct_reserve_blocks(booking, &plane, producer)->plane.coefficients;
        const odct_block_steps steps = odct_block_plan_steps(plan, c, taken.width);
        components[c] = (odct_turned_blocks){
            .flags = booking->flags,
            .corner = blocks + (odct_offset)(steps.first * ODCT_BLOCK_SIZE),
            .x_step = (uint32_t)(steps.x_step * ODCT_BLOCK_SIZE),
            .y_step = (uint32_t)(steps.y_step * ODCT_BLOCK_SIZE),
            .blocks_wide = plan->frame.component[c].blocks_wide,
            .blocks_high = plan->frame.component[c].blocks_high,
            .transposes = plan->turn.transposes,
            .flips_x = plan->turn.flips_x,
            .flips_y = plan->turn.flips_y,
        };
    }
}

void odct_reserve_export(odct_booking *booking, const odct_block_plan *plan,
                         const odct_turned_blocks *components, odct_target target)
{
    for (uint32_t c = 0; c < plan->frame.components; c++) {
        const uint64_t blocks = (uint64_t)components[c].blocks_wide * components[c].blocks_high;
        odct_order *order = odct_reserve_order(booking, sizeof(odct_exporting));
        order->exporting = (odct_exporting){(int64_t)target.origin, target.external, components[c]};
        odct_reserve_tiles(booking, order, ODCT_STAGE_EXPORT, ODCT_DIV_UP(blocks, ODCT_BLOCK_TILE));
        target.origin += blocks * ODCT_BLOCK_SIZE;
    }
}

void odct_reserve_tokens(odct_booking *booking, const odct_block_plan *plan,
                         const odct_turned_blocks *components, odct_quantized to)
{
    for (uint32_t c = 0, first = 0; c < plan->frame.components; c++) {
        const odct_component *own = &plan->frame.component[c];
        const uint32_t blocks = to.mcus * own->h * own->v;
        odct_order *order = odct_reserve_order(booking, sizeof(odct_tokenizing));
        order->tokenizing = (odct_tokenizing){components[c], to, own->h, own->v, first};
        odct_reserve_tiles(booking, order, ODCT_STAGE_TOKENIZE,
                           ODCT_DIV_UP(blocks, ODCT_BLOCK_TILE));
        first += blocks;
    }
}
