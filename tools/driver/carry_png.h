/* Carries a PNG file's metadata over to the images that are made of it. */
#ifndef CLI_DRIVER_CARRY_PNG_H
#define CLI_DRIVER_CARRY_PNG_H

#include "job.h"

/* Gives the job's pixels their orientation and profile, and does carry_metadata() for each of its
 * products. Returns false with a message. */
bool carry_png_metadata(const cli_file *file, job *next, odct_error *error);

#endif
