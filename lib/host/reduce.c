/* Pillow's Image.reduce: each output is the mean of a cell, which is smaller at the far edges. */
#include "host/reduce.h"

#include "plan/thumbnail.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Loops of this fixed length become vector code at any level of optimisation. */
enum { RUN = 16 };

bool odct_reducer_open(odct_reducer *reducer, const odct_step *step, uint32_t channels)
{
    *reducer = (odct_reducer){.step = step,
                              .channels = channels,
                              .sums = calloc(step[-1].width, channels * sizeof(uint32_t)),
                              .row = calloc(step->width, channels)};
    return reducer->sums && reducer->row;
}

void odct_reducer_close(odct_reducer *reducer)
{
    free(reducer->sums);
    free(reducer->row);
}

static void add_row(uint32_t *restrict sums, const uint8_t *restrict row, size_t size)
{
    size_t done = 0;
    for (; done + RUN <= size; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            sums[done + i] += row[done + i];
    for (; done < size; done++)
        sums[done] += row[done];
}

/* Makes `count` pixels of cells of this size. */
static void average(uint8_t *out, const uint32_t *sums, uint32_t count, size_t channels,
                    uint32_t width, uint32_t height)
{
    const uint32_t area = width * height, factor = odct_reduction_factor(area);
    for (; count > 0; count--, sums += width * channels) {
        for (size_t c = 0; c < channels; c++) {
            uint32_t sum = area / 2;
            for (size_t x = 0; x < width; x++)
                sum += sums[x * channels + c];
            *out++ = (uint8_t)(sum * factor >> 24);
        }
    }
}

const uint8_t *odct_reducer_take(odct_reducer *reducer, const uint8_t *row)
{
    const odct_step *step = reducer->step;
    const size_t channels = reducer->channels, row_size = step[-1].width * channels;
    add_row(reducer->sums, row, row_size);
    const uint32_t height = reducer->taken++ % step->reduce.y + 1;
    if (height < step->reduce.y && reducer->taken < step[-1].height)
        return NULL;
    const uint32_t last = step->width - 1, before = last * step->reduce.x;
    average(reducer->row, reducer->sums, last, channels, step->reduce.x, height);
    average(reducer->row + last * channels, reducer->sums + before * channels, 1, channels,
            step[-1].width - before, height);
    memset(reducer->sums, 0, row_size * sizeof(uint32_t));
    return reducer->row;
}
