/* Resizing along one axis with Pillow's integer arithmetic, a row at a time. */
#include "host/resample.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Loops of this fixed length become vector code at any level of optimisation. */
enum { RUN = 16 };

/* The most outputs whose spans share an input. */
static uint32_t most_overlapping(const odct_span *spans, uint32_t count)
{
    uint32_t most = 1;
    for (uint32_t oldest = 0, i = 0; i < count; i++) {
        while (spans[oldest].first + spans[oldest].count <= spans[i].first)
            oldest++;
        most = ODCT_MAX(most, i + 1 - oldest);
    }
    return most;
}

bool odct_resampler_open(odct_resampler *resampler, const odct_step *step, uint32_t channels)
{
    const odct_axis *axis = &step->resample.axis;
    const size_t row_size = (size_t)step->width * channels;
    const uint32_t taps = odct_longest_span(axis);
    *resampler = (odct_resampler){.vertical = step->resample.vertical,
                                  .channels = channels,
                                  .outputs = axis->count,
                                  .taps = taps,
                                  .row_size = row_size,
                                  .spans = calloc(axis->count, sizeof(odct_span)),
                                  .weights = calloc(axis->count, taps * sizeof(int32_t)),
                                  .row = malloc(row_size)};
    if (!resampler->spans || !resampler->weights || !resampler->row)
        return false;
    odct_axis_weights(axis, resampler->spans, resampler->weights, taps, 1);
    if (!resampler->vertical)
        return true;
    const bool shrinks = axis->outputs < axis->inputs;
    resampler->depth = shrinks ? most_overlapping(resampler->spans, axis->count) : taps;
    resampler->sums = calloc(shrinks ? resampler->depth : 1, row_size * sizeof(int32_t));
    resampler->inputs = shrinks ? NULL : calloc(resampler->depth, row_size);
    return resampler->sums && (shrinks || resampler->inputs);
}

void odct_resampler_close(odct_resampler *resampler)
{
    free(resampler->spans);
    free(resampler->weights);
    free(resampler->row);
    free(resampler->sums);
    free(resampler->inputs);
}

static inline uint8_t round_sum(int32_t sum)
{
    const int32_t value = (sum + (1 << (ODCT_WEIGHT_BITS - 1))) >> ODCT_WEIGHT_BITS;
    return (uint8_t)ODCT_CLAMP(value, 0, 255);
}

/* `channels` is a constant at each call, so that the compiler unrolls its loops. */
static inline void resample_row(const odct_resampler *resampler, const uint8_t *row,
                                uint32_t channels)
{
    const odct_span *spans = resampler->spans;
    const int32_t *weights = resampler->weights;
    const uint32_t outputs = resampler->outputs, taps = resampler->taps;
    uint8_t *out = resampler->row;
    for (uint32_t x = 0; x < outputs; x++, weights += taps, out += channels) {
        const uint8_t *in = row + (size_t)spans[x].first * channels;
        int32_t sums[4] = {0};
        for (uint32_t tap = 0; tap < spans[x].count; tap++, in += channels) {
#pragma GCC unroll 4
            for (uint32_t c = 0; c < channels; c++)
                sums[c] += weights[tap] * in[c];
        }
#pragma GCC unroll 4
        for (uint32_t c = 0; c < channels; c++)
            out[c] = round_sum(sums[c]);
    }
}

static const uint8_t *next_across(odct_resampler *resampler)
{
    if (resampler->made == resampler->taken)
        return NULL;
    resampler->made++;
    if (resampler->channels == 1)
        resample_row(resampler, resampler->latest, 1);
    else if (resampler->channels == 3)
        resample_row(resampler, resampler->latest, 3);
    else
        resample_row(resampler, resampler->latest, 4);
    return resampler->row;
}

static void add_row(int32_t *restrict sums, const uint8_t *restrict row, int32_t weight,
                    size_t size)
{
    size_t done = 0;
    for (; done + RUN <= size; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            sums[done + i] += weight * row[done + i];
    for (; done < size; done++)
        sums[done] += weight * row[done];
}

static void round_row(uint8_t *restrict row, const int32_t *restrict sums, size_t size)
{
    size_t done = 0;
    for (; done + RUN <= size; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            row[done + i] = round_sum(sums[done + i]);
    for (; done < size; done++)
        row[done] = round_sum(sums[done]);
}

static size_t place_in_ring(const odct_resampler *resampler, uint32_t row)
{
    return row % resampler->depth * resampler->row_size;
}

static const int32_t *weights_of(const odct_resampler *resampler, uint32_t output)
{
    return resampler->weights + (size_t)output * resampler->taps;
}

void odct_resampler_take(odct_resampler *resampler, const uint8_t *row)
{
    const uint32_t y = resampler->taken++;
    const odct_span *spans = resampler->spans;
    if (!resampler->vertical)
        resampler->latest = row;
    else if (resampler->inputs)
        memcpy(resampler->inputs + place_in_ring(resampler, y), row, resampler->row_size);
    else
        for (uint32_t i = resampler->made; i < resampler->outputs && spans[i].first <= y; i++)
            add_row(resampler->sums + place_in_ring(resampler, i), row,
                    weights_of(resampler, i)[y - spans[i].first], resampler->row_size);
}

static const uint8_t *next_down(odct_resampler *resampler)
{
    const uint32_t i = resampler->made;
    const odct_span *span = resampler->spans + i;
    if (i == resampler->outputs || span->first + span->count > resampler->taken)
        return NULL;
    resampler->made++;
    int32_t *sums = resampler->sums + (resampler->inputs ? 0 : place_in_ring(resampler, i));
    for (uint32_t tap = 0; resampler->inputs && tap < span->count; tap++)
        add_row(sums, resampler->inputs + place_in_ring(resampler, span->first + tap),
                weights_of(resampler, i)[tap], resampler->row_size);
    round_row(resampler->row, sums, resampler->row_size);
    memset(sums, 0, resampler->row_size * sizeof *sums);
    return resampler->row;
}

const uint8_t *odct_resampler_next(odct_resampler *resampler)
{
    return resampler->vertical ? next_down(resampler) : next_across(resampler);
}
