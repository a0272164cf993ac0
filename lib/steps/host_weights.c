/* The host's weights, and the slots that keep them between images. A borrower takes them out of
 * their slot, so no lock is needed, and a fork may come at any time. Threads that need equal
 * weights at once each end up with a copy. */
#include "steps/host_weights.h"

#include "util/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Larger weights belong to images that take far longer than their weights do. */
enum { SLOTS = 128, MAX_KEPT_SIZE = 128 << 10 };

enum { CACHE_LINE = 64 };

static _Atomic(odct_host_weights *) slots[SLOTS];
static _Atomic uint32_t hashes[SLOTS]; /* Only a hint of what each slot holds. */
static _Atomic uint32_t made;          /* New weights take the slots in turn. */

static uint32_t hash_of(const odct_axis *axis, bool splits)
{
    uint32_t words[sizeof *axis / sizeof(uint32_t)], hash = splits;
    memcpy(words, axis, sizeof words);
    for (size_t i = 0; i < ODCT_COUNT(words); i++)
        hash = hash * 0x9E3779B1u + words[i];
    return hash;
}

static void split_weights(odct_host_weights *all)
{
    for (size_t i = 0; i < all->axis.count; i++) {
        for (uint32_t tap = 0; tap < all->spans[i].count; tap++) {
            odct_split_weights *run = &all->split[i / 2 * all->runs + tap / ODCT_SPLIT_TAPS];
            const int32_t weight = all->weights[i * all->taps + tap];
            run->low[i % 2][tap % ODCT_SPLIT_TAPS] = odct_low_half(weight);
            run->high[i % 2][tap % ODCT_SPLIT_TAPS] = odct_high_half(weight);
        }
    }
}

/* All lies in one allocation, with the split weights at the start of a cache line. */
static odct_host_weights *make(const odct_axis *axis, bool splits)
{
    const uint32_t taps = odct_longest_span(axis);
    const uint32_t runs = splits ? ODCT_DIV_UP(taps, ODCT_SPLIT_TAPS) : 0;
    const size_t count = axis->count, all_runs = ODCT_DIV_UP(count, 2) * runs;
    const size_t size = sizeof(odct_host_weights) + CACHE_LINE +
                        all_runs * sizeof(odct_split_weights) +
                        count * (sizeof(odct_span) + taps * sizeof(int32_t));
    odct_host_weights *all = calloc(1, size);
    if (!all)
        return NULL;
    *all = (odct_host_weights){.axis = *axis, .taps = taps, .runs = runs};
    all->slot = size <= MAX_KEPT_SIZE ? made++ % SLOTS : SLOTS;
    uint8_t *rest = (uint8_t *)(all + 1);
    all->split = (odct_split_weights *)(rest + -(uintptr_t)rest % CACHE_LINE);
    all->spans = (odct_span *)(all->split + all_runs);
    all->weights = (int32_t *)(all->spans + count);
    odct_axis_weights(axis, all->spans, all->weights, taps, 1);
    if (splits)
        split_weights(all);
    return all;
}

odct_host_weights *odct_host_weights_borrow(const odct_axis *axis, bool splits)
{
    const uint32_t hash = hash_of(axis, splits);
    for (size_t i = 0; i < SLOTS; i++) {
        odct_host_weights *kept = hashes[i] == hash ? atomic_exchange(&slots[i], NULL) : NULL;
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): `extent` is never -0 or NaN. */
        if (kept && !memcmp(&kept->axis, axis, sizeof *axis) && (kept->runs > 0) == splits)
            return kept;
        free(kept);
    }
    return make(axis, splits);
}

void odct_host_weights_return(odct_host_weights *weights)
{
    if (weights && weights->slot < SLOTS) {
        hashes[weights->slot] = hash_of(&weights->axis, weights->runs > 0);
        weights = atomic_exchange(&slots[weights->slot], weights);
    }
    free(weights);
}

void odct_host_weights_forget(void)
{
    for (size_t i = 0; i < SLOTS; i++)
        free(atomic_exchange(&slots[i], NULL));
}
