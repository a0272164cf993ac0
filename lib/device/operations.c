/* Cutting a plan's operations into groups that take one launch each. A group writes either a raster
 * for the next one or, if it is the last, the target. */
#include "device/operations.h"

#include "device/color.h"
#include "steps/copy.h"
#include "steps/turn.h"

static odct_surface target_surface(const odct_plan *plan, uint32_t plane, odct_target target)
{
    odct_surface surface = odct_shape_surface(&plan->shape, plane, target.origin, target.pitch);
    surface.external = target.external;
    return surface;
}

/* A walk along the operations of a plan. */
typedef struct cursor {
    const odct_operation *next, *end;
    odct_surface target;
    odct_raster raster; /* What `next` is to read. */
} cursor;

/* Returns where the kernel before `next` is to write pixels of this form. Flips that follow it cost
 * nothing, since it writes with negative strides, so the cursor moves past them. */
static odct_surface choose_surface(odct_booking *booking, cursor *at, odct_form form)
{
    const odct_operation *first_flip = at->next;
    while (at->next < at->end && at->next->type == &odct_turn_type && !at->next->turn.transposes)
        at->next++;
    odct_surface surface = at->target;
    if (at->next < at->end) {
        at->raster = odct_reserve_raster(booking, form);
        surface = odct_raster_surface(at->raster, form);
    }
    for (const odct_operation *flip = first_flip; flip < at->next; flip++)
        surface = odct_turned_surface(flip, surface);
    return surface;
}

void odct_reserve_operations(odct_booking *booking, const odct_plan *plan, const odct_input *from,
                             odct_target target)
{
    if (plan->start == ODCT_START_PLANES) {
        for (uint32_t i = 0; i < plan->shape.planes; i++)
            odct_reserve_video_plane(booking, plan, i, from->samples,
                                     target_surface(plan, i, target));
        return;
    }
    const odct_operation *operations = odct_plan_operations(plan);
    cursor at = {
        operations, operations + plan->operation_count, target_surface(plan, 0, target), {0}};
    booking->next_launch = 0;
    const odct_surface first = choose_surface(booking, &at, plan->form);
    if (plan->start == ODCT_START_PIXELS)
        odct_reserve_copy(booking, from->pixels, plan->form, first, plan->form);
    else
        odct_reserve_color(booking, plan, from->samples, first);

    while (at.next < at.end) {
        const odct_operation_type *type = at.next->type;
        odct_launch_group group = {.first = at.next, .last = at.next, .from = at.raster};
        while (++at.next < at.end && type->can_add && type->can_add(&group, at.next))
            group.last = at.next;
        group.to = choose_surface(booking, &at, group.last->out);
        type->reserve(booking, &group);
    }
}
