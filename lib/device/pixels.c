/* Reserving the kernels that run a plan's steps. Each writes either a raster for the next one or,
 * if it is the last, the target. */
#include "device/pixels.h"

#include "device/weights.h"
#include "plan/precision.h"
#include "plan/thumbnail.h"
#include "plan/video.h"
#include "util/numbers.h"

#include <string.h>

/* A tile of quads is at most this wide, so that its rows share their inputs. */
enum { MAX_TILE_QUADS_WIDE = 256 };

odct_raster odct_reserve_raster(odct_booking *booking, uint32_t width, uint32_t height,
                                uint32_t channels, uint32_t sample_size)
{
    const uint32_t pixel_size = (channels > 1 ? 4 : 1) * sample_size;
    const uint64_t pitch = ODCT_ROUND_UP((uint64_t)width * pixel_size, ODCT_ALIGNMENT);
    return (odct_raster){odct_reserve(booking, ODCT_PART_SCRATCH, pitch * height), (uint32_t)pitch,
                         width, height, pixel_size};
}

static bool is_deep(odct_raster raster)
{
    return raster.pixel_size == 2 || raster.pixel_size == 8;
}

static odct_surface surface_of(odct_raster raster)
{
    const uint32_t sample_size = is_deep(raster) ? 2 : 1;
    return odct_interleaved_surface(raster.origin, raster.pitch, raster.pixel_size / sample_size,
                                    sample_size);
}

static odct_samples complete_samples(odct_samples samples, const odct_sampling *sampling)
{
    samples.width = sampling->width;
    samples.height = sampling->height;
    samples.upsampling = sampling->upsampling;
    samples.x_ratio = sampling->x_ratio;
    samples.y_ratio = sampling->y_ratio;
    return samples;
}

static odct_coloring *reserve_coloring(odct_booking *booking, odct_stage stage, odct_rect window,
                                       odct_surface to)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_coloring));
    order->coloring = (odct_coloring){
        .to = to,
        .flags = booking->flags,
        .left = window.left,
        .top = window.top,
        .width = window.width,
        .height = window.height,
        .tiles_wide = ODCT_DIV_UP(window.left % 8 + window.width, ODCT_COLOR_TILE_WIDTH),
        .components = 1,
    };
    const uint64_t tiles_high =
        ODCT_DIV_UP((window.top + 1) % 2 + window.height, ODCT_COLOR_TILE_HEIGHT);
    odct_reserve_tiles(booking, order, stage, order->coloring.tiles_wide * tiles_high);
    return &order->coloring;
}

static bool takes_short_way(const odct_plan *plan, const odct_samples *samples)
{
    const odct_sampling *sampling = plan->planes.sampling;
    const uint32_t chroma = sampling[1].upsampling;
    return (plan->steps->color.conversion | ODCT_SWAP_RED_BLUE) ==
               (ODCT_YCC_TO_RGB | ODCT_SWAP_RED_BLUE) &&
           sampling[0].upsampling == ODCT_COPY && sampling[2].upsampling == chroma &&
           samples[1].pitch == samples[2].pitch && chroma != ODCT_FANCY_H1V2 &&
           chroma != ODCT_REPLICATE;
}

static void reserve_color(odct_booking *booking, const odct_plan *plan, const odct_samples *samples,
                          odct_surface to)
{
    const odct_step *step = plan->steps;
    const odct_stage stage = odct_plan_sample_size(plan) == 2 ? ODCT_STAGE_DEEP_COLOR
                             : takes_short_way(plan, samples) ? ODCT_STAGE_COLOR_YCC
                                                              : ODCT_STAGE_COLOR;
    odct_coloring *job = reserve_coloring(
        booking, stage, (odct_rect){step->color.left, step->color.top, step->width, step->height},
        to);
    job->conversion =
        step->color.conversion | (odct_opaque(plan->planes.precision) > 4095 ? ODCT_WIDE_ALPHA : 0);
    job->components = plan->planes.count;
    for (uint32_t c = 0; c < job->components; c++)
        job->from[c] = complete_samples(samples[c], &plan->planes.sampling[c]);
}

static void reserve_reduction(odct_booking *booking, const odct_plan *plan, const odct_step *step,
                              odct_raster from, odct_raster to)
{
    const uint32_t width = step->reduce.x, height = step->reduce.y;
    const uint32_t last_width = from.width - (to.width - 1) * width;
    const uint32_t last_height = from.height - (to.height - 1) * height;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_reduction));
    order->reduction = (odct_reduction){
        .to = to,
        .from = from,
        .flags = booking->flags,
        .cell_width = width,
        .cell_height = height,
        .inversion = plan->inverts ? UINT32_MAX : 0,
        .factors = {odct_reduction_factor(width * height),
                    odct_reduction_factor(last_width * height),
                    odct_reduction_factor(width * last_height),
                    odct_reduction_factor(last_width * last_height)},
    };
    odct_reserve_tiles(booking, order, ODCT_STAGE_REDUCE,
                       ODCT_DIV_UP((uint64_t)to.width * to.height, ODCT_REDUCE_TILE));
}

static void fill_resampling(const odct_order *order, const odct_filling *filling)
{
    ((odct_resampling *)(filling->staging + order->at))->weights =
        odct_weights_find(filling->weights, order->subject);
}

static void reserve_resampling(odct_booking *booking, const odct_plan *plan, const odct_step *step,
                               odct_raster from, odct_surface to)
{
    const bool vertical = step->resample.vertical;
    const uint32_t wide = vertical ? (uint32_t)ODCT_DIV_UP((uint64_t)step->width, 4) : step->width;
    const uint32_t high =
        vertical ? step->height : (uint32_t)ODCT_DIV_UP((uint64_t)step->height, 4);
    const uint32_t tile_width = ODCT_MIN(wide, MAX_TILE_QUADS_WIDE);
    const uint32_t tile_height = ODCT_RESAMPLE_TILE / tile_width;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_resampling));
    order->resampling = (odct_resampling){
        .to = to,
        .from = from,
        .flags = booking->flags,
        .vertical = vertical,
        .channels = plan->channels,
        .inversion = plan->inverts ? UINT32_MAX : 0,
        .outputs = step->resample.axis.count,
        .quads_wide = wide,
        .quads_high = high,
        .tile_width = tile_width,
        .tile_height = tile_height,
        .tiles_wide = (uint32_t)ODCT_DIV_UP((uint64_t)wide, tile_width),
    };
    order->fill = fill_resampling;
    order->subject = &step->resample.axis;
    booking->layout.weights += odct_weights_size(&step->resample.axis);
    const bool is_second = step[-1].kind == ODCT_STEP_RESAMPLE;
    odct_reserve_tiles(booking, order,
                       is_second ? ODCT_STAGE_SECOND_RESAMPLE : ODCT_STAGE_FIRST_RESAMPLE,
                       order->resampling.tiles_wide * ODCT_DIV_UP((uint64_t)high, tile_height));
}

void odct_reserve_transposition(odct_booking *booking, odct_raster from, odct_surface to)
{
    const uint64_t wide =
        ODCT_DIV_UP((uint64_t)from.width * from.pixel_size, ODCT_TRANSPOSE_TILE_BYTES);
    const uint64_t high = ODCT_DIV_UP((uint64_t)from.height, ODCT_TRANSPOSE_TILE_ROWS);
    odct_order *order = odct_reserve_order(booking, sizeof(odct_transposition));
    order->transposition = (odct_transposition){
        .to = to, .from = from, .flags = booking->flags, .tiles_wide = (uint32_t)wide};
    odct_reserve_tiles(booking, order,
                       is_deep(from) ? ODCT_STAGE_DEEP_TRANSPOSE : ODCT_STAGE_TRANSPOSE,
                       wide * high);
}

/* The bytes of a channel's part of the table. */
static size_t table_size(const odct_finishing *job)
{
    return (size_t)job->table_length * job->sample_size;
}

/* What no sample of this file can reach stays behind. */
static void fill_table(const odct_order *order, const odct_filling *filling)
{
    const odct_finishing *job = &order->finishing;
    const odct_step *step = order->subject;
    const uint8_t *table = step->finish.lookup;
    const size_t size = table_size(job),
                 given = (size_t)step->finish.lookup_length * job->sample_size;
    for (size_t c = 0; c < job->to.channels; c++)
        memcpy(filling->staging + job->table + c * size, table + c * given, size);
}

static void reserve_finishing(odct_booking *booking, const odct_plan *plan, const odct_step *step,
                              odct_raster from, odct_surface to)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_finishing));
    odct_finishing *job = &order->finishing;
    *job = (odct_finishing){
        .to = to,
        .from = from,
        .flags = booking->flags,
        .sample_size = plan->shape.bits / 8,
        .left = step->finish.left,
        .top = step->finish.top,
        .width = step->width,
        .height = step->height,
        .tiles_wide = ODCT_DIV_UP(step->width * to.channels, ODCT_FINISH_TILE_SAMPLES),
        .table_length = odct_sample_values(plan->planes.precision, plan->planes.is_lossless),
    };
    memcpy(job->fill, step->finish.fill, sizeof job->fill);
    if (step->finish.lookup) {
        job->table = odct_reserve(booking, ODCT_PART_UPLOAD, to.channels * table_size(job));
        order->fill = fill_table;
        order->subject = step;
    }
    odct_reserve_tiles(booking, order, is_deep(from) ? ODCT_STAGE_DEEP_FINISH : ODCT_STAGE_FINISH,
                       job->tiles_wide *
                           ODCT_DIV_UP((uint64_t)step->height, ODCT_FINISH_TILE_ROWS));
}

static odct_surface target_surface(const odct_plan *plan, uint32_t plane, odct_target target)
{
    odct_surface surface = odct_plan_surface(plan, plane, target.origin, target.pitch);
    surface.external = target.external;
    return surface;
}

static void reserve_own_planes(odct_booking *booking, const odct_plan *plan,
                               const odct_samples *samples, odct_target target)
{
    for (uint32_t i = 0; i < plan->shape.planes; i++) {
        const odct_video_plane plane = odct_plan_video_plane(plan, i);
        odct_surface to = target_surface(plan, i, target);
        to.x_step = to.channels = plane.count;
        odct_coloring *job = reserve_coloring(booking, ODCT_STAGE_COLOR,
                                              (odct_rect){0, 0, plane.width, plane.height}, to);
        job->components = plane.count;
        for (uint32_t k = 0, c = plane.first; k < plane.count; k++, c++) {
            odct_samples *from = &job->from[k];
            *from = complete_samples(samples[c], &plan->planes.sampling[c]);
            from->x_ratio = plane.x_ratio;
            from->y_ratio = plane.y_ratio;
            if (c >= plan->planes.count)
                from->upsampling = ODCT_NEUTRAL;
            else if (plane.x_ratio * plane.y_ratio > 1)
                from->upsampling = ODCT_AVERAGE;
        }
    }
}

void odct_reserve_steps(odct_booking *booking, const odct_plan *plan,
                        const odct_samples samples[ODCT_MAX_COMPONENTS], odct_target target)
{
    const odct_step *last = &plan->steps[plan->step_count - 1];
    last -= last->kind == ODCT_STEP_ENCODE;
    last -= last->kind == ODCT_STEP_FLIP;
    odct_raster made = {0};
    for (const odct_step *step = plan->steps; step <= last; step++) {
        if (step->kind == ODCT_STEP_FLIP)
            continue;
        const odct_raster from = made;
        if (step != last)
            made = odct_reserve_raster(booking, step->width, step->height, plan->channels,
                                       odct_plan_sample_size(plan));
        odct_surface to = step == last ? target_surface(plan, 0, target) : surface_of(made);
        if (step != last && step[1].kind == ODCT_STEP_FLIP)
            to = odct_plan_flip(plan, to);
        switch (step->kind) {
        case ODCT_STEP_PLANES:
            reserve_own_planes(booking, plan, samples, target);
            break;
        case ODCT_STEP_COLOR:
            reserve_color(booking, plan, samples, to);
            break;
        case ODCT_STEP_REDUCE:
            reserve_reduction(booking, plan, step, from, made);
            break;
        case ODCT_STEP_RESAMPLE:
            reserve_resampling(booking, plan, step, from, to);
            break;
        case ODCT_STEP_TRANSPOSE:
            odct_reserve_transposition(booking, from, to);
            break;
        case ODCT_STEP_FINISH:
            reserve_finishing(booking, plan, step, from, to);
            break;
        case ODCT_STEP_FLIP:
        case ODCT_STEP_ENCODE:
            break;
        }
    }
}
