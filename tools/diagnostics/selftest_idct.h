/* The part of the self-test that covers odct_idct(). */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_IDCT_H
#define ODCT_DIAGNOSTICS_SELFTEST_IDCT_H

#include "octodct.h"

/* The decoder's device must have started. Returns the first problem, from malloc(), or NULL. */
char *check_idct_alone(odct_decoder *decoder);

#endif
