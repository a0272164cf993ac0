/* Planning the conversion to sRGB. It needs the colours that the profile describes. If the output
 * has others, as RGB from a CMYK file has, the plan starts with the file's own, and the conversion
 * changes the format. */
#include "plan/srgb.h"

#include "jpeg/stated_icc.h"
#include "plan/precision.h"
#include "util/error.h"

#include <stdlib.h>

#define IGNORED ", so it is ignored"

static odct_bytes given_icc(odct_subject subject)
{
    return subject.picture ? subject.picture->icc : (odct_bytes){0};
}

/* The colours of the image as it is stored. */
static uint32_t source_colors(odct_subject subject)
{
    if (subject.picture)
        return odct_format_colors(subject.picture->shape.format);
    return odct_has_alpha(subject.frame) ? 3 : subject.frame->components;
}

/* Some programs leave an RGB profile in a grey file, and browsers apply it. It is true of that file
 * decoded to RGB, which is not done for the caller's pixels or for a lossless file's grey. */
static bool suits(odct_subject subject, uint32_t colors, odct_format format)
{
    const uint32_t own = source_colors(subject);
    const bool can_be_rgb = odct_format_colors(format) == 3 ||
                            (subject.frame && subject.frame->process != ODCT_PROCESS_LOSSLESS);
    return colors == own || (own == 1 && colors == 3 && can_be_rgb);
}

/* Why the profile says nothing about this image, or NULL. */
static const char *find_flaw(odct_subject subject, const odct_stated_icc *stated,
                             odct_format format)
{
    if (!stated->bytes.size)
        return "the ICC profile is incomplete" IGNORED;
    return suits(subject, stated->colors, format)
               ? NULL
               : "the ICC profile is for another kind of image" IGNORED;
}

odct_status odct_choose_icc_fate(odct_subject subject, odct_format format, odct_icc_fate *fate,
                                 odct_error *error)
{
    const odct_encoding *encoding = subject.encoding;
    const uint32_t from = source_colors(subject), to = odct_format_colors(format);
    *fate = (odct_icc_fate){0};
    if (!encoding || encoding->icc_size || odct_format_is_coefficients(format) ||
        !odct_states_icc(subject.header, given_icc(subject)))
        return ODCT_OK;
    /* CMYK is only ever given to those who name it, and grey from RGB is the file's own luma. */
    const bool is_kept = odct_keeps_icc(encoding->keep);
    if ((format == ODCT_FORMAT_CMYK && !is_kept) || (from == 3 && to == 1))
        return ODCT_OK;
    odct_stated_icc stated;
    if (!odct_read_stated_icc(subject.header, given_icc(subject), &stated))
        return ODCT_NO_MEMORY(error);
    const bool is_carried = is_kept && odct_can_hold(encoding, format, &stated);
    free(stated.memory);
    fate->warning = find_flaw(subject, &stated, format);
    if (fate->warning || is_carried)
        return ODCT_OK;
    fate->is_applied =
        !odct_format_is_ycbcr(format) && (!subject.frame || subject.frame->precision == 8);
    if (!fate->is_applied)
        fate->warning = "the ICC profile is not carried over, and only pixels of 8 bits can be "
                        "converted by it, so the colours change";
    return ODCT_OK;
}

/* Gives the plan its profile, or a warning, or neither if the image states none. */
static odct_status find_profile(odct_subject subject, odct_format format, odct_plan *plan,
                                uint32_t *colors, odct_error *error)
{
    if (!odct_states_icc(subject.header, given_icc(subject)))
        return ODCT_OK;
    odct_stated_icc stated;
    if (!odct_read_stated_icc(subject.header, given_icc(subject), &stated))
        return ODCT_NO_MEMORY(error);
    *colors = stated.colors;
    plan->warning = find_flaw(subject, &stated, format);
    if (!plan->warning)
        plan->icc = odct_icc_find(stated.bytes.data, stated.bytes.size);
    free(stated.memory);
    if (plan->icc && plan->icc->state == ODCT_ICC_BROKEN) {
        plan->warning = "the ICC profile is broken, so the colours are not converted by it";
        odct_icc_release(plan->icc);
        plan->icc = NULL;
    }
    return plan->icc || plan->warning ? ODCT_OK : ODCT_NO_MEMORY(error);
}

static bool lists_conversion(const odct_options *options)
{
    for (size_t i = 0; i < options->step_count; i++)
        if (options->steps[i].kind == ODCT_STEP_SRGB)
            return true;
    return false;
}

odct_status odct_srgb_prepare(odct_subject subject, const odct_options *options, odct_plan *plan,
                              odct_draft *draft, odct_error *error)
{
    const odct_format asked = draft->format;
    odct_icc_fate fate = {0};
    const bool is_asked_for = options->srgb || lists_conversion(options);
    odct_status status =
        is_asked_for ? ODCT_OK : odct_choose_icc_fate(subject, asked, &fate, error);
    draft->srgb_format = asked == ODCT_FORMAT_CMYK ? ODCT_FORMAT_RGB : asked;
    draft->converts_first = options->srgb || fate.is_applied;
    plan->warning = fate.warning;
    uint32_t colors = 0;
    if (is_asked_for || fate.is_applied)
        status = find_profile(subject, asked, plan, &colors, error);
    if (plan->warning && options->strict)
        return ODCT_FAIL(error, ODCT_ERR_CORRUPT, "%s", plan->warning);
    draft->icc = plan->icc;
    draft->has_borrowed_format = plan->icc && colors != odct_format_colors(asked);
    if (draft->has_borrowed_format)
        draft->format = colors == 1   ? ODCT_FORMAT_GRAY
                        : colors == 3 ? ODCT_FORMAT_RGB
                                      : ODCT_FORMAT_CMYK;
    return status;
}

/* Whether a step means the same for every format. */
static bool only_moves_pixels(const odct_step *step)
{
    return step->kind == ODCT_STEP_RESIZE || step->kind == ODCT_STEP_TURN ||
           step->kind == ODCT_STEP_ORIENT || (step->kind == ODCT_STEP_CROP && !step->as.crop.pad);
}

bool odct_srgb_is_due(const odct_draft *draft, const odct_step *step, size_t index)
{
    const bool is_first_thumbnail =
        step && !index && step->kind == ODCT_STEP_RESIZE && odct_is_thumbnail(step->as.resize.mode);
    return (draft->converts_first && !is_first_thumbnail) ||
           (draft->has_borrowed_format && !(step && only_moves_pixels(step)));
}
