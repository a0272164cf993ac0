/* Carries a PNG file's metadata over to the JPEG file that `encode` makes of it. */
#ifndef CLI_DRIVER_CARRY_PNG_H
#define CLI_DRIVER_CARRY_PNG_H

#include "tools/read.h"

/* As odct_read_metadata(), for a PNG file whose pixels have this format. It also gives the file's
 * orientation. Returns false with a message. */
bool carry_png_metadata(const cli_file *file, odct_format format, odct_encoding *encoding,
                        void **memory, uint32_t *orientation, odct_error *error);

#endif
