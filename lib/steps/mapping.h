/* A mapping: pointwise operations, then a lookup to wider samples, then an erasure, of which any
 * may be missing. The device runs it as one short program, with the pixel in its registers. */
#ifndef ODCT_STEPS_MAPPING_H
#define ODCT_STEPS_MAPPING_H

#include "steps/operation.h"

/* These serve as `can_add` and `reserve` for a group that starts with any of them. */
bool odct_mapping_can_add(const odct_launch_group *group, const odct_operation *next);
void odct_reserve_mapping(odct_booking *booking, const odct_launch_group *group);

#endif
