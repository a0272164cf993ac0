/* The profiles that the process has met lately, each with its tables. All threads share them. */
#ifndef ODCT_ICC_CACHE_H
#define ODCT_ICC_CACHE_H

#include "icc/tables.h"

#include <stdatomic.h>

typedef enum odct_icc_state {
    ODCT_ICC_HAS_TABLES,
    ODCT_ICC_UNMATCHED, /* No tables give the bytes of Little CMS, so Little CMS has to convert. */
    /* Little CMS has to convert, because the tables in use have reached their limit. */
    ODCT_ICC_CROWDED,
    ODCT_ICC_BROKEN /* Little CMS cannot convert from it. */
} odct_icc_state;

/* Read-only, but for its count of users. */
typedef struct odct_icc {
    atomic_size_t users;
    uint64_t number; /* Counted from 1. No other profile of the process ever has the same number. */
    odct_icc_state state;
    odct_srgb_tables tables;
    size_t size;
    uint8_t bytes[];
} odct_icc;

/* Of profiles that no image uses, the cache keeps at most this many, and this many bytes. */
enum { ODCT_ICC_CACHE_COUNT = 64, ODCT_ICC_CACHE_SIZE = 32 << 20 };

/* No more tables are built while all that exist take this many bytes. Tests lower it. */
extern size_t odct_icc_tables_limit;

/* Takes a whole profile for grey, RGB or CMYK. Gives what has to be released, or NULL without
 * memory. */
odct_icc *odct_icc_find(const uint8_t *bytes, size_t size);

/* Accepts NULL. */
void odct_icc_release(odct_icc *icc);

#endif
