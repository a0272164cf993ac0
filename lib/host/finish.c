/* Padding pixels and looking their samples up. Neither tables nor outputs need be aligned. */
#include "host/finish.h"

#include <string.h>

static void store(uint8_t *out, uint32_t sample, size_t size)
{
    const uint16_t half = (uint16_t)sample;
    if (size == 1)
        *out = (uint8_t)sample;
    else
        memcpy(out, size == 2 ? (const void *)&half : &sample, size);
}

/* One channel of one row. `in` is NULL where all of it is padding, and `size` is a constant. */
static inline void finish_row(const odct_step *step, uint32_t c, const uint8_t *in, size_t in_step,
                              bool is_deep, uint8_t *out, int64_t out_step, size_t size)
{
    const uint8_t *table = step->finish.lookup;
    const size_t first_entry = (size_t)step->finish.lookup_length * c;
    const uint32_t left = step->finish.left, width = in ? step[-1].width : 0;
    for (uint32_t x = 0; x < step->width; x++, out += out_step) {
        if (x - left >= width) {
            store(out, step->finish.fill[c], size);
            continue;
        }
        const size_t i = (x - left) * in_step;
        const uint32_t sample = is_deep ? ((const uint16_t *)in)[i] : in[i];
        if (table)
            memcpy(out, table + (first_entry + sample) * size, size);
        else
            store(out, sample, size);
    }
}

void odct_host_finish(const odct_plan *plan, const uint8_t *pixels, uint8_t *base, odct_surface to)
{
    const odct_step *step = odct_plan_find(plan, ODCT_STEP_FINISH);
    const size_t channels = plan->channels, sample_size = odct_plan_sample_size(plan);
    const size_t row_size = step[-1].width * channels * sample_size;
    const bool is_deep = sample_size == 2;
    for (uint32_t y = 0; y < step->height; y++) {
        const uint32_t row = y - step->finish.top;
        for (uint32_t c = 0; c < channels; c++) {
            const uint8_t *in =
                row < step[-1].height ? pixels + row * row_size + c * sample_size : NULL;
            uint8_t *out = base + (to.origin + y * to.y_step + c * to.channel_step);
            if (plan->shape.bits == 32)
                finish_row(step, c, in, channels, is_deep, out, to.x_step, 4);
            else if (plan->shape.bits == 16)
                finish_row(step, c, in, channels, is_deep, out, to.x_step, 2);
            else
                finish_row(step, c, in, channels, is_deep, out, to.x_step, 1);
        }
    }
}
