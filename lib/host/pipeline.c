/* Passing rows through the steps that libjpeg-turbo lacks, and into the output. */
#include "host/pipeline.h"

#include "host/finish.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* A transposition writes this many pixels of each row at a time, which fill whole cache lines. */
enum { BAND_ROWS = 64 };

static bool open_step(odct_pipeline *pipeline, const odct_step *step)
{
    const uint32_t channels = pipeline->plan->channels;
    const size_t pixel_size = (size_t)channels * odct_plan_sample_size(pipeline->plan);
    odct_surface *surface = &pipeline->surface;
    switch (step->kind) {
    case ODCT_STEP_COLOR:
        pipeline->width = step->width;
        pipeline->height = step->height;
        return !odct_host_converts(pipeline->plan) ||
               (pipeline->converted = calloc(step->width, pixel_size));
    case ODCT_STEP_REDUCE:
        return odct_reducer_open(&pipeline->reducer, step, channels);
    case ODCT_STEP_RESAMPLE:
        pipeline->width = step->width;
        pipeline->height = step->height;
        return odct_resampler_open(&pipeline->resamplers[pipeline->resampler_count++], step,
                                   channels);
    case ODCT_STEP_TRANSPOSE:
        *surface = (odct_surface){surface->origin,       surface->y_step,   surface->x_step,
                                  surface->channel_step, surface->channels, false};
        pipeline->band =
            calloc(ODCT_MIN(pipeline->height, BAND_ROWS), pipeline->width * pixel_size);
        return pipeline->band;
    case ODCT_STEP_PLANES:
    case ODCT_STEP_FLIP:
    case ODCT_STEP_FINISH:
    case ODCT_STEP_ENCODE:
        break;
    }
    return true;
}

static bool open_compressor(odct_pipeline *pipeline)
{
    const odct_plan *plan = pipeline->plan;
    const odct_shape *shape = &plan->shape;
    const odct_step *flip = odct_plan_find(plan, ODCT_STEP_FLIP);
    const size_t row_size = (size_t)shape->width * plan->channels;
    pipeline->holds_all = odct_plan_find(plan, ODCT_STEP_TRANSPOSE) || (flip && flip->flip.y) ||
                          odct_plan_find(plan, ODCT_STEP_FINISH);
    pipeline->output_surface =
        odct_interleaved_surface(0, pipeline->holds_all ? row_size : 0, plan->channels, 1);
    pipeline->output = malloc(pipeline->holds_all ? shape->size : row_size);
    pipeline->compressor = odct_compressor_create(odct_plan_settings(plan), shape);
    return pipeline->output && pipeline->compressor;
}

bool odct_pipeline_open(odct_pipeline *pipeline, const odct_plan *plan, uint8_t *pixels,
                        size_t pitch)
{
    *pipeline = (odct_pipeline){.plan = plan,
                                .output = pixels,
                                .output_surface = odct_shape_surface(&plan->shape, 0, 0, pitch)};
    if (odct_plan_settings(plan) && !open_compressor(pipeline))
        return false;
    odct_surface surface = pipeline->output_surface;
    const odct_step *finish = odct_plan_find(plan, ODCT_STEP_FINISH);
    if (finish) {
        const uint32_t sample_size = odct_plan_sample_size(plan);
        const size_t row_size = (size_t)finish[-1].width * plan->channels * sample_size;
        surface = odct_interleaved_surface(0, row_size, plan->channels, sample_size);
        pipeline->unfinished = malloc(row_size * finish[-1].height);
        if (!pipeline->unfinished)
            return false;
    }
    pipeline->base = finish ? pipeline->unfinished : pipeline->output;
    pipeline->surface = odct_plan_flip(plan, surface);
    for (const odct_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (!open_step(pipeline, step))
            return false;
    return !plan->inverts || ((pipeline->inverted[0] = calloc(plan->steps->width, 4)) &&
                              (pipeline->inverted[1] = calloc(pipeline->width, 4)));
}

void odct_pipeline_close(odct_pipeline *pipeline)
{
    for (uint32_t i = 0; i < pipeline->resampler_count; i++)
        odct_resampler_close(&pipeline->resamplers[i]);
    odct_reducer_close(&pipeline->reducer);
    free(pipeline->inverted[0]);
    free(pipeline->inverted[1]);
    free(pipeline->converted);
    free(pipeline->band);
    free(pipeline->unfinished);
    odct_compressor_destroy(pipeline->compressor);
    if (odct_plan_settings(pipeline->plan))
        free(pipeline->output);
}

/* Copies `count` pixels, which are `in_step` and `out_step` bytes apart. */
static void scatter(uint8_t *out, int64_t out_step, odct_surface surface, const uint8_t *in,
                    size_t in_step, uint32_t count, size_t sample_size)
{
    for (uint32_t c = 0; c < surface.channels;
         c++, in += sample_size, out += surface.channel_step) {
        for (uint32_t i = 0; sample_size == 1 && i < count; i++)
            out[i * out_step] = in[i * in_step];
        for (uint32_t i = 0; sample_size == 2 && i < count; i++)
            memcpy(out + i * out_step, in + i * in_step, 2);
    }
}

static void store(odct_pipeline *pipeline, const uint8_t *row)
{
    const odct_surface to = pipeline->surface;
    const uint32_t y = pipeline->stored++, width = pipeline->width;
    const uint32_t sample_size = odct_plan_sample_size(pipeline->plan);
    const uint32_t pixel_size = to.channels * sample_size;
    const size_t row_size = (size_t)width * pixel_size;
    if (!pipeline->band) {
        uint8_t *out = pipeline->base + (to.origin + y * to.y_step);
        if (to.x_step == pixel_size && to.channel_step == sample_size)
            memcpy(out, row, row_size);
        else
            scatter(out, to.x_step, to, row, pixel_size, width, sample_size);
        if (pipeline->compressor && !pipeline->holds_all)
            odct_compressor_take(pipeline->compressor, pipeline->base, 0, 1);
        return;
    }
    const uint32_t held = y % BAND_ROWS + 1, top = y + 1 - held;
    memcpy(pipeline->band + (held - 1) * row_size, row, row_size);
    if (held < BAND_ROWS && y + 1 < pipeline->height)
        return;
    for (uint32_t x = 0; x < width; x++)
        scatter(pipeline->base + (to.origin + x * to.x_step + top * to.y_step), to.y_step, to,
                pipeline->band + (size_t)x * pixel_size, row_size, held, sample_size);
}

/* Returns the row itself if there is no room for its inverse. */
static const uint8_t *invert(uint8_t *room, const uint8_t *row, uint32_t width)
{
    for (size_t i = 0; room && i < 4 * (size_t)width; i++)
        room[i] = (uint8_t)~row[i];
    return room ? room : row;
}

void odct_pipeline_take(odct_pipeline *pipeline, const uint8_t *row)
{
    if (pipeline->converted) {
        odct_host_convert(pipeline->plan, row, pipeline->converted);
        row = pipeline->converted;
    }
    row = invert(pipeline->inverted[0], row, pipeline->plan->steps->width);
    if (pipeline->reducer.step)
        row = odct_reducer_take(&pipeline->reducer, row);
    /* A row goes down as far as it can. Then the lowest resampler that has another gives it. */
    for (uint32_t depth = 0; row || depth > 0;) {
        if (row && depth == pipeline->resampler_count)
            store(pipeline, invert(pipeline->inverted[1], row, pipeline->width));
        else if (row)
            odct_resampler_take(&pipeline->resamplers[depth++], row);
        else
            depth--;
        row = depth ? odct_resampler_next(&pipeline->resamplers[depth - 1]) : NULL;
    }
}

odct_status odct_pipeline_finish(odct_pipeline *pipeline, odct_file *file, odct_error *error)
{
    const odct_plan *plan = pipeline->plan;
    if (pipeline->unfinished)
        odct_host_finish(plan, pipeline->unfinished, pipeline->output, pipeline->output_surface);
    if (!pipeline->compressor)
        return ODCT_OK;
    if (pipeline->holds_all)
        odct_compressor_take(pipeline->compressor, pipeline->output,
                             (size_t)plan->shape.width * plan->channels, plan->shape.height);
    return odct_compressor_finish(pipeline->compressor, &file->bytes, &file->size, error);
}
