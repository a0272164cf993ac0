/* The sizes that a crop, a resize and a window lead to. */
#include "plan/geometry.h"

#include "util/error.h"
#include "util/numbers.h"

#include <math.h>

/* No side is resized to more, so products of two sides and a pixel's size stay far from 2^64. */
enum { MAX_SIDE = 1 << 24 };

static odct_status choose_crop(const odct_options *options, uint32_t width, uint32_t height,
                               odct_rect *cut, odct_error *error)
{
    *cut = (odct_rect){options->crop_x, options->crop_y, options->crop_width, options->crop_height};
    if (!(cut->left | cut->top | cut->width | cut->height))
        *cut = (odct_rect){0, 0, width, height};
    if (!cut->width || !cut->height || (uint64_t)cut->left + cut->width > width ||
        (uint64_t)cut->top + cut->height > height)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "crop %ux%u+%u+%u must be at least 1x1 and lie inside the %ux%u image",
                         cut->width, cut->height, cut->left, cut->top, width, height);
    return ODCT_OK;
}

/* As ImageOps.contain. Python rounds halves to even, like nearbyint(). */
static void fit(const odct_options *options, odct_axis *x, odct_axis *y)
{
    if (x->inputs <= options->width && y->inputs <= options->height)
        return;
    const double ratio = (double)x->inputs / y->inputs;
    const double box_ratio = (double)options->width / options->height;
    x->outputs = options->width;
    y->outputs = options->height;
    if (ratio > box_ratio)
        y->outputs = (uint32_t)fmax(nearbyint((double)y->inputs / x->inputs * options->width), 1);
    else if (ratio < box_ratio)
        x->outputs = (uint32_t)fmax(nearbyint(ratio * options->height), 1);
}

static odct_status size_by_shorter(const odct_options *options, odct_axis *x, odct_axis *y,
                                   odct_error *error)
{
    odct_axis *shorter = x->inputs <= y->inputs ? x : y, *longer = shorter == x ? y : x;
    uint64_t short_side = options->shorter_side;
    uint64_t long_side = short_side * longer->inputs / shorter->inputs;
    /* transformers' get_size_with_aspect_ratio, to the order of its operations. */
    const double ratio = (double)longer->inputs / shorter->inputs;
    if (options->longer_side && ratio * options->shorter_side > options->longer_side) {
        const double exact = (double)options->longer_side * shorter->inputs / longer->inputs;
        short_side = (uint64_t)fmax(nearbyint(exact), 1);
        long_side = short_side == shorter->inputs && exact > 0.5
                        ? longer->inputs
                        : (uint64_t)fmax(exact * longer->inputs / shorter->inputs, 1);
    }
    if (!short_side || long_side > MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "shorter side %u must be at least 1, and keep the longer within %d",
                         options->shorter_side, MAX_SIDE);
    shorter->outputs = (uint32_t)short_side;
    longer->outputs = (uint32_t)long_side;
    return ODCT_OK;
}

odct_status odct_check_filter(const odct_options *options, odct_error *error)
{
    if ((unsigned)options->resize > ODCT_RESIZE_THUMBNAIL_COVER ||
        (unsigned)options->filter > ODCT_FILTER_LANCZOS)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "unknown resize %d or filter %d: odct_resize goes from 0 to 6, odct_filter to 3",
            (int)options->resize, (int)options->filter);
    if (options->pillow && options->pillow < 100)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "Pillow release %u: give major * 100 + minor, as in 1300",
                         options->pillow);
    return ODCT_OK;
}

static odct_status choose_size(const odct_options *options, odct_axis *x, odct_axis *y,
                               odct_error *error)
{
    const odct_status status = odct_check_filter(options, error);
    if (status != ODCT_OK)
        return status;
    const bool by_shorter =
        options->resize == ODCT_RESIZE_CENTER || options->resize == ODCT_RESIZE_SHORTER;
    const bool has_size =
        options->resize != ODCT_RESIZE_NONE && options->resize != ODCT_RESIZE_SHORTER;
    if ((!has_size && (options->width || options->height)) ||
        (!by_shorter && (options->shorter_side || options->longer_side)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "a width, height or shorter or longer side is set, but `resize` is %d, "
                         "which does not use it",
                         (int)options->resize);
    if ((unsigned)options->resize_like > ODCT_RESIZE_LIKE_TORCH)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown resize_like %d: odct_resize_like goes from 0 to 1",
                         (int)options->resize_like);
    if (options->resize_like == ODCT_RESIZE_LIKE_TORCH && options->filter != ODCT_FILTER_BILINEAR &&
        options->filter != ODCT_FILTER_BICUBIC)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "torch's resize is bilinear or bicubic");
    if (has_size && (options->width - 1 >= MAX_SIDE || options->height - 1 >= MAX_SIDE))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "size %ux%u: each side must be from 1 to %d",
                         options->width, options->height, MAX_SIDE);
    if (by_shorter)
        return size_by_shorter(options, x, y, error);
    if (options->resize == ODCT_RESIZE_FIT)
        fit(options, x, y);
    if (options->resize == ODCT_RESIZE_EXACT) {
        x->outputs = options->width;
        y->outputs = options->height;
    }
    return ODCT_OK;
}

/* torchvision rounds to even where it cuts, and pads less before the image than after it. */
static int64_t anchor_of(odct_anchor anchor, uint32_t size, uint32_t length)
{
    const double half = ((double)size - length) / 2;
    if (anchor == ODCT_ANCHOR_CORNER)
        return 0;
    if (anchor == ODCT_ANCHOR_CENTER_FLOOR)
        return (int64_t)floor(half);
    return (int64_t)(half < 0 ? ceil(half) : nearbyint(half));
}

/* Wants the outputs from `start` on that exist, and returns how many are missing before them. */
static uint32_t clip(odct_axis *axis, int64_t start, uint32_t length)
{
    const int64_t size = axis->outputs, end = start + length;
    axis->first = (uint32_t)ODCT_CLAMP(start, 0, size);
    axis->count = (uint32_t)ODCT_CLAMP(end, 0, size) - axis->first;
    return (uint32_t)(axis->first - start);
}

static odct_status choose_window(const odct_options *options, odct_geometry *geometry,
                                 odct_error *error)
{
    odct_axis *x = &geometry->axis[0], *y = &geometry->axis[1];
    const bool is_center = options->resize == ODCT_RESIZE_CENTER;
    uint32_t width = options->window_width, height = options->window_height;
    if ((unsigned)options->anchor > ODCT_ANCHOR_CENTER_FLOOR)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown anchor %d: odct_anchor goes from 0 to 2", (int)options->anchor);
    if (!(width || height || options->window_x || options->window_y)) {
        if (!is_center && (options->pad || options->anchor))
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "`pad` and `anchor` need a window or ODCT_RESIZE_CENTER");
        width = is_center ? options->width : x->outputs;
        height = is_center ? options->height : y->outputs;
    } else if (is_center || width - 1 >= MAX_SIDE || height - 1 >= MAX_SIDE) {
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "window %ux%u: each side must be from 1 to %d, and ODCT_RESIZE_CENTER "
                         "takes none",
                         width, height, MAX_SIDE);
    }
    const odct_anchor anchor = is_center && !options->anchor ? ODCT_ANCHOR_CENTER : options->anchor;
    geometry->canvas = (odct_rect){
        clip(x, anchor_of(anchor, x->outputs, width) + options->window_x, width),
        clip(y, anchor_of(anchor, y->outputs, height) + options->window_y, height), width, height};
    if (options->pad ? !x->count || !y->count : x->count < width || y->count < height)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the %s %ux%u must %s the resized %ux%u image",
                         anchor ? "centre" : "window", width, height,
                         options->pad ? "overlap" : "lie inside", x->outputs, y->outputs);
    return ODCT_OK;
}

void odct_axis_narrow(odct_axis *axis, uint32_t *start, uint32_t *length)
{
    odct_span window = {axis->first, axis->count};
    if (!odct_axis_changes(axis))
        *axis = (odct_axis){.inputs = axis->count, .outputs = axis->count, .count = axis->count};
    else
        window = odct_axis_window(axis);
    *start += window.first;
    *length = window.count;
}

odct_status odct_geometry_choose(const odct_options *options, uint32_t width, uint32_t height,
                                 odct_geometry *geometry, odct_error *error)
{
    odct_rect *cut = &geometry->cut;
    odct_status status = choose_crop(options, width, height, cut, error);
    odct_axis *x = &geometry->axis[0], *y = &geometry->axis[1];
    *x = (odct_axis){.inputs = cut->width, .outputs = cut->width, .filter = options->filter};
    *y = (odct_axis){.inputs = cut->height, .outputs = cut->height, .filter = options->filter};
    if (status == ODCT_OK)
        status = choose_size(options, x, y, error);
    if (status == ODCT_OK)
        status = choose_window(options, geometry, error);
    if (status != ODCT_OK)
        return status;
    x->torch = y->torch = options->resize_like == ODCT_RESIZE_LIKE_TORCH;
    geometry->down_first = !x->torch && odct_resizes_down_first(x, y, options->pillow);
    geometry->reduction[0] = geometry->reduction[1] = 1;
    odct_axis_narrow(x, &cut->left, &cut->width);
    odct_axis_narrow(y, &cut->top, &cut->height);
    const uint64_t between =
        geometry->down_first ? (uint64_t)x->inputs * y->count : (uint64_t)x->count * y->inputs;
    geometry->peak_pixels =
        ODCT_MAX(between, (uint64_t)geometry->canvas.width * geometry->canvas.height);
    return ODCT_OK;
}
