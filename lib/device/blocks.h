/* Reserving the kernels of an output that is made of the source's blocks, with no IDCT. */
#ifndef ODCT_DEVICE_BLOCKS_H
#define ODCT_DEVICE_BLOCKS_H

#include "device/idct.h"
#include "device/operations.h"

/* Orders the stage `producer` for the blocks that the plan takes, and gives each component's. */
void odct_reserve_turned_blocks(odct_booking *booking, const odct_block_plan *plan,
                                const odct_plane_source *sources, odct_stage producer,
                                odct_turned_blocks *components);

/* These order the kernel that gives them out, or the one that hands them to the encoder. */
void odct_reserve_export(odct_booking *booking, const odct_block_plan *plan,
                         const odct_turned_blocks *components, odct_target target);
void odct_reserve_tokens(odct_booking *booking, const odct_block_plan *plan,
                         const odct_turned_blocks *components, odct_quantized to);

#endif
