/* Turning options into geometry, by the rules of libjpeg-turbo, Pillow and torchvision. */
#include "stages/recipe.h"

#include "kernels/descriptors.h"
#include "stages/surface.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>

/* No side is resized to more, so products of two sides and a pixel's size stay far from 2^64. */
enum { MAX_SIDE = 1 << 24 };

static odct_status choose_format(const odct_frame *frame, odct_format format, odct_recipe *recipe,
                                 odct_error *error)
{
    const odct_colorspace space = frame->colorspace;
    const bool has_black = frame->components == 4;
    const bool has_luma = space == ODCT_COLORSPACE_GRAY || space == ODCT_COLORSPACE_YCBCR;
    if ((unsigned)format > ODCT_FORMAT_AUTO)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown format %d: odct_format goes from 0 to %d", (int)format,
                         ODCT_FORMAT_AUTO);
    if (format == ODCT_FORMAT_CMYK && !has_black)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only CMYK and YCCK files decode to CMYK");
    if (format == ODCT_FORMAT_YCBCR_PLANES && !has_luma)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only YCbCr and grey files have YCbCr planes");
    if (format == ODCT_FORMAT_AUTO)
        format = space == ODCT_COLORSPACE_GRAY ? ODCT_FORMAT_GRAY : ODCT_FORMAT_RGB;

    recipe->shape.format = format;
    recipe->components = format == ODCT_FORMAT_GRAY && has_luma ? 1 : frame->components;
    recipe->channels = odct_format_channels(format);
    if (recipe->components == 1 || format == ODCT_FORMAT_YCBCR_PLANES)
        return ODCT_OK;
    if (space == ODCT_COLORSPACE_YCBCR || space == ODCT_COLORSPACE_YCCK)
        recipe->conversion |= ODCT_YCC_TO_RGB;
    if (space == ODCT_COLORSPACE_YCCK)
        recipe->conversion |= ODCT_INVERT;
    if (has_black && format != ODCT_FORMAT_CMYK)
        recipe->conversion |= ODCT_CMYK_TO_RGB;
    if (format == ODCT_FORMAT_GRAY)
        recipe->conversion |= ODCT_RGB_TO_GRAY;
    if (format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_BGRA)
        recipe->conversion |= ODCT_SWAP_RED_BLUE;
    return ODCT_OK;
}

static odct_status choose_scale(const odct_frame *frame, const odct_options *options,
                                odct_recipe *recipe, odct_error *error)
{
    const uint64_t num = options->scale_num, denom = options->scale_denom;
    if (!num != !denom)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "scale %u/%u: both numbers must be at least 1",
                         options->scale_num, options->scale_denom);
    recipe->scale = num ? (uint32_t)ODCT_MIN(ODCT_DIV_UP(8 * num, denom), 16) : 8;
    recipe->width = ODCT_DIV_UP(frame->width * recipe->scale, 8);
    recipe->height = ODCT_DIV_UP(frame->height * recipe->scale, 8);
    recipe->smooth = !options->no_smooth;
    return ODCT_OK;
}

static uint32_t choose_upsampling(const odct_recipe *recipe, const odct_sampling *sampling)
{
    const uint32_t x = sampling->x_ratio, y = sampling->y_ratio;
    if (x == 1 && y == 1)
        return ODCT_COPY;
    if (!recipe->smooth || recipe->scale == 1 || x > 2 || y > 2 || (x == 2 && sampling->width <= 2))
        return ODCT_REPLICATE;
    if (x == 2)
        return y == 2 ? ODCT_FANCY_H2V2 : ODCT_FANCY_H2V1;
    return ODCT_FANCY_H1V2;
}

static odct_status choose_sampling(const odct_frame *frame, uint32_t c, odct_recipe *recipe,
                                   odct_error *error)
{
    const uint32_t h = frame->component[c].h, v = frame->component[c].v;
    const uint32_t mcu_width = frame->max_h * recipe->scale;
    const uint32_t mcu_height = frame->max_v * recipe->scale;
    /* When scaling down, libjpeg-turbo lets a larger IDCT do as much of the upsampling as it can.
     */
    uint32_t size = recipe->scale;
    while (size < 8 && mcu_width % (2 * h * size) == 0 && mcu_height % (2 * v * size) == 0)
        size *= 2;

    odct_sampling *sampling = &recipe->sampling[c];
    sampling->idct_size = size;
    sampling->width = ODCT_DIV_UP(frame->width * h * size, 8 * frame->max_h);
    sampling->height = ODCT_DIV_UP(frame->height * v * size, 8 * frame->max_v);
    sampling->x_ratio = sampling->y_ratio = 1;
    if (recipe->shape.format != ODCT_FORMAT_YCBCR_PLANES) {
        if (mcu_width % (h * size) || mcu_height % (v * size))
            return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                             "unsupported JPEG feature: fractional sampling, %ux%u beside %ux%u", h,
                             v, frame->max_h, frame->max_v);
        sampling->x_ratio = mcu_width / (h * size);
        sampling->y_ratio = mcu_height / (v * size);
    }
    sampling->upsampling = choose_upsampling(recipe, sampling);
    return ODCT_OK;
}

/* Gives the cut in the oriented image. */
static odct_status choose_crop(const odct_options *options, const odct_recipe *recipe,
                               odct_rect *cut, odct_error *error)
{
    const uint32_t width = recipe->transpose ? recipe->height : recipe->width;
    const uint32_t height = recipe->transpose ? recipe->width : recipe->height;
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

/* An axis that keeps its size has no pass, so the cut has to select the wanted part of it. */
static void fold_into_cut(odct_axis *axis, uint32_t *start, uint32_t *length)
{
    if (axis->inputs != axis->outputs)
        return;
    *start += axis->first;
    *length = axis->count;
    *axis = (odct_axis){axis->count, axis->count, 0, axis->count};
}

static odct_status choose_geometry(const odct_options *options, odct_recipe *recipe,
                                   odct_error *error)
{
    odct_rect cut;
    odct_status status = choose_crop(options, recipe, &cut, error);
    odct_axis *x = &recipe->axis[0], *y = &recipe->axis[1];
    *x = (odct_axis){.inputs = cut.width, .outputs = cut.width};
    *y = (odct_axis){.inputs = cut.height, .outputs = cut.height};
    if (status == ODCT_OK)
        status = choose_size(options, x, y, error);
    if (status != ODCT_OK)
        return status;
    recipe->passes = odct_order_passes(*x, *y, options->pillow, recipe->vertical);
    fold_into_cut(x, &cut.left, &cut.width);
    fold_into_cut(y, &cut.top, &cut.height);

    if (recipe->flip_x)
        cut.left = (recipe->transpose ? recipe->height : recipe->width) - cut.left - cut.width;
    if (recipe->flip_y)
        cut.top = (recipe->transpose ? recipe->width : recipe->height) - cut.top - cut.height;
    recipe->window =
        recipe->transpose ? (odct_rect){cut.top, cut.left, cut.height, cut.width} : cut;
    return ODCT_OK;
}

static void set_shape(odct_recipe *recipe)
{
    odct_shape *shape = &recipe->shape;
    const bool own_planes = shape->format == ODCT_FORMAT_YCBCR_PLANES;
    const bool planar = shape->format == ODCT_FORMAT_RGB_PLANAR;
    shape->bits = 8;
    shape->width = recipe->axis[0].count;
    shape->height = recipe->axis[1].count;
    shape->channels = planar ? 1 : recipe->channels;
    shape->planes = own_planes ? recipe->components : planar ? 3 : 1;
    for (uint32_t i = 0; i < shape->planes; i++) {
        shape->plane_width[i] = own_planes ? recipe->sampling[i].width : shape->width;
        shape->plane_height[i] = own_planes ? recipe->sampling[i].height : shape->height;
    }
    shape->size = (size_t)odct_shape_extent(shape, 0);
}

odct_status odct_recipe_make(const odct_frame *frame, const odct_options *options,
                             uint32_t orientation, odct_recipe *recipe, odct_error *error)
{
    *recipe = (odct_recipe){
        .transpose = orientation >= 5,
        .flip_x = orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7,
        .flip_y = orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8,
        .filter = options->filter,
        .mirror = options->mirror,
    };
    if (options->format == ODCT_FORMAT_YCBCR_PLANES &&
        (options->orient || options->mirror || options->resize || options->crop_x ||
         options->crop_y || options->crop_width || options->crop_height))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "YCbCr planes take a scale, but no orientation, crop, resize or mirror");

    if (options->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_options sets a field that needs a newer version of octodct");

    odct_status status = choose_format(frame, options->format, recipe, error);
    if (status == ODCT_OK)
        status = choose_scale(frame, options, recipe, error);
    for (uint32_t c = 0; status == ODCT_OK && c < recipe->components; c++)
        status = choose_sampling(frame, c, recipe, error);
    if (status == ODCT_OK)
        status = choose_geometry(options, recipe, error);
    if (status != ODCT_OK)
        return status;
    if (odct_recipe_peak_pixels(recipe) > SIZE_MAX / 4)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the image is too large for this address space");
    set_shape(recipe);
    return ODCT_OK;
}

uint64_t odct_recipe_peak_pixels(const odct_recipe *recipe)
{
    const odct_axis *x = &recipe->axis[0], *y = &recipe->axis[1];
    const uint64_t between =
        recipe->vertical[0] ? (uint64_t)x->inputs * y->count : (uint64_t)x->count * y->inputs;
    const uint64_t decoded = (uint64_t)recipe->width * recipe->height;
    return ODCT_MAX(ODCT_MAX(decoded, between), (uint64_t)x->count * y->count);
}
