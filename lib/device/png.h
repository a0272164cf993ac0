/* Making a PNG file of pixels on the device. */
#ifndef ODCT_DEVICE_PNG_H
#define ODCT_DEVICE_PNG_H

#include "device/image.h"

/* Adds the one order for the file, whose odct_receipt goes to `receipt`. */
void odct_reserve_png(odct_booking *booking, const odct_png *png, odct_surface from,
                      odct_offset receipt);

/* For a level that the kernels do not write: gives the output its file from the pixels that have
 * been fetched, which lie as its shape says. Returns false without memory. */
bool odct_compress_fetched(const odct_output *output, const uint8_t *pixels);

#endif
