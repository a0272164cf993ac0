/* The part of the self-test that covers decoding. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_DECODE_H
#define ODCT_DIAGNOSTICS_SELFTEST_DECODE_H

#include "octodct.h"

enum { SELFTEST_DECODERS = 4 };

/* Makes one for each route and IDCT on a device, or ends the process. The first takes the device
 * route, and the others are to be destroyed before it. */
void create_decoders(odct_decoder_params params, odct_decoder **decoders);

/* NULL past the last check. */
const char *decoding_check_name(size_t number);

/* Returns the first problem, from malloc(), or NULL. */
char *check_decoding(odct_decoder **decoders, size_t number);

#endif
