/* The resize weights at the front of a lane's arena, found by a hash table with linear probing. */
#include "steps/weights.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 64 };

uint64_t odct_weights_size(const odct_axis *axis)
{
    const uint64_t each = sizeof(odct_span) + (uint64_t)odct_longest_span(axis) * sizeof(int32_t);
    return ODCT_ROUND_UP(each * axis->count, ODCT_ALIGNMENT);
}

/* The bucket that has the axis, or the empty one that would. */
static uint32_t *find_bucket(const odct_weights *weights, const odct_axis *axis)
{
    const uint32_t mask = 2 * weights->room - 1;
    const uint64_t key = ((uint64_t)axis->inputs << 32) + axis->outputs * 65599u + axis->first;
    uint32_t i = (uint32_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 40) & mask;
    while (weights->buckets[i] &&
           /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): `extent` is never -0 or NaN. */
           memcmp(&weights->axes[weights->buckets[i] - 1].axis, axis, sizeof *axis) != 0)
        i = (i + 1) & mask;
    return &weights->buckets[i];
}

static bool grow(odct_weights *weights)
{
    const uint32_t room = ODCT_MAX(2 * weights->room, FIRST_ROOM);
    odct_weighted *axes = realloc(weights->axes, room * sizeof *axes);
    if (!axes)
        return false;
    weights->axes = axes;
    uint32_t *buckets = calloc(2 * (size_t)room, sizeof *buckets);
    if (!buckets)
        return false;
    free(weights->buckets);
    weights->buckets = buckets;
    weights->room = room;
    for (uint32_t i = 0; i < weights->count; i++)
        *find_bucket(weights, &axes[i].axis) = i + 1;
    return true;
}

bool odct_weights_add(odct_weights *weights, const odct_axis *axis)
{
    if (weights->count == weights->room && !grow(weights))
        return false;
    uint32_t *bucket = find_bucket(weights, axis);
    if (!*bucket) {
        weights->axes[weights->count++] = (odct_weighted){*axis, (odct_offset)weights->size};
        weights->size += odct_weights_size(axis);
        *bucket = weights->count;
    }
    return true;
}

odct_offset odct_weights_find(const odct_weights *weights, const odct_axis *axis)
{
    return weights->axes[*find_bucket(weights, axis) - 1].at;
}

void odct_weights_fill(const odct_weighted *entry, uint8_t *staging)
{
    odct_span *spans = (odct_span *)(staging + entry->at);
    const uint32_t outputs = entry->axis.count;
    odct_axis_weights(&entry->axis, spans, (int32_t *)(spans + outputs), 1, outputs);
}

void odct_weights_clear(odct_weights *weights)
{
    free(weights->axes);
    free(weights->buckets);
    *weights = (odct_weights){0};
}
