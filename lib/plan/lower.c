/* The one place that knows the order in which the options apply. */
#include "plan/lower.h"

#include "steps/draft.h"
#include "steps/surface.h"
#include "util/error.h"

#include <string.h>

static bool has_crop(const odct_options *options)
{
    return options->crop_x || options->crop_y || options->crop_width || options->crop_height;
}

static bool has_window(const odct_options *options)
{
    return options->window_x || options->window_y || options->window_width ||
           options->window_height;
}

static odct_status check(const odct_options *options, odct_error *error)
{
    const bool is_center = options->resize == ODCT_RESIZE_CENTER;
    const uint32_t *fill = options->fill;
    if (options->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_options sets a field that needs a newer version of octodct");
    if (options->step_count > ODCT_MAX_STEPS || (options->step_count && !options->steps))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "step_count is %zu: give that many `steps`, and at most %d",
                         options->step_count, ODCT_MAX_STEPS);
    if (options->trim && !odct_format_is_coefficients(options->format))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`trim` is for the formats of coefficients");
    if (options->lookup_length && !options->lookup)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "there is a lookup_length, but no lookup");
    if (!options->pad && (fill[0] || fill[1] || fill[2] || fill[3]))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`fill` needs `pad`");
    if (odct_is_thumbnail(options->resize) &&
        (options->scale_num != options->scale_denom || has_crop(options) || has_window(options)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a thumbnail takes no scale, crop or window");
    if (is_center && has_window(options))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "ODCT_RESIZE_CENTER takes no window");
    if (!is_center && !has_window(options) && (options->pad || options->anchor))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "`pad` and `anchor` need a window or ODCT_RESIZE_CENTER");
    return ODCT_OK;
}

static odct_step *add(odct_lowered *lowered, odct_step_kind kind)
{
    odct_step *step = &lowered->steps[lowered->count++];
    step->kind = kind;
    return step;
}

/* Settings without a kind of resize make a step too, so that they are checked. */
static void add_resize(odct_lowered *lowered, const odct_options *options, bool swaps_sides)
{
    odct_resize_step resize = {.mode = options->resize,
                               .width = swaps_sides ? options->height : options->width,
                               .height = swaps_sides ? options->width : options->height,
                               .shorter_side = options->shorter_side,
                               .longer_side = options->longer_side,
                               .filter = options->filter,
                               .like = options->resize_like,
                               .pillow = options->pillow};
    if (resize.mode == ODCT_RESIZE_CENTER) {
        resize.mode = ODCT_RESIZE_SHORTER;
        resize.width = resize.height = 0;
    }
    if (resize.mode || resize.width || resize.height || resize.shorter_side || resize.longer_side ||
        resize.like)
        add(lowered, ODCT_STEP_RESIZE)->as.resize = resize;
}

static void add_window(odct_lowered *lowered, const odct_options *options)
{
    const bool is_center = options->resize == ODCT_RESIZE_CENTER;
    if (!is_center && !has_window(options))
        return;
    odct_crop_step *crop = &add(lowered, ODCT_STEP_CROP)->as.crop;
    *crop = (odct_crop_step){.x = options->window_x,
                             .y = options->window_y,
                             .width = is_center ? options->width : options->window_width,
                             .height = is_center ? options->height : options->window_height,
                             .anchor = is_center && !options->anchor ? ODCT_ANCHOR_CENTER
                                                                     : options->anchor,
                             .pad = options->pad};
    memcpy(crop->fill, options->fill, sizeof crop->fill);
}

odct_status odct_lower_options(const odct_options *options, uint32_t orientation,
                               odct_lowered *lowered, odct_error *error)
{
    const odct_status status = check(options, error);
    if (status != ODCT_OK)
        return status;
    lowered->count = 0;
    /* Pillow shrinks a thumbnail as it is stored, and turns it afterwards. */
    const bool resizes_first = odct_is_thumbnail(options->resize);
    if (resizes_first)
        add_resize(lowered, options, options->orient && orientation >= ODCT_TURN_TRANSPOSE);
    if (options->orient)
        add(lowered, ODCT_STEP_ORIENT);
    if (has_crop(options))
        add(lowered, ODCT_STEP_CROP)->as.crop = (odct_crop_step){.x = (int32_t)options->crop_x,
                                                                 .y = (int32_t)options->crop_y,
                                                                 .width = options->crop_width,
                                                                 .height = options->crop_height};
    if (!resizes_first)
        add_resize(lowered, options, false);
    /* The lookup comes before the window, whose fill is not to be looked up. */
    if (options->lookup || options->lookup_bits)
        add(lowered, ODCT_STEP_LOOKUP)->as.lookup =
            (odct_lookup_step){options->lookup, options->lookup_bits, options->lookup_length};
    add_window(lowered, options);
    if (options->mirror)
        add(lowered, ODCT_STEP_TURN)->as.turn =
            options->bottom_up ? ODCT_TURN_180 : ODCT_TURN_MIRROR;
    else if (options->bottom_up)
        add(lowered, ODCT_STEP_TURN)->as.turn = ODCT_TURN_BOTTOM_UP;

    if (odct_format_is_ycbcr(options->format) &&
        (lowered->count || options->step_count || options->srgb))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "YCbCr planes take a scale, but no orientation, crop, resize, window, "
                         "mirror, bottom-up, lookup or other step");
    return ODCT_OK;
}
