/* The host side of the kernels that make pixels. Each step writes either a raster for the next one
 * or, if it is the last, the target. Flips cost no step: they are negative strides. */
#include "stages/pixels.h"

#include "util/numbers.h"

#include <string.h>

odct_raster odct_reserve_raster(odct_layout *layout, uint32_t width, uint32_t height,
                                uint32_t channels)
{
    odct_raster raster = {.width = width, .height = height, .pixel_size = channels > 1 ? 4 : 1};
    raster.pitch = ODCT_ROUND_UP(width * raster.pixel_size, ODCT_ALIGNMENT);
    raster.origin = odct_reserve_work(layout, (uint64_t)raster.pitch * height);
    return raster;
}

static void describe_coloring(odct_layout *layout, odct_coloring *job, odct_rect window)
{
    const odct_samples *from = job->from;
    const bool is_usual = job->components > 1 && from[0].upsampling == ODCT_COPY &&
                          from[1].upsampling == from[2].upsampling;
    job->usual_chroma = is_usual ? from[1].upsampling : ODCT_REPLICATE;
    job->left = window.left;
    job->top = window.top;
    job->width = window.width;
    job->height = window.height;
    job->tiles_wide = ODCT_DIV_UP(window.left % 8 + window.width, ODCT_COLOR_TILE_WIDTH);
    const uint64_t tiles_high = ODCT_DIV_UP(window.height, ODCT_COLOR_TILE_HEIGHT);
    odct_add_tiles(layout, ODCT_STAGE_COLOR, odct_put(layout, job, sizeof *job),
                   job->tiles_wide * tiles_high);
}

void odct_describe_transposition(odct_layout *layout, odct_raster from, odct_surface to,
                                 odct_offset flags)
{
    const uint32_t tiles_wide =
        ODCT_DIV_UP(from.width * from.pixel_size, ODCT_TRANSPOSE_TILE_BYTES);
    const uint64_t tiles_high = ODCT_DIV_UP(from.height, ODCT_TRANSPOSE_TILE_ROWS);
    const odct_transposition job = {
        .to = to, .from = from, .flags = flags, .tiles_wide = tiles_wide};
    odct_add_tiles(layout, ODCT_STAGE_TRANSPOSE, odct_put(layout, &job, sizeof job),
                   tiles_wide * tiles_high);
}

static bool describe_resampling(odct_layout *layout, const odct_recipe *recipe, uint32_t pass,
                                odct_resampling *job)
{
    const odct_axis axis = recipe->axis[job->vertical];
    const uint64_t taps = odct_longest_span(axis, recipe->filter);
    const uint64_t across = job->vertical ? job->from.width : job->from.height;
    job->outputs = axis.count;
    job->spans = odct_reserve_upload(layout, axis.count * sizeof(odct_span));
    job->weights = odct_reserve_upload(layout, taps * axis.count * sizeof(int32_t));
    odct_add_tiles(layout, pass ? ODCT_STAGE_SECOND_RESAMPLE : ODCT_STAGE_FIRST_RESAMPLE,
                   odct_put(layout, job, sizeof *job),
                   ODCT_DIV_UP(across * axis.count, ODCT_RESAMPLE_TILE));
    return !layout->staging ||
           odct_resize_weights(axis, recipe->filter, (odct_span *)(layout->staging + job->spans),
                               (int32_t *)(layout->staging + job->weights));
}

static odct_surface target_surface(const odct_recipe *recipe, uint32_t plane, odct_target target)
{
    const odct_shape *shape = &recipe->shape;
    odct_surface surface = odct_shape_surface(shape, plane, target.origin, target.pitch);
    surface.external = target.external;
    return odct_flip_surface(surface, shape->width, shape->height, recipe->mirror, false);
}

/* The steps still to be described, and what the latest one wrote. */
typedef struct sequence {
    odct_layout *layout;
    const odct_recipe *recipe;
    odct_target target;
    uint32_t steps_left;
    odct_raster latest;
} sequence;

static odct_surface next_surface(sequence *steps, uint32_t width, uint32_t height)
{
    if (--steps->steps_left == 0)
        return target_surface(steps->recipe, 0, steps->target);
    steps->latest = odct_reserve_raster(steps->layout, width, height, steps->recipe->channels);
    return odct_packed_surface(steps->latest.origin, steps->latest.pitch, steps->latest.pixel_size);
}

static void describe_own_planes(odct_layout *layout, const odct_recipe *recipe,
                                const odct_samples *samples, odct_offset flags, odct_target target)
{
    for (uint32_t c = 0; c < recipe->components; c++) {
        odct_coloring job = {
            .to = target_surface(recipe, c, target), .flags = flags, .components = 1};
        job.from[0] = samples[c];
        describe_coloring(layout, &job, (odct_rect){0, 0, samples[c].width, samples[c].height});
    }
}

bool odct_describe_pixels(odct_layout *layout, const odct_recipe *recipe,
                          const odct_samples samples[ODCT_MAX_COMPONENTS], odct_offset flags,
                          odct_target target)
{
    if (recipe->shape.format == ODCT_FORMAT_YCBCR_PLANES) {
        describe_own_planes(layout, recipe, samples, flags, target);
        return true;
    }
    sequence steps = {layout, recipe, target, 1 + recipe->transpose + recipe->passes, {0}};
    uint32_t size[2] = {recipe->axis[0].inputs, recipe->axis[1].inputs};

    odct_coloring coloring = {
        .to = next_surface(&steps, recipe->window.width, recipe->window.height),
        .flags = flags,
        .conversion = recipe->conversion,
        .components = recipe->components,
    };
    memcpy(coloring.from, samples, sizeof coloring.from);
    if (recipe->transpose) {
        const odct_raster from = steps.latest;
        const odct_surface to = next_surface(&steps, size[0], size[1]);
        odct_describe_transposition(
            layout, from, odct_flip_surface(to, size[0], size[1], recipe->flip_x, recipe->flip_y),
            flags);
    } else {
        coloring.to =
            odct_flip_surface(coloring.to, size[0], size[1], recipe->flip_x, recipe->flip_y);
    }
    describe_coloring(layout, &coloring, recipe->window);

    for (uint32_t pass = 0; pass < recipe->passes; pass++) {
        odct_resampling job = {
            .from = steps.latest, .flags = flags, .vertical = recipe->vertical[pass]};
        size[job.vertical] = recipe->axis[job.vertical].count;
        job.to = next_surface(&steps, size[0], size[1]);
        if (!describe_resampling(layout, recipe, pass, &job))
            return false;
    }
    return true;
}
