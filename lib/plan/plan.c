/* Turning a frame and the options into steps.
 *
 * The options speak of the upright image, but the steps work on it as it is stored, and turn it
 * last, when it is smallest. That changes no byte, since a resize only sums whole numbers. */
#include "plan/plan.h"

#include "plan/precision.h"
#include "plan/thumbnail.h"
#include "plan/video.h"
#include "util/error.h"
#include "util/numbers.h"

#include <assert.h>
#include <string.h>

/* How the stored image becomes the upright one. */
typedef struct turn {
    bool transpose;
    bool flip[2]; /* Along x and y, after transposing. */
} turn;

static turn turn_of(uint32_t orientation)
{
    static const turn turns[9] = {
        [2] = {false, {true, false}}, [3] = {false, {true, true}}, [4] = {false, {false, true}},
        [5] = {true, {false, false}}, [6] = {true, {true, false}}, [7] = {true, {true, true}},
        [8] = {true, {false, true}},
    };
    return turns[orientation];
}

static bool has_luma(const odct_frame *frame)
{
    return frame->colorspace == ODCT_COLORSPACE_GRAY || frame->colorspace == ODCT_COLORSPACE_YCBCR;
}

bool odct_has_window_or_lookup(const odct_options *options)
{
    return options->window_x || options->window_y || options->window_width ||
           options->window_height || options->anchor || options->pad || options->lookup;
}

static odct_status check_samples(const odct_frame *frame, const odct_options *options,
                                 odct_error *error)
{
    const size_t bits = options->lookup_bits;
    if (options->lookup ? bits != 8 && bits != 16 && bits != 32 : bits != 0)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "lookup_bits is %zu: give 8, 16 or 32 with a lookup, and 0 without", bits);
    if (options->lookup_length && !options->lookup)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "there is a lookup_length, but no lookup");
    const size_t output_bits = bits ? bits : 8 * odct_sample_size(frame->precision);
    for (size_t c = 0; c < ODCT_COUNT(options->fill); c++) {
        if ((uint64_t)options->fill[c] >> output_bits)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "fill %u is too large for a sample",
                             options->fill[c]);
        if (options->fill[c] && !options->pad)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`fill` needs `pad`");
    }
    if (odct_format_is_ycbcr(options->format) && odct_has_window_or_lookup(options))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "YCbCr planes take no window or lookup");
    return ODCT_OK;
}

static odct_status check_options(const odct_frame *frame, const odct_options *options,
                                 odct_error *error)
{
    const odct_format format = options->format;
    const bool is_ycbcr = odct_format_is_ycbcr(format);
    if (!is_ycbcr && options->plane)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`plane` is for YCbCr planes, I420 and NV12");
    if (is_ycbcr && options->bottom_up)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "YCbCr planes cannot be bottom-up");
    if (is_ycbcr && (options->orient || options->mirror || options->resize || options->crop_x ||
                     options->crop_y || options->crop_width || options->crop_height))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "YCbCr planes take a scale, but no orientation, crop, resize or mirror");
    if (options->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_options sets a field that needs a newer version of octodct");
    if ((unsigned)format > ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown format %d: odct_format goes from 0 to %d", (int)format,
                         ODCT_FORMAT_TWO_CHANNEL);
    if (format == ODCT_FORMAT_CMYK && (frame->components != 4 || odct_has_alpha(frame)))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only CMYK and YCCK files decode to CMYK");
    if (is_ycbcr && !has_luma(frame))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only YCbCr and grey files have YCbCr planes");
    return check_samples(frame, options, error);
}

static uint32_t conversion_of(const odct_frame *frame, odct_format format)
{
    const odct_colorspace space = frame->colorspace;
    const bool has_black = space == ODCT_COLORSPACE_CMYK || space == ODCT_COLORSPACE_YCCK;
    uint32_t conversion = 0;
    if (space == ODCT_COLORSPACE_YCBCR || space == ODCT_COLORSPACE_YCCK)
        conversion |= ODCT_YCC_TO_RGB;
    if (space == ODCT_COLORSPACE_YCCK)
        conversion |= ODCT_INVERT;
    if (has_black && format != ODCT_FORMAT_CMYK)
        conversion |= ODCT_CMYK_TO_RGB | (frame->plain_cmyk ? ODCT_PLAIN_INK : 0);
    if (format == ODCT_FORMAT_GRAY)
        conversion |= ODCT_RGB_TO_GRAY;
    if (format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_BGRA || format == ODCT_FORMAT_ABGR)
        conversion |= ODCT_SWAP_RED_BLUE;
    return conversion;
}

/* The new step starts with the size that the last one left. */
static odct_step *add_step(odct_plan *plan, odct_step_kind kind)
{
    assert(plan->step_count + 1 < ODCT_MAX_STEPS); /* The last is for encoding. */
    odct_step *step = &plan->steps[plan->step_count++];
    step->kind = kind;
    step->width = step == plan->steps ? plan->planes.width : step[-1].width;
    step->height = step == plan->steps ? plan->planes.height : step[-1].height;
    return step;
}

static void add_color(odct_plan *plan, const odct_frame *frame, odct_rect cut, turn how)
{
    const uint32_t size[2] = {plan->planes.width, plan->planes.height};
    if (how.flip[0])
        cut.left = size[how.transpose] - cut.left - cut.width;
    if (how.flip[1])
        cut.top = size[!how.transpose] - cut.top - cut.height;
    const odct_rect window =
        how.transpose ? (odct_rect){cut.top, cut.left, cut.height, cut.width} : cut;
    if (window.width < size[0] || window.height < size[1])
        odct_planes_narrow(&plan->planes, window);

    odct_step *step = add_step(plan, ODCT_STEP_COLOR);
    step->width = window.width;
    step->height = window.height;
    step->color.left = window.left;
    step->color.top = window.top;
    if (plan->planes.count > 1)
        step->color.conversion = conversion_of(frame, plan->shape.format);
    if (plan->shape.format == ODCT_FORMAT_ARGB || plan->shape.format == ODCT_FORMAT_ABGR)
        step->color.conversion |= ODCT_ALPHA_FIRST;
}

static void add_reduction(odct_plan *plan, const uint32_t factors[2])
{
    if (factors[0] == 1 && factors[1] == 1)
        return;
    odct_step *step = add_step(plan, ODCT_STEP_REDUCE);
    step->reduce.x = factors[0];
    step->reduce.y = factors[1];
    step->width = ODCT_DIV_UP(step->width, factors[0]);
    step->height = ODCT_DIV_UP(step->height, factors[1]);
}

static void add_resampling(odct_plan *plan, const odct_geometry *geometry, bool down, turn how)
{
    const odct_axis *axis = &geometry->axis[down];
    if (!odct_axis_changes(axis))
        return;
    odct_step *step = add_step(plan, ODCT_STEP_RESAMPLE);
    step->resample.axis = *axis;
    step->resample.axis.reversed = how.flip[down];
    step->resample.vertical = down != how.transpose;
    *(step->resample.vertical ? &step->height : &step->width) = axis->count;
}

static void add_turn(odct_plan *plan, turn how, const odct_options *options)
{
    if (how.transpose) {
        odct_step *step = add_step(plan, ODCT_STEP_TRANSPOSE);
        step->width = step[-1].height;
        step->height = step[-1].width;
    }
    const bool x = how.flip[0] == !options->mirror, y = how.flip[1] == !options->bottom_up;
    if (x || y) {
        odct_step *step = add_step(plan, ODCT_STEP_FLIP);
        step->flip.x = x;
        step->flip.y = y;
    }
}

static void add_finish(odct_plan *plan, const odct_options *options, odct_rect canvas)
{
    const odct_step *last = &plan->steps[plan->step_count - 1];
    if (!options->lookup && canvas.width == last->width && canvas.height == last->height)
        return;
    odct_step *step = add_step(plan, ODCT_STEP_FINISH);
    step->width = canvas.width;
    step->height = canvas.height;
    step->finish.left = options->mirror ? canvas.width - last->width - canvas.left : canvas.left;
    step->finish.top = options->bottom_up ? canvas.height - last->height - canvas.top : canvas.top;
    step->finish.lookup = options->lookup;
    step->finish.lookup_length = odct_lookup_length(options);
    memcpy(step->finish.fill, options->fill, sizeof step->finish.fill);
    if (options->lookup)
        plan->shape.bits = options->lookup_bits;
}

static void set_shape(odct_plan *plan)
{
    odct_shape *shape = &plan->shape;
    const bool planar = shape->format == ODCT_FORMAT_RGB_PLANAR;
    shape->width = plan->steps[plan->step_count - 1].width;
    shape->height = plan->steps[plan->step_count - 1].height;
    shape->channels = planar ? 1 : plan->channels;
    shape->planes = planar ? 3 : 1;
    for (uint32_t i = 0; i < shape->planes; i++) {
        shape->plane_width[i] = shape->width;
        shape->plane_height[i] = shape->height;
    }
    shape->size = (size_t)odct_shape_extent(shape, 0);
}

/* Chooses the planes too, whose scale a thumbnail decides. */
static odct_status choose_geometry(const odct_frame *frame, const odct_options *options,
                                   uint32_t count, turn how, odct_planes *planes,
                                   odct_geometry *geometry, odct_error *error)
{
    if (odct_is_thumbnail(options)) {
        odct_options scaled = *options;
        scaled.scale_num = 1;
        const odct_status status = odct_thumbnail_choose(options, frame, how.transpose,
                                                         &scaled.scale_denom, geometry, error);
        return status == ODCT_OK ? odct_planes_choose(frame, &scaled, count, planes, error)
                                 : status;
    }
    const odct_status status = odct_planes_choose(frame, options, count, planes, error);
    const uint32_t size[2] = {planes->width, planes->height};
    return status == ODCT_OK ? odct_geometry_choose(options, size[how.transpose],
                                                    size[!how.transpose], geometry, error)
                             : status;
}

/* The canvas of a geometry that knew nothing of the turn. `last` has made the turned pixels. */
static odct_rect turn_canvas(odct_rect canvas, turn how, const odct_step *last)
{
    if (how.transpose)
        canvas = (odct_rect){canvas.top, canvas.left, canvas.height, canvas.width};
    if (how.flip[0])
        canvas.left = canvas.width - last->width - canvas.left;
    if (how.flip[1])
        canvas.top = canvas.height - last->height - canvas.top;
    return canvas;
}

/* With `turns_last`, the options speak of the stored image, which is turned all the same. */
static odct_status make(const odct_frame *frame, const odct_options *options, uint32_t orientation,
                        bool turns_last, odct_plan *plan, odct_error *error)
{
    odct_status status = check_options(frame, options, error);
    if (status != ODCT_OK)
        return status;
    const odct_format format =
        options->format == ODCT_FORMAT_AUTO ? odct_automatic_format(frame) : options->format;
    status = odct_check_precision(frame, options, format, error);
    if (status != ODCT_OK)
        return status;
    *plan = (odct_plan){.shape = {.format = format, .bits = 8 * odct_sample_size(frame->precision)},
                        .channels = odct_format_channels(format)};
    const uint32_t count = format == ODCT_FORMAT_GRAY && has_luma(frame) ? 1 : frame->components;
    const turn how = turn_of(options->orient ? orientation : 1);
    odct_geometry geometry;
    status = choose_geometry(frame, options, count, how, &plan->planes, &geometry, error);
    if (status != ODCT_OK)
        return status;
    plan->peak_pixels =
        ODCT_MAX((uint64_t)plan->planes.width * plan->planes.height, geometry.peak_pixels);
    if (plan->peak_pixels > SIZE_MAX / 16)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the image is too large for this address space");

    if (odct_format_is_ycbcr(format))
        return odct_plan_video(frame, options, plan, error);
    plan->stops_early = options->stop_early && !frame->multi_scan && odct_libjpeg_knows(frame);
    plan->inverts = odct_is_thumbnail(options) && format == ODCT_FORMAT_CMYK;
    const turn seen = odct_is_thumbnail(options) ? turn_of(1) : how; /* By the geometry. */
    add_color(plan, frame, geometry.cut, seen);
    add_reduction(plan, geometry.reduction);
    add_resampling(plan, &geometry, geometry.down_first, seen);
    add_resampling(plan, &geometry, !geometry.down_first, seen);
    add_turn(plan, turns_last ? turn_of(orientation) : how, options);
    if (turns_last)
        geometry.canvas =
            turn_canvas(geometry.canvas, turn_of(orientation), &plan->steps[plan->step_count - 1]);
    add_finish(plan, options, geometry.canvas);
    set_shape(plan);
    return ODCT_OK;
}

odct_status odct_plan_make(const odct_frame *frame, const odct_options *options,
                           uint32_t orientation, odct_plan *plan, odct_error *error)
{
    return make(frame, options, orientation, false, plan, error);
}

odct_status odct_plan_make_upright(const odct_frame *frame, const odct_options *options,
                                   uint32_t orientation, odct_plan *plan, odct_error *error)
{
    return make(frame, options, orientation, !options->orient, plan, error);
}

odct_status odct_check_file_sides(uint32_t width, uint32_t height, odct_error *error)
{
    if (width - 1 >= ODCT_MAX_FILE_SIDE || height - 1 >= ODCT_MAX_FILE_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "size %ux%u: each side of a JPEG file must be from 1 to %d", width, height,
                         ODCT_MAX_FILE_SIDE);
    return ODCT_OK;
}

odct_status odct_plan_encode(odct_plan *plan, const odct_settings *settings, odct_error *error)
{
    const odct_shape *shape = &plan->shape;
    if (odct_format_is_ycbcr(shape->format))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "YCbCr planes cannot be encoded");
    if (plan->step_count && plan->planes.precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%u-bit samples cannot be encoded",
                         plan->planes.precision);
    if (shape->bits != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "samples of %u bits cannot be encoded",
                         shape->bits);
    if (shape->format == ODCT_FORMAT_ARGB || shape->format == ODCT_FORMAT_ABGR)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "ARGB and ABGR cannot be encoded");
    if (shape->format == ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "two channels cannot be encoded");
    plan->steps[plan->step_count++] = (odct_step){.kind = ODCT_STEP_ENCODE,
                                                  .width = shape->width,
                                                  .height = shape->height,
                                                  .settings = settings};
    return odct_check_file_sides(shape->width, shape->height, error);
}

const odct_settings *odct_plan_settings(const odct_plan *plan)
{
    const odct_step *end = plan->steps + plan->step_count;
    return plan->step_count && end[-1].kind == ODCT_STEP_ENCODE ? end[-1].settings : NULL;
}

const odct_step *odct_plan_find(const odct_plan *plan, odct_step_kind kind)
{
    for (const odct_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == kind)
            return step;
    return NULL;
}

odct_surface odct_plan_surface(const odct_plan *plan, uint32_t plane, uint64_t origin, size_t pitch)
{
    const odct_surface surface = odct_shape_surface(&plan->shape, plane, origin, pitch);
    return odct_plan_find(plan, ODCT_STEP_FINISH) ? surface : odct_plan_flip(plan, surface);
}

odct_surface odct_plan_flip(const odct_plan *plan, odct_surface surface)
{
    const odct_step *step = odct_plan_find(plan, ODCT_STEP_FLIP);
    return step ? odct_flip_surface(surface, step->width, step->height, step->flip.x, step->flip.y)
                : surface;
}
