/* Carries a PNG file's metadata over to the images that are made of it. */
#ifndef CLI_DRIVER_CARRY_PNG_H
#define CLI_DRIVER_CARRY_PNG_H

#include "job.h"
#include "read_pixels.h"

/* Gives the job's pixels, which have their format and sides, their orientation and profile, and
 * fills the `carried` of each of its products. If the profile is for grey that is about to
 * become RGB, it goes into `behind` instead. Returns false with a message. */
bool carry_png_metadata(const cli_file *file, job *next, odct_decoder *decoder, backdrop *behind,
                        odct_error *error);

#endif
