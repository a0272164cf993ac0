/* Padding pixels and looking their samples up. Neither tables nor outputs need be aligned. */
#include "host/finish.h"

#include <string.h>

static void store_fill(uint8_t *out, uint32_t fill, size_t size)
{
    const uint16_t half = (uint16_t)fill;
    if (size == 1)
        *out = (uint8_t)fill;
    else
        memcpy(out, size == 2 ? (const void *)&half : &fill, size);
}

/* One channel of one row. `in` is NULL where all of it is padding, and `size` is a constant. */
static inline void finish_row(const odct_step *step, uint32_t c, const uint8_t *in, size_t in_step,
                              uint8_t *out, int64_t out_step, size_t size)
{
    const uint8_t *table = step->finish.table;
    const uint32_t left = step->finish.left, width = in ? step[-1].width : 0;
    for (uint32_t x = 0; x < step->width; x++, out += out_step) {
        if (x - left >= width)
            store_fill(out, step->finish.fill[c], size);
        else if (table)
            memcpy(out, table + (256 * c + in[(x - left) * in_step]) * size, size);
        else
            *out = in[(x - left) * in_step];
    }
}

void odct_host_finish(const odct_plan *plan, const uint8_t *pixels, uint8_t *base, odct_surface to)
{
    const odct_step *step = odct_plan_find(plan, ODCT_STEP_FINISH);
    const size_t channels = plan->channels, row_size = step[-1].width * channels;
    for (uint32_t y = 0; y < step->height; y++) {
        const uint32_t row = y - step->finish.top;
        for (uint32_t c = 0; c < channels; c++) {
            const uint8_t *in = row < step[-1].height ? pixels + row * row_size + c : NULL;
            uint8_t *out = base + (to.origin + y * to.y_step + c * to.channel_step);
            if (plan->shape.bits == 32)
                finish_row(step, c, in, channels, out, to.x_step, 4);
            else if (plan->shape.bits == 16)
                finish_row(step, c, in, channels, out, to.x_step, 2);
            else
                finish_row(step, c, in, channels, out, to.x_step, 1);
        }
    }
}
