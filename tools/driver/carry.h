/* Finds an output's metadata, where the library cannot do so by itself: for a PNG file that is
 * written, or one that has been read. */
#ifndef CLI_DRIVER_CARRY_H
#define CLI_DRIVER_CARRY_H

#include "job.h"

/* Fills the product's `carried` from a JPEG file's header, and sets `options->srgb` if that leaves
 * the colour profile behind. Returns as odct_read_metadata() does, and gives the job its warning.
 */
odct_status carry_metadata(product *made, const void *data, size_t size, odct_options *options,
                           odct_error *error);

#endif
