/* What others need of the crop. */
#ifndef ODCT_STEPS_CROP_H
#define ODCT_STEPS_CROP_H

#include "steps/operation.h"

/* Whether it is a crop that gives its input as it is. */
bool odct_is_idle_crop(const odct_operation *operation);

/* Makes a copy on the device cut and pad as this crop does. */
void odct_crop_copy(const odct_operation *crop, odct_copying *copy);

#endif
