/* Building the tables with which kernels/srgb.h converts from a profile. */
#ifndef ODCT_ICC_TABLES_H
#define ODCT_ICC_TABLES_H

#include "octodct.h"

#include <stdbool.h>

typedef struct odct_srgb_tables {
    uint32_t method;
    void *bytes; /* From malloc(). */
    size_t size;
    bool changes_nothing;
} odct_srgb_tables;

/* For a caller who has entered Little CMS and got this context. `transform` is the profile's own
 * for bytes. Returns ODCT_OK, ODCT_ERR_MEMORY, or ODCT_ERR_UNSUPPORTED if no method gives what that
 * does. After a failure, `tables` is zero. */
odct_status odct_build_tables(void *context, const uint8_t *icc, size_t size, void *transform,
                              odct_srgb_tables *tables);

#endif
