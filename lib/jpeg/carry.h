/* Carrying a file's metadata over to an image that has been made of it. */
#ifndef ODCT_JPEG_CARRY_H
#define ODCT_JPEG_CARRY_H

#include "jpeg/header.h"

/* As odct_read_metadata(), for the image of this shape. Returns false without memory. */
bool odct_carry_metadata(const odct_header *header, const odct_options *options,
                         const odct_shape *shape, odct_encoding *encoding, void **memory);

#endif
