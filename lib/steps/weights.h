/* The weights at the front of a lane's arena: those of resizes, and the tables of colour profiles.
 * They stay there for later chunks. Images have few distinct axes and profiles, and computing and
 * uploading them would cost more than their files do. */
#ifndef ODCT_STEPS_WEIGHTS_H
#define ODCT_STEPS_WEIGHTS_H

#include "arena/layout.h"
#include "icc/cache.h"
#include "steps/axis.h"

/* What a set of weights is for: an axis, or else a profile. */
typedef struct odct_weights_key {
    odct_axis axis;
    uint64_t icc_number;
    /* The profile's tables. They last only as long as the first chunk. */
    const odct_srgb_tables *tables;
} odct_weights_key;

static inline odct_weights_key odct_axis_weights_key(const odct_axis *axis)
{
    return (odct_weights_key){.axis = *axis};
}

static inline odct_weights_key odct_icc_weights_key(const odct_icc *icc)
{
    return (odct_weights_key){.icc_number = icc->number, .tables = &icc->tables};
}

typedef struct odct_weighted {
    odct_weights_key key;
    odct_offset at;
} odct_weighted;

/* It starts zeroed. */
typedef struct odct_weights {
    odct_weighted *sets; /* In the order of their places. */
    uint32_t *buckets;   /* Twice `room` of them, each an index plus one, or 0. */
    uint32_t count, room;
    uint64_t size; /* The bytes of all sets together. */
} odct_weights;

uint64_t odct_weights_size(odct_weights_key key);

/* Gives the weights a place, unless they have one. Returns false without memory. */
bool odct_weights_add(odct_weights *weights, odct_weights_key key);

/* The place of weights that have been added. */
odct_offset odct_weights_find(const odct_weights *weights, odct_weights_key key);

void odct_weights_fill(const odct_weighted *entry, uint8_t *staging);

/* Forgets all, and leaves it zeroed. */
void odct_weights_clear(odct_weights *weights);

#endif
