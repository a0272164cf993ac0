/* Reserving and filling what the kernels need to find the blocks of an image's scans. */
#ifndef ODCT_DEVICE_SCANS_H
#define ODCT_DEVICE_SCANS_H

#include "device/idct.h"

/* Places up to two orders for each scan, whose bytes start at `input`, and gives each component's
 * source. */
void odct_reserve_scans(odct_booking *booking, const odct_image *image,
                        odct_launch_sizes launch_sizes, odct_offset input,
                        odct_plane_source sources[ODCT_MAX_COMPONENTS]);

#endif
