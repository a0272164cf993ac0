/* The weights at the front of a lane's arena, found by a hash table with linear probing. */
#include "steps/weights.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 64 };

uint64_t odct_weights_size(odct_weights_key key)
{
    if (key.tables)
        return ODCT_ROUND_UP((uint64_t)key.tables->size, ODCT_ALIGNMENT);
    const odct_axis *axis = &key.axis;
    const uint64_t each = sizeof(odct_span) + (uint64_t)odct_longest_span(axis) * sizeof(int32_t);
    return ODCT_ROUND_UP(each * axis->count, ODCT_ALIGNMENT);
}

static bool are_equal(const odct_weights_key *a, const odct_weights_key *b)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): `extent` is never -0 or NaN. */
    return a->icc_number == b->icc_number && !memcmp(&a->axis, &b->axis, sizeof a->axis);
}

/* The bucket that has the key, or the empty one that would. */
static uint32_t *find_bucket(const odct_weights *weights, const odct_weights_key *key)
{
    const odct_axis *axis = &key->axis;
    const uint32_t mask = 2 * weights->room - 1;
    const uint64_t hash =
        key->icc_number + ((uint64_t)axis->inputs << 32) + axis->outputs * 65599u + axis->first;
    uint32_t i = (uint32_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 40) & mask;
    while (weights->buckets[i] && !are_equal(&weights->sets[weights->buckets[i] - 1].key, key))
        i = (i + 1) & mask;
    return &weights->buckets[i];
}

static bool grow(odct_weights *weights)
{
    const uint32_t room = ODCT_MAX(2 * weights->room, FIRST_ROOM);
    odct_weighted *sets = realloc(weights->sets, room * sizeof *sets);
    if (!sets)
        return false;
    weights->sets = sets;
    uint32_t *buckets = calloc(2 * (size_t)room, sizeof *buckets);
    if (!buckets)
        return false;
    free(weights->buckets);
    weights->buckets = buckets;
    weights->room = room;
    for (uint32_t i = 0; i < weights->count; i++)
        *find_bucket(weights, &sets[i].key) = i + 1;
    return true;
}

bool odct_weights_add(odct_weights *weights, odct_weights_key key)
{
    if (weights->count == weights->room && !grow(weights))
        return false;
    uint32_t *bucket = find_bucket(weights, &key);
    if (!*bucket) {
        weights->sets[weights->count++] = (odct_weighted){key, (odct_offset)weights->size};
        weights->size += odct_weights_size(key);
        *bucket = weights->count;
    }
    return true;
}

odct_offset odct_weights_find(const odct_weights *weights, odct_weights_key key)
{
    return weights->sets[*find_bucket(weights, &key) - 1].at;
}

void odct_weights_fill(const odct_weighted *entry, uint8_t *staging)
{
    if (entry->key.tables) {
        memcpy(staging + entry->at, entry->key.tables->bytes, entry->key.tables->size);
        return;
    }
    odct_span *spans = (odct_span *)(staging + entry->at);
    const uint32_t outputs = entry->key.axis.count;
    odct_axis_weights(&entry->key.axis, spans, (int32_t *)(spans + outputs), 1, outputs);
}

void odct_weights_clear(odct_weights *weights)
{
    free(weights->sets);
    free(weights->buckets);
    *weights = (odct_weights){0};
}
