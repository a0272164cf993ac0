/* The range of each step's amount, and the pixels that those steps take. */
#include "steps/amount.h"

#include "util/error.h"
#include "util/numbers.h"

#include <math.h>

/* Times a level, it still fits in 32 bits. */
#define MAX_FACTOR 1e6

static double as_given(double amount)
{
    return amount;
}

static double in_255ths(double turns)
{
    return trunc(turns * 255);
}

/* A step without a row takes no amount. */
static const struct {
    double (*convert)(double);
    double least, most;
    bool is_whole;
} amounts[] = {
    [ODCT_STEP_POSTERIZE] = {as_given, 0, 8, true},
    [ODCT_STEP_SOLARIZE] = {ceil, 0, 256, false},
    [ODCT_STEP_SOLARIZE_ADD] = {as_given, 0, 255, true},
    [ODCT_STEP_BRIGHTNESS] = {as_given, -MAX_FACTOR, MAX_FACTOR, false},
    [ODCT_STEP_CONTRAST] = {as_given, -MAX_FACTOR, MAX_FACTOR, false},
    [ODCT_STEP_SATURATION] = {as_given, -MAX_FACTOR, MAX_FACTOR, false},
    [ODCT_STEP_SHARPNESS] = {as_given, -MAX_FACTOR, MAX_FACTOR, false},
    [ODCT_STEP_HUE] = {in_255ths, -0.5, 0.5, false},
    [ODCT_STEP_BLUR] = {as_given, 0, 1000, false},
};

odct_status odct_check_amount(odct_draft *draft, const odct_step *step, const char *name,
                              float *amount, odct_error *error)
{
    const odct_step_kind kind = step->kind;
    *amount = 0;
    if ((size_t)kind < ODCT_COUNT(amounts) && amounts[kind].convert) {
        const double given = step->as.amount, least = amounts[kind].least;
        const bool is_whole = amounts[kind].is_whole;
        if (!(given >= least && given <= amounts[kind].most) || (is_whole && given != floor(given)))
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "%s takes a %snumber from %g to %g, not %g",
                             name, is_whole ? "whole " : "", least, amounts[kind].most, given);
        *amount = (float)amounts[kind].convert(given);
    }
    if (draft->precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%s takes samples of 8 bits, and not of %u",
                         name, draft->precision);
    if (kind != ODCT_STEP_INVERT &&
        (draft->format == ODCT_FORMAT_CMYK || draft->form.channels == 2))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%s takes grey or RGB, and not %s", name,
                         draft->form.channels == 2 ? "two channels" : "CMYK");
    draft->geometry.changes |= ODCT_CHANGE_COLORS;
    return ODCT_OK;
}

odct_channel_order odct_order_of(odct_format format)
{
    switch (format) {
    case ODCT_FORMAT_GRAY:
        return (odct_channel_order){.red = 0, .blue = 0, .alpha = ODCT_NO_ALPHA};
    case ODCT_FORMAT_BGR:
        return (odct_channel_order){.red = 2, .blue = 0, .alpha = ODCT_NO_ALPHA};
    case ODCT_FORMAT_RGBA:
        return (odct_channel_order){.red = 0, .blue = 2, .alpha = 3};
    case ODCT_FORMAT_BGRA:
        return (odct_channel_order){.red = 2, .blue = 0, .alpha = 3};
    case ODCT_FORMAT_ARGB:
        return (odct_channel_order){.red = 1, .blue = 3, .alpha = 0};
    case ODCT_FORMAT_ABGR:
        return (odct_channel_order){.red = 3, .blue = 1, .alpha = 0};
    default:
        return (odct_channel_order){.red = 0, .blue = 2, .alpha = ODCT_NO_ALPHA};
    }
}
