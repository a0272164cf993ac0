/* The oracle's I420 and NV12. */
#ifndef ODCT_DIAGNOSTICS_REFERENCE_VIDEO_H
#define ODCT_DIAGNOSTICS_REFERENCE_VIDEO_H

#include "reference.h"
#include "trap.h"

/* Converts the planes that `decoder` has given. Returns 0, or -1 with the image failed. */
int reference_video(reference_image *image, const struct jpeg_decompress_struct *decoder,
                    odct_format format);

#endif
