/* The part of the self-test that covers PNG files. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_PNG_H
#define ODCT_DIAGNOSTICS_SELFTEST_PNG_H

#include "octodct.h"

/* Both return the first problem, from malloc(), or NULL. */

/* Runs a request for a PNG file, which must take this route. zlib and libpng must then read back,
 * with no warning, the pixels that it gives without its encoding. Their samples have `precision`
 * bits. Unless `kept` is NULL, it receives the result, whose file the caller frees. */
char *check_png_request(odct_decoder *decoder, const odct_request *request, odct_route route,
                        uint32_t precision, odct_result *kept);

/* Checks `count` images of all formats, contents and precisions. The first is `side` pixels wide,
 * and the others are smaller. */
char *check_png(odct_decoder *decoder, odct_route route, uint32_t count, uint32_t side);

#endif
