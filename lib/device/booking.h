/* All the device's work on one image: reserving its places, and filling them. */
#ifndef ODCT_DEVICE_BOOKING_H
#define ODCT_DEVICE_BOOKING_H

#include "device/image.h"

/* An image takes no more orders than this. */
size_t odct_image_order_limit(const odct_image *image);

/* The bytes that go to the device as they are. Their `data` is NULL if they are in a buffer. */
odct_bytes odct_image_input(const odct_image *image);

/* Whether the kernels leave an output in ODCT_PART_OUTPUT. Such outputs follow each other there,
 * and each takes odct_output_room(). Of an encoded file, that is only its receipt. */
bool odct_is_left_in_arena(const odct_output *output);
uint64_t odct_output_room(const odct_output *output);

/* Starts loading what reserving and filling will read. */
void odct_image_prefetch(const odct_image *image);

/* Reserves all but the input, which is to lie at `input`. It cannot fail. */
void odct_image_reserve(odct_booking *booking, const odct_image *image, odct_gait gait,
                        odct_offset input);

/* Fills the flags and the orders, and does the host's part of decoding. After a failure, the flags
 * keep the kernels from making anything of it. */
odct_outcome odct_image_fill(const odct_booking *booking, odct_filling *filling);

/* What the kernels made of the image. It sets `consumed` too. */
odct_outcome odct_image_conclude(const odct_image *image, odct_flags flags);

#endif
