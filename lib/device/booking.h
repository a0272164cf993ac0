/* All the device's work on one image: reserving its places, and filling them. */
#ifndef ODCT_DEVICE_BOOKING_H
#define ODCT_DEVICE_BOOKING_H

#include "device/image.h"
#include "steps/weights.h"

/* An image takes no more orders than this. */
size_t odct_image_order_limit(const odct_image *image);

/* An image takes no more step lists than this. */
size_t odct_image_step_list_limit(const odct_image *image);

/* The application's buffer that its kernels use, or NULL. It has at most one. */
struct _cl_mem *odct_image_external(const odct_image *image); /* NOLINT: OpenCL's name. */

/* Gives the weights of its resizes and profiles a place. Returns false without memory. */
bool odct_image_add_weights(const odct_image *image, odct_weights *weights);

/* The bytes that go to the device as they are. Their `data` is NULL if they are in a buffer. */
odct_bytes odct_image_input(const odct_image *image);

/* The scan of a file that has just one for the kernels to decode, or else NULL. */
const odct_scan *odct_image_only_scan(const odct_image *image);

/* What an output that is not bound for a buffer takes of ODCT_PART_OUTPUT, where it follows the one
 * before. Of a file that the kernels encode, that is only its receipt. */
uint64_t odct_output_room(const odct_output *output);

/* Starts loading what reserving and filling will read. */
void odct_image_prefetch(const odct_image *image);

/* Reserves all but the input, which is to lie at `input`. It cannot fail. */
void odct_image_reserve(odct_booking *booking, const odct_image *image,
                        odct_launch_sizes launch_sizes, odct_offset input);

/* Fills the flags and the orders, and does the host's part of decoding. After a failure, the flags
 * keep the kernels from making anything of it. */
odct_outcome odct_image_fill(const odct_booking *booking, odct_filling *filling);

/* What the kernels made of the image. It sets `consumed` too. */
odct_outcome odct_image_conclude(const odct_image *image, odct_flags flags);

#endif
