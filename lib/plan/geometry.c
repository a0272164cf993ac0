/* The sizes that a crop and a resize lead to. */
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

static odct_status center(const odct_options *options, odct_axis *x, odct_axis *y,
                          odct_error *error)
{
    odct_axis *shorter = x->inputs <= y->inputs ? x : y, *longer = shorter == x ? y : x;
    const uint64_t long_side = (uint64_t)options->shorter_side * longer->inputs / shorter->inputs;
    if (!options->shorter_side || long_side > MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "shorter side %u must be at least 1, and keep the longer within %d",
                         options->shorter_side, MAX_SIDE);
    shorter->outputs = options->shorter_side;
    longer->outputs = (uint32_t)long_side;
    if (options->width > x->outputs || options->height > y->outputs)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the centre %ux%u must lie inside the resized %ux%u image", options->width,
                         options->height, x->outputs, y->outputs);
    x->count = options->width;
    y->count = options->height;
    x->first = (uint32_t)nearbyint((x->outputs - x->count) / 2.0);
    y->first = (uint32_t)nearbyint((y->outputs - y->count) / 2.0);
    return ODCT_OK;
}

static odct_status choose_size(const odct_options *options, odct_axis *x, odct_axis *y,
                               odct_error *error)
{
    if ((unsigned)options->resize > ODCT_RESIZE_CENTER ||
        (unsigned)options->filter > ODCT_FILTER_LANCZOS)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "unknown resize %d or filter %d: odct_resize and odct_filter go from 0 to 3",
            (int)options->resize, (int)options->filter);
    if ((options->resize == ODCT_RESIZE_NONE && (options->width || options->height)) ||
        (options->resize != ODCT_RESIZE_CENTER && options->shorter_side))
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "a width, height or shorter side is set, but `resize` is %d, which does not use it",
            (int)options->resize);
    if (options->pillow && options->pillow < 100)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "Pillow release %u: give major * 100 + minor, as in 1300",
                         options->pillow);
    if (options->resize != ODCT_RESIZE_NONE &&
        (options->width - 1 >= MAX_SIDE || options->height - 1 >= MAX_SIDE))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "size %ux%u: each side must be from 1 to %d",
                         options->width, options->height, MAX_SIDE);
    if (options->resize == ODCT_RESIZE_CENTER)
        return center(options, x, y, error);
    if (options->resize == ODCT_RESIZE_FIT)
        fit(options, x, y);
    if (options->resize == ODCT_RESIZE_EXACT) {
        x->outputs = options->width;
        y->outputs = options->height;
    }
    x->count = x->outputs;
    y->count = y->outputs;
    return ODCT_OK;
}

/* Cuts away what the wanted outputs do not depend on. */
static void narrow(odct_axis *axis, uint32_t *start, uint32_t *length)
{
    odct_span window = {axis->first, axis->count};
    if (axis->inputs == axis->outputs)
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
    if (status != ODCT_OK)
        return status;
    geometry->down_first = odct_resizes_down_first(x, y, options->pillow);
    narrow(x, &cut->left, &cut->width);
    narrow(y, &cut->top, &cut->height);
    const uint64_t between =
        geometry->down_first ? (uint64_t)x->inputs * y->count : (uint64_t)x->count * y->inputs;
    geometry->peak_pixels = ODCT_MAX(between, (uint64_t)x->count * y->count);
    return ODCT_OK;
}
