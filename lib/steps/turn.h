/* Combining turns and flips. */
#ifndef ODCT_STEPS_TURN_H
#define ODCT_STEPS_TURN_H

#include "steps/operation.h"

static inline bool odct_is_identity(odct_symmetry turn)
{
    return !turn.transposes && !turn.flips_x && !turn.flips_y;
}

/* The one turn that does both. */
odct_symmetry odct_combine_turns(odct_symmetry first, odct_symmetry second);

/* The form of these pixels after a turn, or before it. */
odct_form odct_turned_form(odct_form form, odct_symmetry turn);

/* The surface through which a turn's input can be written to where its output is to lie. */
odct_surface odct_turned_surface(const odct_operation *turn, odct_surface surface);

/* Orders the kernel that transposes a raster of 8-bit samples. */
void odct_reserve_transposition(odct_booking *booking, odct_raster from, odct_surface to);

#endif
