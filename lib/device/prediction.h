/* Reserving the planes of a lossless file, and the kernels that make them. */
#ifndef ODCT_DEVICE_PREDICTION_H
#define ODCT_DEVICE_PREDICTION_H

#include "device/idct.h"

/* Orders the whole plane of a component, and returns its `origin` and `pitch`. */
odct_samples odct_reserve_prediction(odct_booking *booking, const odct_image *image,
                                     uint32_t component, odct_plane_source source);

#endif
