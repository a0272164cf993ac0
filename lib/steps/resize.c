/* The resize step: the size that it leads to, by the rules of Pillow and its peers. */
#include "kernels/steps/table.h"
#include "steps/draft.h"
#include "util/error.h"

#include <math.h>

/* As ImageOps.contain, or as YOLO's letterbox. Python rounds halves to even, like nearbyint(). */
static void fit(const odct_resize_step *step, odct_axis *x, odct_axis *y)
{
    if (step->mode == ODCT_RESIZE_FIT && x->inputs <= step->width && y->inputs <= step->height)
        return;
    if (step->like == ODCT_RESIZE_LIKE_OPENCV) {
        const double gain = fmin((double)step->width / x->inputs, (double)step->height / y->inputs);
        x->outputs = (uint32_t)fmax(nearbyint(x->inputs * gain), 1);
        y->outputs = (uint32_t)fmax(nearbyint(y->inputs * gain), 1);
        return;
    }
    const double ratio = (double)x->inputs / y->inputs;
    const double box_ratio = (double)step->width / step->height;
    x->outputs = step->width;
    y->outputs = step->height;
    if (ratio > box_ratio)
        y->outputs = (uint32_t)fmax(nearbyint((double)y->inputs / x->inputs * step->width), 1);
    else if (ratio < box_ratio)
        x->outputs = (uint32_t)fmax(nearbyint(ratio * step->height), 1);
}

static odct_status size_by_shorter(const odct_resize_step *step, odct_axis *x, odct_axis *y,
                                   odct_error *error)
{
    odct_axis *shorter = x->inputs <= y->inputs ? x : y, *longer = shorter == x ? y : x;
    uint64_t short_side = step->shorter_side;
    uint64_t long_side = short_side * longer->inputs / shorter->inputs;
    /* transformers' get_size_with_aspect_ratio, to the order of its operations. */
    const double ratio = (double)longer->inputs / shorter->inputs;
    if (step->longer_side && ratio * step->shorter_side > step->longer_side) {
        const double exact = (double)step->longer_side * shorter->inputs / longer->inputs;
        short_side = (uint64_t)fmax(nearbyint(exact), 1);
        long_side = short_side == shorter->inputs && exact > 0.5
                        ? longer->inputs
                        : (uint64_t)fmax(exact * longer->inputs / shorter->inputs, 1);
    }
    if (!short_side || long_side > ODCT_MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "shorter side %u must be at least 1, and keep the longer within %d",
                         step->shorter_side, ODCT_MAX_SIDE);
    shorter->outputs = (uint32_t)short_side;
    longer->outputs = (uint32_t)long_side;
    return ODCT_OK;
}

static odct_status check_arithmetic(const odct_resize_step *step, odct_error *error)
{
    if ((unsigned)step->mode > ODCT_RESIZE_CONTAIN || (unsigned)step->filter > ODCT_FILTER_AREA)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "unknown resize %d or filter %d: odct_resize goes from 0 to 7, odct_filter to 5",
            (int)step->mode, (int)step->filter);
    if (step->pillow && step->pillow < 100)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "Pillow release %u: give major * 100 + minor, as in 1300", step->pillow);
    if ((unsigned)step->like > ODCT_RESIZE_LIKE_OPENCV)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown resize_like %d: odct_resize_like goes from 0 to 2",
                         (int)step->like);
    if (step->like == ODCT_RESIZE_LIKE_TORCH && step->filter != ODCT_FILTER_BILINEAR &&
        step->filter != ODCT_FILTER_BICUBIC && step->filter != ODCT_FILTER_LANCZOS)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "torch's resize is bilinear, bicubic or Lanczos");
    if (step->like == ODCT_RESIZE_LIKE_OPENCV && step->filter != ODCT_FILTER_BILINEAR &&
        step->filter != ODCT_FILTER_AREA)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "OpenCV's resize is bilinear or area");
    if (step->like != ODCT_RESIZE_LIKE_OPENCV && step->filter == ODCT_FILTER_AREA)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "only OpenCV's resize has the area filter; Pillow's is box");
    return ODCT_OK;
}

static odct_status check_sizes(const odct_resize_step *step, odct_error *error)
{
    const bool by_shorter = step->mode == ODCT_RESIZE_SHORTER;
    const bool has_size = step->mode != ODCT_RESIZE_NONE && !by_shorter;
    if (step->mode == ODCT_RESIZE_CENTER)
        return ODCT_FAIL(
            error, ODCT_ERR_ARGUMENT,
            "in a list of steps, ODCT_RESIZE_CENTER is ODCT_RESIZE_SHORTER and a crop");
    if ((!has_size && (step->width || step->height)) ||
        (!by_shorter && (step->shorter_side || step->longer_side)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "a width, height or shorter or longer side is set, but `resize` is %d, "
                         "which does not use it",
                         (int)step->mode);
    if (has_size && (step->width - 1 >= ODCT_MAX_SIDE || step->height - 1 >= ODCT_MAX_SIDE))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "size %ux%u: each side must be from 1 to %d",
                         step->width, step->height, ODCT_MAX_SIDE);
    return ODCT_OK;
}

static odct_status check_pixels(const odct_draft *draft, odct_error *error)
{
    if (draft->precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%u-bit samples cannot be resized",
                         draft->precision);
    if (draft->form.channels == 2)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "a file of 2 components cannot be resized");
    /* Pillow would weigh the colours by their alpha. */
    if (draft->has_alpha)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "a file's own alpha cannot be resized; ask for a format without it");
    return ODCT_OK;
}

static void add_nearest(odct_draft *draft, const odct_axis axes[2])
{
    const double x = odct_axis_scale(&axes[0]), y = odct_axis_scale(&axes[1]);
    odct_draft_gather(draft, (odct_stride){x * 0.5, x}, (odct_stride){y * 0.5, y}, axes[0].outputs,
                      axes[1].outputs);
}

static void add_passes(odct_draft *draft, const odct_axis axes[2], const odct_resize_step *step)
{
    const bool is_torch = step->like == ODCT_RESIZE_LIKE_TORCH;
    bool vertical = !is_torch && odct_resizes_down_first(&axes[0], &axes[1], step->pillow);
    for (int pass = 0; pass < 2; pass++, vertical = !vertical) {
        odct_axis axis = axes[vertical];
        if (!odct_axis_changes(&axis))
            continue;
        axis.count = axis.outputs;
        axis.filter = step->filter;
        axis.torch = is_torch;
        odct_form out = draft->form;
        *(vertical ? &out.height : &out.width) = axis.outputs;
        odct_operation *operation = odct_draft_add(draft, &odct_resample_type, out);
        operation->resample.axis = axis;
        operation->resample.vertical = vertical;
    }
}

void odct_draft_resample(odct_draft *draft, const odct_axis axes[2], const odct_resize_step *step)
{
    if (!odct_axis_changes(&axes[0]) && !odct_axis_changes(&axes[1]))
        return;
    if (step->filter == ODCT_FILTER_NEAREST)
        add_nearest(draft, axes);
    else
        add_passes(draft, axes, step);
    draft->geometry.changes |= ODCT_CHANGE_SCALE;
    odct_draft_move(draft, 1 / odct_axis_scale(&axes[0]), 1 / odct_axis_scale(&axes[1]), 0, 0);
}

static odct_status append_plain(odct_draft *draft, const odct_resize_step *step, odct_error *error)
{
    const odct_form in = draft->form;
    odct_axis axes[2] = {{.inputs = in.width, .outputs = in.width},
                         {.inputs = in.height, .outputs = in.height}};
    odct_status status = ODCT_OK;
    if (step->mode == ODCT_RESIZE_SHORTER) {
        status = size_by_shorter(step, &axes[0], &axes[1], error);
    } else if (step->mode == ODCT_RESIZE_FIT || step->mode == ODCT_RESIZE_CONTAIN) {
        fit(step, &axes[0], &axes[1]);
    } else {
        axes[0].outputs = step->width;
        axes[1].outputs = step->height;
    }
    if (status != ODCT_OK)
        return status;
    if (step->like == ODCT_RESIZE_LIKE_OPENCV)
        return odct_draft_opencv(draft, axes[0].outputs, axes[1].outputs, step->filter, error);
    odct_draft_resample(draft, axes, step);
    return ODCT_OK;
}

odct_status odct_append_resize(odct_draft *draft, const odct_step *asked, odct_error *error)
{
    const odct_resize_step *step = &asked->as.resize;
    odct_status status = check_arithmetic(step, error);
    if (status == ODCT_OK)
        status = check_sizes(step, error);
    if (status != ODCT_OK || step->mode == ODCT_RESIZE_NONE)
        return status;
    status = check_pixels(draft, error);
    if (status != ODCT_OK)
        return status;
    /* Pillow holds CMYK with 0 for no ink, and its rounding is not symmetrical. */
    const bool inverts = draft->format == ODCT_FORMAT_CMYK && !draft->has_plain_ink;
    if (inverts)
        odct_draft_pointwise(draft, ODCT_BY_INVERT);
    status = odct_is_thumbnail(step->mode) ? odct_append_thumbnail(draft, asked, error)
                                           : append_plain(draft, step, error);
    if (inverts)
        odct_draft_pointwise(draft, ODCT_BY_INVERT);
    return status;
}
