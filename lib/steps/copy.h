/* What operations share on the device: rasters, passes over them, tables, and the kernel that
 * copies pixels between any two surfaces. */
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

/* Adds an order for a descriptor of this size that starts with an odct_raster_pass, and fills that.
 * The order's subject is the group's first operation. */
odct_order *odct_reserve_pass(odct_booking *booking, const odct_launch_group *group, size_t size);

/* Reserves a tile for each run of this many pixels of such an order's output. */
void odct_reserve_runs(odct_booking *booking, odct_order *order, odct_stage stage, uint32_t run);

/* Four samples as the kernels hold them in a word. */
static inline uint32_t odct_pack_pixel(const uint8_t samples[4])
{
    return samples[0] | (uint32_t)samples[1] << 8 | (uint32_t)samples[2] << 16 |
           (uint32_t)samples[3] << 24;
}

/* Reserves room in the upload for the part of an operation's table that samples can reach. */
odct_offset odct_reserve_table(odct_booking *booking, const odct_operation *operation);

/* Fills that room. */
void odct_fill_table(const odct_operation *operation, uint8_t *room);

#endif
