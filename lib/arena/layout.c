/* Reserving places in an arena. Offsets and counts wrap only while measuring an image that then
 * proves too large. */
#include "arena/layout.h"

#include "util/numbers.h"

#include <string.h>

odct_offset odct_reserve(odct_booking *booking, odct_part part, uint64_t size)
{
    const uint64_t start = booking->layout.part[part];
    booking->layout.part[part] += ODCT_ROUND_UP(size, ODCT_ALIGNMENT);
    return (odct_offset)start;
}

odct_order *odct_reserve_order_in(odct_booking *booking, odct_part part, size_t size)
{
    odct_order *order = memset(&booking->orders[booking->count++], 0, size);
    order->at = odct_reserve(booking, part, size);
    order->size = (uint32_t)size;
    order->tiling_count = 0;
    order->fill = NULL;
    return order;
}

odct_order *odct_reserve_order(odct_booking *booking, size_t size)
{
    return odct_reserve_order_in(booking, ODCT_PART_UPLOAD, size);
}

/* The list gets the first launch of its stage that comes after the list before it. */
static odct_offset add_step_list(odct_booking *booking, odct_stage stage, uint64_t size)
{
    odct_step_list *list = &booking->step_lists[booking->step_list_count++];
    if (booking->is_arranged)
        return list->at;
    while (odct_stage_of_launch(booking->next_launch) != stage)
        booking->next_launch++;
    *list = (odct_step_list){booking->next_launch++, (uint32_t)size,
                             booking->layout.tiles[ODCT_FIRST_STEP_STAGE]};
    return list->at;
}

void odct_reserve_tiles(odct_booking *booking, odct_order *order, odct_stage stage, uint64_t count)
{
    const uint64_t size = count * sizeof(odct_tile);
    odct_offset *next = &booking->layout.tiles[ODCT_MIN(stage, ODCT_FIRST_STEP_STAGE)];
    const odct_offset list =
        stage < ODCT_FIRST_STEP_STAGE ? *next : add_step_list(booking, stage, size);
    order->tilings[order->tiling_count++] = (struct odct_tiling){list, (uint32_t)count};
    *next = (odct_offset)ODCT_MIN(*next + size, UINT32_MAX);
}

void odct_order_stage(const odct_order *order, uint8_t *staging)
{
    memcpy(staging + order->at, order, order->size);
    for (uint32_t i = 0; i < order->tiling_count; i++) {
        odct_tile *tiles = (odct_tile *)(staging + order->tilings[i].list);
        for (uint32_t number = 0, count = order->tilings[i].count; number < count; number++)
            tiles[number] = (odct_tile){order->at, number};
    }
}

void odct_layout_add(odct_layout *restrict layout, const odct_layout *restrict measured)
{
    for (int part = 0; part < ODCT_PART_COUNT; part++)
        layout->part[part] += measured->part[part];
    for (int stage = 0; stage < ODCT_TILE_LISTS; stage++)
        layout->tiles[stage] += measured->tiles[stage];
    layout->weights += measured->weights;
    layout->trace_steps = ODCT_MAX(layout->trace_steps, measured->trace_steps);
    layout->tables = ODCT_MAX(layout->tables, measured->tables);
}

uint64_t odct_layout_filled(const odct_layout *measured)
{
    uint64_t size = 0;
    for (int stage = 0; stage < ODCT_TILE_LISTS; stage++)
        size += measured->tiles[stage];
    size = ODCT_ROUND_UP(size, ODCT_ALIGNMENT);
    for (int part = 0; part < ODCT_PART_INPUT; part++)
        size += measured->part[part];
    return size;
}

odct_layout odct_layout_start(const odct_layout *measured, uint64_t origin)
{
    odct_layout start = {0};
    uint64_t next = ODCT_ROUND_UP(origin, sizeof(odct_tile));
    for (int stage = 0; stage < ODCT_TILE_LISTS; stage++) {
        start.tiles[stage] = (odct_offset)next;
        next += measured->tiles[stage];
    }
    next = ODCT_ROUND_UP(next, ODCT_ALIGNMENT);
    for (int part = 0; part < ODCT_PART_COUNT; part++) {
        start.part[part] = next;
        next += measured->part[part];
    }
    return start;
}
