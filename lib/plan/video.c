/* Planning the outputs that stay YCbCr. */
#include "plan/video.h"

#include "util/error.h"
#include "util/numbers.h"

static bool is_as_stored(odct_format format)
{
    return format == ODCT_FORMAT_YCBCR_PLANES || format == ODCT_FORMAT_YCBCR_SUBSAMPLED;
}

odct_video_plane odct_plan_video_plane(const odct_plan *plan, uint32_t plane)
{
    const uint32_t c = plan->video.first + plane;
    if (c == 0 || is_as_stored(plan->shape.format)) {
        const odct_sampling *own = &plan->planes.sampling[c];
        return (odct_video_plane){c, 1, 1, 1, own->width, own->height};
    }
    return (odct_video_plane){.first = c,
                              .count = plan->shape.format == ODCT_FORMAT_NV12 ? 2 : 1,
                              .x_ratio = plan->video.x_ratio,
                              .y_ratio = plan->video.y_ratio,
                              .width = ODCT_DIV_UP(plan->planes.width, 2),
                              .height = ODCT_DIV_UP(plan->planes.height, 2)};
}

static odct_status choose_ratios(const odct_frame *frame, odct_plan *plan, odct_error *error)
{
    const odct_component *y = frame->component, *cb = y + 1, *cr = y + 2;
    if (cb->h != cr->h || cb->v != cr->v || (y->h != cb->h && y->h != 2 * cb->h) ||
        (y->v != cb->v && y->v != 2 * cb->v))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: I420 and NV12 need a 4:2:0, 4:2:2, 4:4:0, 4:4:4 "
                         "or grey file");
    plan->video.x_ratio = 2 * cb->h / y->h;
    plan->video.y_ratio = 2 * cb->v / y->v;
    return ODCT_OK;
}

odct_status odct_plan_video(const odct_frame *frame, const odct_options *options, odct_plan *plan,
                            odct_error *error)
{
    odct_shape *shape = &plan->shape;
    *shape = (odct_shape){.format = options->format, .bits = 8};
    const bool as_stored = is_as_stored(shape->format);
    const uint32_t all = as_stored ? frame->components : shape->format == ODCT_FORMAT_NV12 ? 2 : 3;
    if (options->plane > all)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "there is no plane %u: the last is %u",
                         options->plane, all);
    plan->video.first = options->plane ? options->plane - 1 : 0;
    plan->video.x_ratio = plan->video.y_ratio = 1;
    const odct_status status =
        as_stored || frame->components == 1 ? ODCT_OK : choose_ratios(frame, plan, error);
    shape->width = plan->planes.width;
    shape->height = plan->planes.height;
    shape->channels = 1;
    shape->planes = options->plane ? 1 : all;
    for (uint32_t i = 0; i < shape->planes; i++) {
        const odct_video_plane plane = odct_plan_video_plane(plan, i);
        shape->plane_width[i] = plane.width * plane.count;
        shape->plane_height[i] = plane.height;
    }
    shape->size = (size_t)odct_shape_extent(shape, 0);
    return status;
}
