/* Photoshop's image resources, which fill a JPEG file's APP13 segments. */
#ifndef ODCT_JPEG_PHOTOSHOP_H
#define ODCT_JPEG_PHOTOSHOP_H

#include "jpeg/edit.h"
#include "util/buffer.h"

/* Adds the resources to `to`, as they are true of the output of a lossless transform. */
void odct_preserve_resources(odct_bytes resources, const odct_edit *edit, odct_buffer *to);

#endif
