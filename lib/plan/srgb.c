/* Planning the conversion to sRGB. It needs the colours that the profile describes. If the output
 * has others, as RGB from a CMYK file has, the plan starts with the file's own, and the conversion
 * changes the format. */
#include "plan/srgb.h"

#include "jpeg/stated_icc.h"
#include "plan/precision.h"
#include "util/error.h"

#include <stdlib.h>

#define UNCONVERTED ", so the colours are not converted by it"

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

odct_status odct_srgb_is_needed(odct_subject subject, odct_format format, bool *is_needed,
                                odct_error *error)
{
    const odct_encoding *encoding = subject.encoding;
    const uint32_t from = source_colors(subject), to = odct_format_colors(format);
    *is_needed = false;
    if (!encoding || encoding->icc_size || (subject.frame && subject.frame->precision != 8))
        return ODCT_OK;
    /* CMYK is only ever given to those who name it, and grey from RGB is the file's own luma. */
    if (odct_format_is_ycbcr(format) || odct_format_is_coefficients(format) ||
        format == ODCT_FORMAT_CMYK || (from == 3 && to == 1))
        return ODCT_OK;
    if (!odct_states_icc(subject.header, given_icc(subject)))
        return ODCT_OK;
    odct_stated_icc stated;
    if (!odct_read_stated_icc(subject.header, given_icc(subject), &stated))
        return ODCT_NO_MEMORY(error);
    free(stated.memory);
    /* Viewers ignore a profile for other colours too. One that is cut short gets its warning. */
    const bool is_carried = odct_keeps_icc(encoding->keep) && stated.colors == to;
    *is_needed = !stated.bytes.size || (suits(subject, stated.colors, format) && !is_carried);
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
    if (!stated.bytes.size)
        plan->warning = "the ICC profile is incomplete" UNCONVERTED;
    else if (!suits(subject, stated.colors, format))
        plan->warning = "the ICC profile is for another kind of image" UNCONVERTED;
    else
        plan->icc = odct_icc_find(stated.bytes.data, stated.bytes.size);
    free(stated.memory);
    if (plan->icc && plan->icc->state == ODCT_ICC_BROKEN) {
        plan->warning = "the ICC profile is broken" UNCONVERTED;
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
    const bool is_listed = lists_conversion(options);
    odct_status status = ODCT_OK;
    draft->srgb_format = asked == ODCT_FORMAT_CMYK ? ODCT_FORMAT_RGB : asked;
    draft->converts_first = options->srgb;
    if (!options->srgb && !is_listed)
        status = odct_srgb_is_needed(subject, asked, &draft->converts_first, error);
    if (status != ODCT_OK || !(draft->converts_first || is_listed))
        return status;

    uint32_t colors = 0;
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
