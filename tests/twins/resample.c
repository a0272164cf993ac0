/* The host executor's resampler, as the twin of the kernel: rows from a raster to a surface. */
#include "host/resample.h"
#include "tests/twins/twins.h"

static void store_row(uint8_t *arena, const odct_resampling *job, const uint8_t *row,
                      uint32_t width, uint32_t y)
{
    for (uint32_t x = 0; x < width; x++)
        for (uint32_t c = 0; c < job->to.channels; c++)
            *sample_at(arena, job->to, x, y, c) =
                c < job->channels ? row[x * job->from.pixel_size + c] : 0;
}

bool resample_twin(uint8_t *arena, const odct_resampling *job, const odct_step *step)
{
    odct_resampler resampler;
    const bool is_open = odct_resampler_open(&resampler, step, job->from.pixel_size);
    for (uint32_t y = 0, made = 0; is_open && y < job->from.height; y++) {
        odct_resampler_take(&resampler, arena + job->from.origin + y * job->from.pitch);
        for (const uint8_t *row; (row = odct_resampler_next(&resampler));)
            store_row(arena, job, row, step->width, made++);
    }
    odct_resampler_close(&resampler);
    return is_open;
}
