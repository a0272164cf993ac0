/* Reserving the colour kernels. */
#include "device/color.h"

#include "plan/precision.h"
#include "plan/video.h"
#include "util/numbers.h"

static odct_samples complete_samples(odct_samples samples, const odct_sampling *sampling)
{
    samples.width = sampling->width;
    samples.height = sampling->height;
    samples.upsampling = sampling->upsampling;
    samples.x_ratio = sampling->x_ratio;
    samples.y_ratio = sampling->y_ratio;
    return samples;
}

static odct_coloring *reserve_coloring(odct_booking *booking, odct_stage stage, odct_rect region,
                                       odct_surface to)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_coloring));
    order->coloring = (odct_coloring){
        .to = to,
        .flags = booking->flags,
        .left = region.left,
        .top = region.top,
        .width = region.width,
        .height = region.height,
        .tiles_wide = ODCT_DIV_UP(region.left % 8 + region.width, ODCT_COLOR_TILE_WIDTH),
        .components = 1,
    };
    const uint64_t tiles_high =
        ODCT_DIV_UP((region.top + 1) % 2 + region.height, ODCT_COLOR_TILE_HEIGHT);
    odct_reserve_tiles(booking, order, stage, order->coloring.tiles_wide * tiles_high);
    return &order->coloring;
}

static bool takes_short_way(const odct_plan *plan, const odct_samples *samples)
{
    const odct_sampling *sampling = plan->planes.sampling;
    const uint32_t chroma = sampling[1].upsampling;
    return (plan->conversion | ODCT_SWAP_RED_BLUE) == (ODCT_YCC_TO_RGB | ODCT_SWAP_RED_BLUE) &&
           sampling[0].upsampling == ODCT_COPY && sampling[2].upsampling == chroma &&
           samples[1].pitch == samples[2].pitch && chroma != ODCT_FANCY_H1V2 &&
           chroma != ODCT_REPLICATE;
}

void odct_reserve_color(odct_booking *booking, const odct_plan *plan,
                        const odct_samples samples[ODCT_MAX_COMPONENTS], odct_surface to)
{
    const odct_stage stage = plan->form.sample_size == 2      ? ODCT_STAGE_DEEP_COLOR
                             : takes_short_way(plan, samples) ? ODCT_STAGE_COLOR_YCC
                                                              : ODCT_STAGE_COLOR;
    odct_coloring *job = reserve_coloring(booking, stage, plan->region, to);
    job->conversion =
        plan->conversion | (odct_opaque(plan->planes.precision) > 4095 ? ODCT_WIDE_ALPHA : 0);
    job->components = plan->planes.count;
    for (uint32_t c = 0; c < job->components; c++)
        job->from[c] = complete_samples(samples[c], &plan->planes.sampling[c]);
}

void odct_reserve_video_plane(odct_booking *booking, const odct_plan *plan, uint32_t index,
                              const odct_samples samples[ODCT_MAX_COMPONENTS], odct_surface to)
{
    const odct_video_plane plane = odct_plan_video_plane(plan, index);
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
