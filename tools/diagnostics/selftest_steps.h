/* The part of the self-test that covers the steps of augmentations. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_STEPS_H
#define ODCT_DIAGNOSTICS_SELFTEST_STEPS_H

#include "octodct.h"

/* Takes an image of this size, at least 24x16, through every kernel of the steps on a decoder of
 * the device route. Returns the first difference from the host, from malloc(), or NULL. */
char *check_steps(odct_decoder *decoder, uint32_t width, uint32_t height);

#endif
