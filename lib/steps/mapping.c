/* Grouping operations into mappings, and ordering their kernels. */
#include "steps/mapping.h"

#include "kernels/steps/table.h"
#include "steps/copy.h"
#include "util/numbers.h"

#include <string.h>

static bool needs_histogram(const odct_operation *operation)
{
    return operation->type == &odct_pointwise_type && ODCT_NEEDS_HISTOGRAM(operation->map.function);
}

bool odct_mapping_can_add(const odct_launch_group *group, const odct_operation *next)
{
    const odct_operation *last = group->last;
    if (next->type == &odct_erase_type)
        return last->type == &odct_pointwise_type ||
               (last->type == &odct_lookup_type && last->in.sample_size == 1);
    if (last->type != &odct_pointwise_type)
        return false;
    for (const odct_operation *each = group->first; needs_histogram(next) && each <= last; each++)
        if (needs_histogram(each))
            return false;
    return next->type == &odct_lookup_type ||
           (next->type == &odct_pointwise_type && next - group->first < ODCT_MAX_INSTRUCTIONS);
}

static size_t counts_size(const odct_mapping *job)
{
    const bool of_gray = ODCT_COUNTS_GRAY(job->program[job->counted].function);
    return sizeof(uint32_t) * 256 * (of_gray ? 1 : job->pass.channels);
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    const odct_mapping *job = &order->mapping;
    const odct_operation *operations = order->subject;
    for (uint32_t i = 0; i < job->count; i++)
        if (operations[i].map.table)
            odct_fill_table(&operations[i], filling->staging + job->program[i].table);
    if (job->wide_table)
        odct_fill_table(&operations[job->count], filling->staging + job->wide_table);
    if (job->counts)
        memset(filling->staging + job->counts, 0, counts_size(job));
}

static void add_instruction(odct_booking *booking, odct_order *order,
                            const odct_operation *operation)
{
    odct_mapping *job = &order->mapping;
    odct_instruction *instruction = &job->program[job->count++];
    *instruction =
        (odct_instruction){operation->map.function, operation->map.amount, operation->map.order, 0};
    if (operation->map.table)
        instruction->table = odct_reserve_table(booking, operation);
    if (!needs_histogram(operation))
        return;
    job->counted = job->count - 1;
    job->counts = odct_reserve(booking, ODCT_PART_UPLOAD, counts_size(job));
    instruction->table =
        odct_reserve(booking, ODCT_PART_SCRATCH, (uint64_t)256 * job->pass.channels);
    odct_reserve_runs(booking, order, ODCT_STAGE_HISTOGRAM, ODCT_HISTOGRAM_TILE);
    odct_reserve_tiles(booking, order, ODCT_STAGE_HISTOGRAM_TABLE, job->pass.channels);
}

void odct_reserve_mapping(odct_booking *booking, const odct_launch_group *group)
{
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_mapping));
    for (const odct_operation *each = group->first; each <= group->last; each++) {
        if (each->type == &odct_pointwise_type)
            add_instruction(booking, order, each);
        else if (each->type == &odct_lookup_type)
            order->mapping.wide_table = odct_reserve_table(booking, each);
        else
            order->mapping.erasure = each->erasure;
    }
    order->fill = fill;
    odct_reserve_runs(booking, order, ODCT_STAGE_POINTWISE, ODCT_POINTWISE_TILE);
}
