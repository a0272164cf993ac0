/* The host side of the three sources of coefficients. */
#ifndef ODCT_STAGES_ENTROPY_H
#define ODCT_STAGES_ENTROPY_H

#include "stages/image.h"

/* Describes the image's source, and sets `source`, `source_count` and `quantizer` in the plane of
 * each component that the recipe needs. */
odct_outcome odct_describe_source(odct_layout *layout, const odct_image *image, odct_offset flags,
                                  odct_plane planes[ODCT_MAX_COMPONENTS]);

#endif
