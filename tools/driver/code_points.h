/* The colour spaces that a PNG file's cICP chunk names by the code points of ITU-T H.273. */
#ifndef CLI_DRIVER_CODE_POINTS_H
#define CLI_DRIVER_CODE_POINTS_H

#include <stdbool.h>

#include <octodct.h>

/* Takes the chunk's data. Returns false, and leaves `space` as it is, if a gamma and chromaticities
 * cannot describe it, as with HDR or a narrow range. */
bool read_code_points(const uint8_t points[4], odct_colorimetry *space);

#endif
