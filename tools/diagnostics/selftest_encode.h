/* The part of the self-test that covers the encoder. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_ENCODE_H
#define ODCT_DIAGNOSTICS_SELFTEST_ENCODE_H

#include "octodct.h"

/* The kinds of Huffman coding, which take different kernels. */
typedef enum encode_check { ENCODE_BASELINE, ENCODE_OPTIMIZED, ENCODE_PROGRESSIVE } encode_check;

/* The decoder must take the device route. Returns the first problem, from malloc(), or NULL. */
char *check_encoding(odct_decoder *decoder, encode_check kind);

#endif
