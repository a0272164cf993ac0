/* The rewrites. They know the types of operation only by the functions of odct_operation_type,
 * apart from the crops and turns that they move. */
#include "plan/rewrite.h"

#include "steps/crop.h"
#include "steps/turn.h"
#include "util/numbers.h"

#include <string.h>

static odct_rect whole_of(odct_form form)
{
    return (odct_rect){0, 0, form.width, form.height};
}

static odct_form sized_as(odct_form form, odct_rect region)
{
    return (odct_form){region.width, region.height, form.channels, form.sample_size};
}

/* The part of its input that an operation is given if it cannot make `wanted` alone. */
static odct_rect surroundings(const odct_operation *operation, odct_rect wanted)
{
    if (!operation->type->margin)
        return whole_of(operation->in);
    const uint32_t margin = operation->type->margin(operation);
    const uint32_t left = wanted.left - ODCT_MIN(wanted.left, margin);
    const uint32_t top = wanted.top - ODCT_MIN(wanted.top, margin);
    return (odct_rect){left, top,
                       ODCT_MIN(wanted.left + wanted.width + margin, operation->in.width) - left,
                       ODCT_MIN(wanted.top + wanted.height + margin, operation->in.height) - top};
}

/* Walks from the last operation to the first. It writes the new list backwards from the end of the
 * array, where it never overtakes what has yet to be read, and returns its start. */
static odct_operation *narrow_regions(odct_operation_list *list, odct_rect *region)
{
    odct_operation *start = list->operations + ODCT_COUNT(list->operations);
    odct_rect wanted = whole_of(list->operations[list->count - 1].out);
    for (uint32_t i = list->count; i-- > 0;) {
        odct_operation operation = list->operations[i];
        const odct_form made = sized_as(operation.out, wanted);
        if (operation.type->narrow && operation.type->narrow(&operation, &wanted)) {
            operation.out = made;
            operation.in = sized_as(operation.in, wanted);
        } else {
            const odct_rect given = surroundings(&operation, wanted);
            if (operation.type->margin)
                operation.in = operation.out = sized_as(operation.in, given);
            const odct_operation crop = {&odct_crop_type, operation.out, made,
                                         .crop = {.left = (int32_t)(wanted.left - given.left),
                                                  .top = (int32_t)(wanted.top - given.top)}};
            if (!odct_is_idle_crop(&crop))
                *--start = crop;
            wanted = given;
        }
        if (!odct_is_idle_crop(&operation))
            *--start = operation;
    }
    *region = wanted;
    return start;
}

/* The turn that is on its way to the end, and the pixels that it would now be given. */
typedef struct moving_turn {
    odct_symmetry turn;
    odct_form in;
} moving_turn;

/* Writes a part of the moving turn to the list, which is then no longer to be done. */
static void put_down(odct_operation_list *list, moving_turn *moving, odct_symmetry part,
                     odct_symmetry rest)
{
    const odct_form out = odct_turned_form(moving->in, part);
    if (!odct_is_identity(part))
        list->operations[list->count++] =
            (odct_operation){&odct_turn_type, moving->in, out, .turn = part};
    *moving = (moving_turn){rest, out};
}

/* Reads the operations from `next` up to `end`, and writes the list from its start. */
static void move_turns(odct_operation_list *list, const odct_operation *next,
                       const odct_operation *end)
{
    const odct_symmetry none = {0};
    moving_turn moving = {none, next < end ? next->in : (odct_form){0}};
    for (list->count = 0; next < end; next++) {
        odct_operation operation = *next;
        const odct_symmetry turn = moving.turn;
        if (operation.type == &odct_turn_type) {
            moving.turn = odct_combine_turns(turn, operation.turn);
            continue;
        }
        /* Wide samples are slow to transpose, but flipping them costs nothing. */
        if (!operation.type->move_before)
            put_down(list, &moving, turn, none);
        else if (operation.out.sample_size > operation.in.sample_size)
            put_down(list, &moving, (odct_symmetry){.transposes = turn.transposes},
                     (odct_symmetry){false, turn.flips_x, turn.flips_y});
        if (!odct_is_identity(moving.turn))
            operation.type->move_before(&operation, moving.turn);
        operation.in = moving.in;
        operation.out = moving.in = odct_turned_form(operation.out, moving.turn);
        list->operations[list->count++] = operation;
    }
    put_down(list, &moving, moving.turn, none);
}

void odct_rewrite_list(odct_operation_list *list, odct_rect *region, unsigned skipped)
{
    if (!list->count)
        return;
    odct_operation *end = list->operations + ODCT_COUNT(list->operations);
    odct_operation *start =
        skipped & ODCT_REWRITE_REGIONS
            ? memcpy(end - list->count, list->operations, list->count * sizeof *end)
            : narrow_regions(list, region);
    if (skipped & ODCT_REWRITE_TURNS) {
        list->count = (uint32_t)(end - start);
        memmove(list->operations, start, list->count * sizeof *start);
    } else {
        move_turns(list, start, end);
    }
}
