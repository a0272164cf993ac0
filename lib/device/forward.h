/* Reserving the forward DCT, which makes the encoder's blocks of pixels. */
#ifndef ODCT_DEVICE_FORWARD_H
#define ODCT_DEVICE_FORWARD_H

#include "device/image.h"

/* The plan's pixels lie in `from`. The kernel's groups have at least `group` work-items. If the
 * plan searches for a quality, this also orders the kernel that chooses it. */
void odct_reserve_forward(odct_booking *booking, const odct_plan *plan, const odct_frame *frame,
                          odct_surface from, odct_quantized to, uint32_t group);

#endif
