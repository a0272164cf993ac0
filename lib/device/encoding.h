/* Reserving the kernels that make a file of blocks: each scan's coding, and packing. */
#ifndef ODCT_DEVICE_ENCODING_H
#define ODCT_DEVICE_ENCODING_H

#include "device/image.h"

/* The orders that an output's encoding takes. */
size_t odct_encoding_order_count(const odct_plan *plan);

/* Orders the file of a frame, and returns where a kernel before them has to put its blocks. The
 * file's odct_receipt goes to `receipt`. If the blocks come from another file, `coded_size` is that
 * of its scans, and otherwise 0. */
odct_quantized odct_reserve_encoding(odct_booking *booking, const odct_settings *settings,
                                     const odct_frame *frame, uint64_t coded_size,
                                     odct_offset receipt, odct_launch_sizes launch_sizes);

/* Fills a chunk's depot, whose files will lie from `files` on. */
void odct_depot_fill(odct_depot *depot, odct_offset files);

#endif
