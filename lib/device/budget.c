/* Sharing the working set among the lanes. */
#include "device/budget.h"

#include "util/numbers.h"

/* Offsets in an arena have 32 bits. */
#define MAX_ARENA_SIZE (4 * ODCT_GIB - ODCT_MIB)

odct_budget odct_budget_for(const odct_device_info *device, odct_footprint asked)
{
    const uint64_t most = ODCT_MIN(device->max_buffer, MAX_ARENA_SIZE);
    const odct_footprint total = {
        asked.device ? asked.device : ODCT_MIN(2 * ODCT_GIB, device->memory / 4),
        asked.pinned ? asked.pinned : ODCT_MIN(512 * ODCT_MIB, device->memory / 8)};
    return (odct_budget){
        .total = total,
        .share = {ODCT_MIN(total.device / ODCT_SHARES, most),
                  ODCT_MIN(total.pinned / ODCT_SHARES, most)},
        .largest = {ODCT_MIN(total.device, most), ODCT_MIN(total.pinned, most)},
    };
}

odct_footprint odct_footprint_sum(odct_footprint a, odct_footprint b)
{
    return (odct_footprint){a.device + b.device, a.pinned + b.pinned};
}

bool odct_footprint_fits(odct_footprint footprint, odct_footprint room)
{
    return footprint.device <= room.device && footprint.pinned <= room.pinned;
}

/* What is set aside, and what the lanes with a bit in `lanes` hold. */
static odct_footprint used_by(const odct_budget *budget, unsigned lanes)
{
    odct_footprint sum = {0, budget->aside};
    for (unsigned lane = 0; lane < ODCT_LANES; lane++)
        if (lanes >> lane & 1)
            sum = odct_footprint_sum(sum, budget->held[lane]);
    return sum;
}

odct_footprint odct_budget_used(const odct_budget *budget)
{
    return used_by(budget, ~0u);
}

/* Buffers grow by doubling and are kept, so that a steady load allocates nothing. One that outgrew
 * the lane's share is given up when a chunk no longer needs it. */
static uint64_t buffer_size(uint64_t held, uint64_t needed, uint64_t spare, uint64_t share)
{
    if (needed > share)
        return ODCT_MAX(held, needed);
    const uint64_t wanted = ODCT_MIN(odct_power_of_two(ODCT_MAX(needed + spare, ODCT_MIB)), share);
    return held <= share ? ODCT_MAX(held, wanted) : wanted;
}

odct_footprint odct_budget_sizes(const odct_budget *budget, unsigned lane, odct_footprint needed,
                                 uint64_t spare)
{
    const odct_footprint held = budget->held[lane];
    return (odct_footprint){buffer_size(held.device, needed.device, spare, budget->share.device),
                            buffer_size(held.pinned, needed.pinned, spare, budget->share.pinned)};
}

static bool has_room(const odct_budget *budget, odct_footprint sizes, unsigned beside)
{
    return odct_footprint_fits(odct_footprint_sum(used_by(budget, beside), sizes), budget->total);
}

bool odct_budget_claim(odct_budget *budget, unsigned lane, odct_footprint sizes, unsigned busy,
                       unsigned *evicted)
{
    if (!has_room(budget, sizes, busy))
        return false;
    *evicted = 0;
    for (unsigned other = ODCT_LANES; !has_room(budget, sizes, ~(1u << lane)) && other-- > 0;) {
        if (other != lane && !(busy >> other & 1)) {
            *evicted |= (unsigned)(budget->held[other].device || budget->held[other].pinned)
                        << other;
            budget->held[other] = (odct_footprint){0};
        }
    }
    budget->held[lane] = sizes;
    return true;
}
