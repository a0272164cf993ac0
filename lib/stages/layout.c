/* Placing descriptors, data and tiles in an arena. Offsets wrap only while measuring an image that
 * then proves too large. */
#include "stages/layout.h"

#include "util/numbers.h"

#include <string.h>

static odct_offset reserve(uint64_t *next, uint64_t size)
{
    const uint64_t start = *next;
    *next += ODCT_ROUND_UP(size, ODCT_ALIGNMENT);
    return (odct_offset)start;
}

odct_offset odct_reserve_upload(odct_layout *layout, uint64_t size)
{
    return reserve(&layout->upload, size);
}

odct_offset odct_reserve_work(odct_layout *layout, uint64_t size)
{
    return reserve(&layout->work, size);
}

odct_offset odct_put(odct_layout *layout, const void *data, size_t size)
{
    const odct_offset offset = odct_reserve_upload(layout, size);
    if (layout->staging)
        memcpy(layout->staging + offset, data, size);
    return offset;
}

void odct_add_tiles(odct_layout *layout, odct_stage stage, odct_offset descriptor, uint64_t count)
{
    if (layout->staging) {
        odct_tile *tiles = (odct_tile *)(layout->staging + layout->tiles[stage]);
        for (uint32_t number = 0; number < count; number++)
            tiles[number] = (odct_tile){descriptor, number};
    }
    layout->tiles[stage] += count * sizeof(odct_tile);
}

uint64_t odct_layout_upload_size(const odct_layout *measured)
{
    return odct_layout_start(measured, 0, NULL).work;
}

void odct_layout_add(odct_layout *layout, const odct_layout *measured)
{
    layout->upload += measured->upload;
    layout->work += measured->work;
    for (int stage = 0; stage < ODCT_STAGE_COUNT; stage++)
        layout->tiles[stage] += measured->tiles[stage];
    layout->trace_steps = ODCT_MAX(layout->trace_steps, measured->trace_steps);
    layout->tables = ODCT_MAX(layout->tables, measured->tables);
}

odct_layout odct_layout_start(const odct_layout *measured, uint64_t reserved, uint8_t *staging)
{
    odct_layout start = {.staging = staging};
    uint64_t next = ODCT_ROUND_UP(reserved, ODCT_ALIGNMENT);
    for (int stage = 0; stage < ODCT_STAGE_COUNT; stage++) {
        start.tiles[stage] = next;
        next += measured->tiles[stage];
    }
    start.upload = ODCT_ROUND_UP(next, ODCT_ALIGNMENT);
    start.work = start.upload + measured->upload;
    return start;
}
