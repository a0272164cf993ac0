/* The part of the self-test that covers coefficients, lossless transforms and `max_bytes`. */
#ifndef ODCT_DIAGNOSTICS_SELFTEST_TRANSFORM_H
#define ODCT_DIAGNOSTICS_SELFTEST_TRANSFORM_H

#include <stdbool.h>

#include "octodct.h"

typedef enum transform_check {
    TRANSFORM_TO_COEFFICIENTS,
    TRANSFORM_TO_FILE,
    TRANSFORM_TO_SIZE
} transform_check;

/* Checks `count` images, which with `tiny` are few enough blocks for a simulator. The decoder must
 * take the device route. Returns the first problem, from malloc(), or NULL. */
char *check_transforms(odct_decoder *decoder, transform_check kind, uint32_t count, bool tiny);

#endif
