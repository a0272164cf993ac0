/* The part of the self-test that covers the conversion to sRGB. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_SRGB_H
#define ODCT_DIAGNOSTICS_SELFTEST_SRGB_H

#include "profiles.h"

/* Both return the first problem, from malloc(), or NULL. */

/* Converts a square of pixels, which must take this route. With a side of 4096, those of an RGB
 * profile are all its colours. Otherwise they are seeded noise. */
char *check_profile(odct_decoder *decoder, profile_kind kind, uint32_t side, odct_route route);

/* Checks each method of the kernel on the device route. */
char *check_srgb(odct_decoder *decoder, uint32_t side);

#endif
