/* The inner loops of resizing, in plain C. */
#include "steps/loops.h"

#include "steps/element.h"
#include "util/numbers.h"

#include <string.h>

static inline uint8_t round_sum(int32_t sum)
{
    const int32_t value = (sum + (1 << (ODCT_WEIGHT_BITS - 1))) >> ODCT_WEIGHT_BITS;
    return (uint8_t)ODCT_CLAMP(value, 0, 255);
}

ODCT_SPECIALIZED void resample_pixels(uint8_t *out, const uint8_t *row,
                                      const odct_host_weights *all, uint32_t channels)
{
    const odct_span *spans = all->spans;
    const int32_t *weights = all->weights;
    const uint32_t outputs = all->axis.count, taps = all->taps;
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

static void resample_across(uint8_t *out, const odct_row *row, const odct_host_weights *weights)
{
    if (row->channels == 1)
        resample_pixels(out, row->pixels, weights, 1);
    else if (row->channels == 3)
        resample_pixels(out, row->pixels, weights, 3);
    else
        resample_pixels(out, row->pixels, weights, 4);
}

static void resample_down(const odct_band *band)
{
    uint8_t *out = band->out;
    for (size_t done = 0; done < band->size; done += ODCT_BAND_RUN) {
        int32_t sums[ODCT_BAND_RUN] = {0};
        if (band->continues)
            memcpy(sums, band->sums + done, sizeof sums);
        for (uint32_t tap = 0; tap < band->count; tap++)
            for (size_t i = 0; i < ODCT_BAND_RUN; i++)
                sums[i] += band->weights[tap] * band->rows[tap][done + i];
        if (!out) {
            memcpy(band->sums + done, sums, sizeof sums);
            continue;
        }
        for (size_t i = 0; i < ODCT_BAND_RUN; i++)
            out[done + i] = round_sum(sums[i]);
    }
}

static void add_row(uint32_t *restrict sums, const uint8_t *restrict row, size_t size)
{
    size_t done = 0;
    for (; done + ODCT_VECTOR_RUN <= size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            sums[done + i] += row[done + i];
    for (; done < size; done++)
        sums[done] += row[done];
}

static void start_sums(uint32_t *sums, const uint8_t *row, size_t size)
{
    memset(sums, 0, size * sizeof *sums);
    add_row(sums, row, size);
}

static void average(uint8_t *out, const odct_cells *cells)
{
    const uint32_t *sums = cells->sums, bias = cells->bias, factor = cells->factor;
    const size_t channels = cells->channels, width = cells->width;
    for (uint32_t left = cells->count; left > 0; left--, sums += width * channels) {
        for (size_t c = 0; c < channels; c++) {
            uint32_t sum = bias;
            for (size_t x = 0; x < width; x++)
                sum += sums[x * channels + c];
            *out++ = (uint8_t)(sum * factor >> 24);
        }
    }
}

const odct_loops odct_plain_loops = {
    .resample_across = resample_across,
    .resample_down = resample_down,
    .start_sums = start_sums,
    .add_row = add_row,
    .average = average,
};
