/* Making a plan: the options become steps, the steps become operations, and those are rewritten to
 * give the same bytes with less work. */
#include "plan/plan.h"

#include "plan/color.h"
#include "plan/lower.h"
#include "plan/precision.h"
#include "plan/rewrite.h"
#include "plan/srgb.h"
#include "plan/video.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* A thumbnail that is the first step has the IDCT do part of its work, as in Pillow. */
static odct_options choose_scale(const odct_frame *frame, const odct_options *options,
                                 const odct_step *first, odct_draft *draft)
{
    odct_options scaled = *options;
    if (first && first->kind == ODCT_STEP_RESIZE && odct_is_thumbnail(first->as.resize.mode) &&
        options->scale_num == options->scale_denom && !odct_is_lossless(frame)) {
        draft->stored[0] = frame->width;
        draft->stored[1] = frame->height;
        draft->shrunk_by = odct_thumbnail_shrink(&first->as.resize, frame->width, frame->height);
        scaled.scale_num = 1;
        scaled.scale_denom = draft->shrunk_by;
    }
    return scaled;
}

static odct_status start_from_frame(odct_subject subject, const odct_options *options,
                                    const odct_step *first, odct_plan *plan, odct_draft *draft,
                                    odct_error *error)
{
    const odct_frame *frame = subject.frame;
    odct_status status = odct_choose_format(frame, options, &draft->format, error);
    if (status == ODCT_OK)
        status = odct_srgb_prepare(subject, options, plan, draft, error);
    if (status != ODCT_OK)
        return status;
    const odct_options scaled = choose_scale(frame, options, first, draft);
    const odct_planes *planes = &plan->planes;
    status = odct_planes_choose(frame, &scaled, odct_planes_needed(frame, draft->format),
                                &plan->planes, error);
    if (status != ODCT_OK)
        return status;
    plan->start = odct_format_is_ycbcr(draft->format) ? ODCT_START_PLANES : ODCT_START_COLOR;
    plan->conversion = odct_conversion(frame, draft->format);
    plan->stops_early = options->stop_early && plan->start == ODCT_START_COLOR &&
                        !frame->multi_scan && odct_libjpeg_knows(frame);
    draft->form =
        (odct_form){planes->width, planes->height, (uint16_t)odct_format_channels(draft->format),
                    (uint16_t)odct_sample_size(frame->precision)};
    draft->has_alpha = odct_has_alpha(frame) && draft->form.channels == 4;
    draft->has_plain_ink = frame->plain_cmyk;
    draft->precision = frame->precision;
    draft->levels = odct_sample_values(frame->precision, planes->is_lossless);
    odct_draft_move(draft, planes->scale / 8.0, planes->scale / 8.0, 0, 0);
    draft->geometry.changes = planes->scale == 8 ? 0 : ODCT_CHANGE_SCALE;
    return ODCT_OK;
}

static odct_status start_from_picture(odct_subject subject, const odct_options *options,
                                      odct_plan *plan, odct_draft *draft, odct_error *error)
{
    const odct_picture *picture = subject.picture;
    plan->start = ODCT_START_PIXELS;
    draft->form = (odct_form){picture->shape.width, picture->shape.height,
                              (uint16_t)odct_format_channels(picture->shape.format), 1};
    draft->precision = 8;
    draft->levels = 256;
    const odct_status status = odct_picture_choose_format(picture, options, &draft->format, error);
    return status == ODCT_OK ? odct_srgb_prepare(subject, options, plan, draft, error) : status;
}

/* The options' own steps come first, and then the caller's. Past the last, it returns NULL. */
static const odct_step *step_at(const odct_lowered *own, const odct_options *options, size_t index)
{
    if (index < own->count)
        return &own->steps[index];
    return index - own->count < options->step_count ? &options->steps[index - own->count] : NULL;
}

static odct_status append_steps(odct_draft *draft, const odct_lowered *own,
                                const odct_options *options, odct_error *error)
{
    odct_status status = ODCT_OK;
    for (size_t i = 0; i <= own->count + options->step_count && status == ODCT_OK; i++) {
        const odct_step *step = step_at(own, options, i);
        if (odct_srgb_is_due(draft, step, i))
            status = odct_append_step(draft, &(odct_step){.kind = ODCT_STEP_SRGB}, error);
        if (step && status == ODCT_OK)
            status = odct_append_step(draft, step, error);
    }
    return status;
}

static odct_status keep_operations(odct_plan *plan, const odct_operation_list *list,
                                   odct_error *error)
{
    const size_t size = list->count * sizeof *list->operations;
    for (const odct_operation *each = list->operations; each < list->operations + list->count;
         each++)
        plan->peak_pixels =
            ODCT_MAX(plan->peak_pixels, (uint64_t)each->out.width * each->out.height);
    if (plan->peak_pixels > SIZE_MAX / 16)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the image is too large for this address space");
    if (list->count > ODCT_USUAL_OPERATIONS && !(plan->many = malloc(size)))
        return ODCT_NO_MEMORY(error);
    memcpy(plan->many ? plan->many : plan->usual, list->operations, size);
    plan->operation_count = list->count;
    return ODCT_OK;
}

/* A file that keeps no orientation has to be turned instead. */
static bool ends_upright(odct_subject subject)
{
    return subject.encoding && subject.encoding->keep == ODCT_KEEP_NONE;
}

static odct_status plan_blocks(odct_subject subject, const odct_options *options,
                               const odct_lowered *own, odct_draft *draft, odct_plan *plan,
                               odct_error *error)
{
    odct_block_draft blocks = {.draft = draft};
    odct_status status = odct_blocks_start(subject.frame, options, &blocks, error);
    for (size_t i = 0; step_at(own, options, i) && status == ODCT_OK; i++)
        status = odct_blocks_append(&blocks, step_at(own, options, i), error);
    if (status == ODCT_OK && ends_upright(subject))
        status = odct_blocks_append(&blocks, &(odct_step){.kind = ODCT_STEP_ORIENT}, error);
    if (status == ODCT_OK)
        status = odct_blocks_finish(&blocks, &plan->blocks, error);
    if (status != ODCT_OK)
        return status;
    plan->start = ODCT_START_BLOCKS;
    plan->form = draft->form;
    plan->shape = odct_blocks_shape(&plan->blocks->frame);
    plan->shape.format = draft->format;
    plan->geometry = draft->geometry;
    plan->precision = 8;
    plan->peak_pixels = (uint64_t)subject.frame->width * subject.frame->height;
    return ODCT_OK;
}

static odct_status fill_plan(odct_subject subject, const odct_options *options, odct_plan *plan,
                             odct_error *error)
{
    odct_lowered own;
    odct_status status = odct_lower_options(options, subject.orientation, &own, error);
    if (status != ODCT_OK)
        return status;
    odct_operation_list list;
    list.count = 0;
    odct_draft draft = {
        .geometry = {{1, 0, 0, 0, 1, 0}, subject.orientation, 0}, .shrunk_by = 1, .list = &list};
    if (!subject.picture && odct_format_is_coefficients(options->format))
        return plan_blocks(subject, options, &own, &draft, plan, error);
    const odct_step *first = step_at(&own, options, 0);
    status = subject.picture ? start_from_picture(subject, options, plan, &draft, error)
                             : start_from_frame(subject, options, first, plan, &draft, error);
    const odct_form whole = draft.form;
    plan->format = draft.format;
    if (status == ODCT_OK)
        status = append_steps(&draft, &own, options, error);
    if (status == ODCT_OK && ends_upright(subject))
        status = odct_append_step(&draft, &(odct_step){.kind = ODCT_STEP_ORIENT}, error);
    if (status != ODCT_OK)
        return status;

    plan->region = (odct_rect){0, 0, whole.width, whole.height};
    odct_rewrite_list(&list, &plan->region, subject.skipped_rewrites);
    if (plan->region.width < whole.width || plan->region.height < whole.height)
        odct_planes_narrow(&plan->planes, plan->region);
    plan->form =
        (odct_form){plan->region.width, plan->region.height, whole.channels, whole.sample_size};
    plan->geometry = draft.geometry;
    plan->precision = draft.precision;
    plan->peak_pixels = (uint64_t)whole.width * whole.height;
    plan->planes.has_residuals = subject.gives_residuals;
    if (subject.gives_residuals) /* Each counts as two samples of 8 bits. */
        plan->planes.sampling[0].width *= 2;
    if (plan->start == ODCT_START_PLANES)
        status = odct_plan_video(subject.frame, options, plan, error);
    else
        plan->shape = odct_pixel_shape(draft.format, draft.form.width, draft.form.height,
                                       8u * draft.form.sample_size);
    return status == ODCT_OK ? keep_operations(plan, &list, error) : status;
}

odct_status odct_plan_make(odct_subject subject, const odct_options *options, odct_plan *plan,
                           odct_error *error)
{
    memset(plan, 0, offsetof(odct_plan, usual));
    const odct_status status = fill_plan(subject, options, plan, error);
    if (status != ODCT_OK) {
        odct_plan_clear(plan);
        memset(plan, 0, offsetof(odct_plan, usual));
    }
    return status;
}

void odct_plan_clear(odct_plan *plan)
{
    free(plan->many);
    odct_icc_release(plan->icc);
    free(plan->blocks);
    free(plan->png);
    plan->png = NULL;
    plan->many = NULL;
    plan->icc = NULL;
    plan->blocks = NULL;
    plan->operation_count = 0;
}

static odct_status check_block_file(const odct_frame *frame, const odct_encoding *encoding,
                                    odct_error *error)
{
    if (encoding->quality || encoding->quantizers || encoding->subsampling || encoding->max_bytes)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "coefficients keep their own tables and sampling, and take no quality, "
                         "quantizers, subsampling or max_bytes");
    if (odct_has_alpha(frame))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "alpha cannot be encoded");
    if (odct_frame_mcu_blocks(frame) > ODCT_MAX_MCU_BLOCKS)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "its sampling factors make an MCU of %u blocks, and a scan can hold %d",
                         odct_frame_mcu_blocks(frame), ODCT_MAX_MCU_BLOCKS);
    return ODCT_OK;
}

odct_status odct_plan_encode(odct_plan *plan, const odct_settings *settings, odct_error *error)
{
    const odct_shape *shape = &plan->shape;
    plan->settings = settings;
    if (settings->encoding.type == ODCT_FILE_PNG)
        return odct_png_create(&settings->encoding, shape, plan->precision, &plan->png, error);
    if (odct_format_is_ycbcr(shape->format))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "YCbCr planes cannot be encoded");
    if (plan->precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%u-bit samples cannot be encoded",
                         plan->precision);
    if (shape->format == ODCT_FORMAT_ARGB || shape->format == ODCT_FORMAT_ABGR)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "ARGB and ABGR cannot be encoded");
    if (shape->format == ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "two channels cannot be encoded");
    if (plan->blocks)
        return check_block_file(&plan->blocks->frame, &settings->encoding, error);
    return odct_check_file_sides(shape->width, shape->height, error);
}

odct_frame odct_plan_frame(const odct_plan *plan)
{
    if (!plan->blocks)
        return odct_settings_frame(plan->settings, &plan->shape);
    odct_frame frame = plan->blocks->frame;
    odct_settings_apply(plan->settings, &frame);
    return frame;
}
