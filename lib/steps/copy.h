/* Rasters in the arena, and the kernel that copies pixels between any two surfaces. */
#ifndef ODCT_STEPS_COPY_H
#define ODCT_STEPS_COPY_H

#include "steps/operation.h"

/* Reserves scratch memory for pixels of this form. */
odct_raster odct_reserve_raster(odct_booking *booking, odct_form form);

odct_surface odct_raster_surface(odct_raster raster, odct_form form);

/* Orders a copy of the pixels of form `in` to those of form `out`, corner to corner. The caller may
 * go on to give the order a shift, a fill and a table. */
odct_order *odct_reserve_copy(odct_booking *booking, odct_surface from, odct_form in,
                              odct_surface to, odct_form out);

/* Reserves room in the upload for the part of an operation's table that samples can reach. */
odct_offset odct_reserve_table(odct_booking *booking, const odct_operation *operation);

/* Fills that room. */
void odct_fill_table(const odct_operation *operation, uint8_t *room);

#endif
