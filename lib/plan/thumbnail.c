/* Pillow's thumbnail(): the IDCT and then whole factors shrink the image for as long as twice the
 * final size remains, and a filter does the rest. */
#include "plan/thumbnail.h"

#include "plan/plan.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>

/* With factors up to this, a cell's sum has 32 bits. Pillow's overflows beyond. */
enum { MAX_FACTOR = 4095, GAP = 2 };

static odct_status check(const odct_options *options, odct_error *error)
{
    if (options->scale_num != options->scale_denom || options->crop_x || options->crop_y ||
        options->crop_width || options->crop_height || options->shorter_side ||
        options->longer_side || options->window_x || options->window_y || options->window_width ||
        options->window_height || options->anchor || options->pad ||
        options->resize_like != ODCT_RESIZE_LIKE_PILLOW)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "a thumbnail takes no scale, crop, shorter or longer side, window, anchor or "
            "padding, and is resized as by Pillow");
    if (options->width - 1 >= ODCT_MAX_FILE_SIDE || options->height - 1 >= ODCT_MAX_FILE_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "size %ux%u: each side must be from 1 to %d",
                         options->width, options->height, ODCT_MAX_FILE_SIDE);
    return odct_check_filter(options, error);
}

/* The other side is the whole number that keeps the proportions best, and the lower of two. */
static void shrink_into(const uint32_t stored[2], const uint32_t box[2], uint32_t size[2])
{
    const bool fits = stored[0] <= box[0] && stored[1] <= box[1];
    size[0] = fits ? stored[0] : box[0];
    size[1] = fits ? stored[1] : box[1];
    if (fits)
        return;
    const double aspect = (double)stored[0] / stored[1], x = box[0], y = box[1];
    const bool is_tall = x / y >= aspect;
    const double exact = is_tall ? y * aspect : x / aspect;
    const double low = fmax(floor(exact), 1), high = fmax(ceil(exact), 1);
    const bool is_low = is_tall ? fabs(aspect - low / y) <= fabs(aspect - high / y)
                                : fabs(aspect - x / low) <= fabs(aspect - x / high);
    size[!is_tall] = (uint32_t)(is_low ? low : high);
}

/* As ImageOps.cover. */
static void cover(const uint32_t stored[2], const uint32_t box[2], uint32_t size[2])
{
    const double aspect = (double)stored[0] / stored[1], box_aspect = (double)box[0] / box[1];
    size[0] = box[0];
    size[1] = box[1];
    if (aspect < box_aspect)
        size[1] = (uint32_t)nearbyint((double)stored[1] / stored[0] * box[0]);
    else if (aspect > box_aspect)
        size[0] = (uint32_t)nearbyint(aspect * box[1]);
}

/* The last scaled or reduced pixel stands for less than the others, so the extent is fractional. */
static odct_axis choose_axis(uint32_t stored, uint32_t denominator, uint32_t size, uint32_t *factor)
{
    const double extent = (double)stored / denominator;
    *factor = ODCT_CLAMP((uint32_t)(extent / size / GAP), 1, MAX_FACTOR);
    odct_axis axis = {.inputs = ODCT_DIV_UP(ODCT_DIV_UP(stored, denominator), *factor),
                      .outputs = size,
                      .count = size};
    const float reduced = (float)(extent / *factor);
    axis.extent = reduced == (float)axis.inputs ? 0 : reduced;
    return axis;
}

odct_status odct_thumbnail_choose(const odct_options *options, const odct_frame *frame,
                                  bool transposes, uint32_t *denominator, odct_geometry *geometry,
                                  odct_error *error)
{
    const odct_status status = check(options, error);
    if (status != ODCT_OK)
        return status;
    const bool covers = options->resize == ODCT_RESIZE_THUMBNAIL_COVER;
    const uint32_t stored[2] = {frame->width, frame->height};
    const uint32_t upright[2] = {options->width, options->height};
    const uint32_t box[2] = {upright[transposes], upright[!transposes]};
    uint32_t size[2], start[2] = {0}, length[2];
    (covers ? cover : shrink_into)(stored, box, size);

    const uint32_t spare = ODCT_MIN(stored[0] / (GAP * box[0]), stored[1] / (GAP * box[1]));
    for (*denominator = odct_is_lossless(frame) ? 1 : 8; *denominator > ODCT_MAX(spare, 1);)
        *denominator /= 2;
    odct_axis *axes = geometry->axis;
    for (int i = 0; i < 2; i++) {
        axes[i] = choose_axis(stored[i], *denominator, size[i], &geometry->reduction[i]);
        axes[i].filter = options->filter;
        axes[i].count = covers ? box[i] : size[i];
        axes[i].first = (size[i] - axes[i].count) / 2;
    }
    geometry->canvas = (odct_rect){0, 0, axes[transposes].count, axes[!transposes].count};
    geometry->down_first = odct_resizes_down_first(&axes[0], &axes[1], options->pillow);
    for (int i = 0; i < 2; i++) {
        odct_axis_narrow(&axes[i], &start[i], &length[i]);
        start[i] *= geometry->reduction[i];
        length[i] = ODCT_MIN(length[i] * geometry->reduction[i],
                             ODCT_DIV_UP(stored[i], *denominator) - start[i]);
    }
    geometry->cut = (odct_rect){start[0], start[1], length[0], length[1]};
    const int first = geometry->down_first;
    geometry->peak_pixels =
        (uint64_t)axes[first].count * ODCT_MAX(length[!first], axes[!first].count);
    return ODCT_OK;
}
