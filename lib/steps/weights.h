/* The resize weights at the front of a lane's arena. They stay there for later chunks: random crops
 * have few distinct axes, and computing and uploading them would cost more than their files do. */
#ifndef ODCT_STEPS_WEIGHTS_H
#define ODCT_STEPS_WEIGHTS_H

#include "arena/layout.h"
#include "steps/axis.h"

typedef struct odct_weighted {
    odct_axis axis;
    odct_offset at;
} odct_weighted;

/* It starts zeroed. */
typedef struct odct_weights {
    odct_weighted *axes; /* In the order of their places. */
    uint32_t *buckets;   /* Twice `room` of them, each an index plus one, or 0. */
    uint32_t count, room;
    uint64_t size; /* Of the places together. */
} odct_weights;

uint64_t odct_weights_size(const odct_axis *axis);

/* Gives the axis a place, unless it has one. Returns false without memory. */
bool odct_weights_add(odct_weights *weights, const odct_axis *axis);

/* The place of an axis that has been added. */
odct_offset odct_weights_find(const odct_weights *weights, const odct_axis *axis);

void odct_weights_fill(const odct_weighted *entry, uint8_t *staging);

/* Forgets all, and leaves it zeroed. */
void odct_weights_clear(odct_weights *weights);

#endif
