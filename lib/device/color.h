/* Reserving the kernels that make pixels, or an output of planes, of the IDCT's samples. In both
 * functions, `samples` has the `origin` and `pitch` of each plane. */
#ifndef ODCT_DEVICE_COLOR_H
#define ODCT_DEVICE_COLOR_H

#include "device/image.h"

/* For ODCT_START_COLOR. */
void odct_reserve_color(odct_booking *booking, const odct_plan *plan,
                        const odct_samples samples[ODCT_MAX_COMPONENTS], odct_surface to);

/* For ODCT_START_PLANES: one plane of the plan's shape. */
void odct_reserve_video_plane(odct_booking *booking, const odct_plan *plan, uint32_t index,
                              const odct_samples samples[ODCT_MAX_COMPONENTS], odct_surface to);

#endif
