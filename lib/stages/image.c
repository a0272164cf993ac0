/* Describing all the device's work on one image: its source, its planes, then its pixels. */
#include "stages/image.h"

#include "stages/entropy.h"
#include "stages/idct.h"
#include "stages/pixels.h"
#include "util/numbers.h"

/* The colour kernel loads this far before the first sample that it needs, and after the last. */
enum { SAMPLE_MARGIN = 32 };

typedef struct range {
    uint32_t first, count;
} range;

/* The blocks along one axis that pixels `start` to `start + length - 1` depend on. */
static range needed_blocks(uint32_t start, uint32_t length, uint32_t ratio, uint32_t samples,
                           uint32_t idct_size)
{
    const uint32_t neighbours = ratio == 2; /* For fancy upsampling. */
    const uint32_t low = start / ratio - (start / ratio ? neighbours : 0);
    const uint32_t high = ODCT_MIN((start + length - 1) / ratio + neighbours, samples - 1);
    return (range){low / idct_size, high / idct_size - low / idct_size + 1};
}

/* Completes a plane whose source is set, and returns where its samples will be. */
static odct_samples place_plane(odct_layout *layout, const odct_recipe *recipe, odct_plane *plane)
{
    const odct_sampling *from = &recipe->sampling[plane->component];
    const uint32_t size = from->idct_size;
    odct_rect window = recipe->window;
    if (recipe->shape.format == ODCT_FORMAT_YCBCR_PLANES)
        window = (odct_rect){0, 0, from->width, from->height};
    const range x = needed_blocks(window.left, window.width, from->x_ratio, from->width, size);
    const range y = needed_blocks(window.top, window.height, from->y_ratio, from->height, size);
    plane->left = x.first;
    plane->top = y.first;
    plane->blocks_wide = x.count;
    plane->blocks = x.count * y.count;
    plane->size = size;

    /* A sample's address is aligned as its column in the whole plane is. */
    const uint32_t indent = x.first * size % 8;
    plane->pitch = ODCT_ROUND_UP(indent + x.count * size, ODCT_ALIGNMENT);
    const uint64_t bytes = (uint64_t)plane->pitch * y.count * size + 2 * (uint64_t)SAMPLE_MARGIN;
    plane->samples = odct_reserve_work(layout, bytes) + SAMPLE_MARGIN + indent;
    return (odct_samples){
        .origin = plane->samples - x.first * size - y.first * size * plane->pitch,
        .pitch = plane->pitch,
        .width = from->width,
        .height = from->height,
        .upsampling = from->upsampling,
        .x_ratio = from->x_ratio,
        .y_ratio = from->y_ratio,
    };
}

odct_outcome odct_describe_image(odct_layout *layout, const odct_image *image, odct_offset flags,
                                 odct_target target)
{
    static const odct_stage producers[ODCT_SOURCE_COUNT] = {
        [ODCT_SOURCE_SEQUENTIAL] = ODCT_STAGE_EXPAND_SEQUENTIAL,
        [ODCT_SOURCE_PROGRESSIVE] = ODCT_STAGE_EXPAND_PROGRESSIVE,
        [ODCT_SOURCE_LIBJPEG] = ODCT_STAGE_IMPORT,
    };
    odct_plane planes[ODCT_MAX_COMPONENTS] = {0};
    const odct_outcome outcome = odct_describe_source(layout, image, flags, planes);
    if (outcome != ODCT_DONE)
        return outcome;

    odct_samples samples[ODCT_MAX_COMPONENTS] = {{0}};
    for (uint32_t c = 0; c < image->recipe.components; c++) {
        odct_plane *plane = &planes[c];
        plane->flags = flags;
        plane->component = c;
        samples[c] = place_plane(layout, &image->recipe, plane);
        plane->fused = image->fuse && plane->size == 8 && image->source != ODCT_SOURCE_LIBJPEG;
        odct_describe_plane(layout, plane, producers[image->source]);
    }
    const bool described = odct_describe_pixels(layout, &image->recipe, samples, flags, target);
    return described ? ODCT_DONE : ODCT_NO_HOST_MEMORY;
}

odct_outcome odct_outcome_of(odct_flags flags)
{
    if (flags.unsettled)
        return ODCT_UNSETTLED;
    if (flags.irregular)
        return ODCT_IRREGULAR;
    return flags.out_of_range ? ODCT_OUT_OF_RANGE : ODCT_DONE;
}
