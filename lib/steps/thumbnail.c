/* Pillow's thumbnail(): the IDCT and then whole factors shrink the image for as long as twice the
 * final size remains, and a filter does the rest. */
#include "steps/draft.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>

/* With factors up to this, a cell's sum has 32 bits. Pillow's overflows beyond. */
enum { MAX_FACTOR = 4095 };

/* This many times the final size is left to the filter. */
enum { GAP = 2 };

uint32_t odct_thumbnail_shrink(const odct_resize_step *step, uint32_t width, uint32_t height)
{
    const uint32_t spare =
        ODCT_MIN(width / GAP / ODCT_MAX(step->width, 1), height / GAP / ODCT_MAX(step->height, 1));
    return spare >= 8 ? 8 : spare >= 4 ? 4 : spare >= 2 ? 2 : 1;
}

/* The other side is the whole number that keeps the proportions best, and the lower of two. */
static void shrink_into(const uint32_t stored[2], const uint32_t box[2], double size[2])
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
    size[!is_tall] = is_low ? low : high;
}

/* As ImageOps.cover. */
static void cover(const uint32_t stored[2], const uint32_t box[2], double size[2])
{
    const double aspect = (double)stored[0] / stored[1], box_aspect = (double)box[0] / box[1];
    size[0] = box[0];
    size[1] = box[1];
    if (aspect < box_aspect)
        size[1] = nearbyint((double)stored[1] / stored[0] * box[0]);
    else if (aspect > box_aspect)
        size[0] = nearbyint(aspect * box[1]);
}

/* The last scaled or reduced pixel stands for less than the others, so the extent is fractional. */
static odct_axis choose_axis(uint32_t stored, uint32_t denominator, uint32_t size,
                             odct_filter filter, uint32_t *factor)
{
    const double extent = (double)stored / denominator;
    const uint32_t most = filter == ODCT_FILTER_NEAREST ? 1 : MAX_FACTOR;
    *factor = ODCT_CLAMP((uint32_t)(extent / size / GAP), 1, most);
    odct_axis axis = {.inputs = ODCT_DIV_UP(ODCT_DIV_UP(stored, denominator), *factor),
                      .outputs = size};
    const float reduced = (float)(extent / *factor);
    axis.extent = reduced == (float)axis.inputs ? 0 : reduced;
    return axis;
}

static void add_reduction(odct_draft *draft, const uint32_t factors[2], const odct_axis axes[2])
{
    if (factors[0] == 1 && factors[1] == 1)
        return;
    odct_operation *operation =
        odct_draft_add(draft, &odct_reduce_type,
                       (odct_form){axes[0].inputs, axes[1].inputs, draft->form.channels, 1});
    operation->reduce.x = factors[0];
    operation->reduce.y = factors[1];
    odct_draft_move(draft, 1.0 / factors[0], 1.0 / factors[1], 0, 0);
}

odct_status odct_append_thumbnail(odct_draft *draft, const odct_step *asked, odct_error *error)
{
    const odct_resize_step *step = &asked->as.resize;
    if (step->like != ODCT_RESIZE_LIKE_PILLOW)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a thumbnail is resized as by Pillow");
    const bool covers = step->mode == ODCT_RESIZE_THUMBNAIL_COVER;
    const uint32_t current[2] = {draft->form.width, draft->form.height};
    const uint32_t *stored = draft->shrunk_by > 1 ? draft->stored : current;
    const uint32_t box[2] = {step->width, step->height};
    double size[2];
    (covers ? cover : shrink_into)(stored, box, size);
    if (size[0] > ODCT_MAX_SIDE || size[1] > ODCT_MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "to cover %ux%u, a side would be over %d",
                         step->width, step->height, ODCT_MAX_SIDE);

    odct_axis axes[2];
    uint32_t factors[2];
    for (int i = 0; i < 2; i++)
        axes[i] =
            choose_axis(stored[i], draft->shrunk_by, (uint32_t)size[i], step->filter, &factors[i]);
    draft->shrunk_by = 1;
    add_reduction(draft, factors, axes);
    odct_draft_resample(draft, axes, step);
    const odct_step center = {
        ODCT_STEP_CROP,
        .as.crop = {.width = box[0], .height = box[1], .anchor = ODCT_ANCHOR_CENTER_FLOOR}};
    return covers ? odct_append_crop(draft, &center, error) : ODCT_OK;
}
