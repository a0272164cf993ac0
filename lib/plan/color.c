/* Which formats a file can be decoded to, and by what conversion. */
#include "plan/color.h"

#include "plan/precision.h"
#include "steps/surface.h"
#include "util/error.h"

odct_status odct_choose_format(const odct_frame *frame, const odct_options *options,
                               odct_format *format, odct_error *error)
{
    const odct_format asked = options->format;
    if ((unsigned)asked > ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown format %d: odct_format goes from 0 to %d", (int)asked,
                         ODCT_FORMAT_GRAY_COEFFICIENTS);
    if (!odct_format_is_ycbcr(asked) && options->plane)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`plane` is for YCbCr planes, I420 and NV12");
    if (asked == ODCT_FORMAT_CMYK && (frame->components != 4 || odct_has_alpha(frame)))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only CMYK and YCCK files decode to CMYK");
    if (odct_format_is_ycbcr(asked) && !odct_has_luma(frame))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only YCbCr and grey files have YCbCr planes");
    *format = asked == ODCT_FORMAT_AUTO ? odct_automatic_format(frame) : asked;
    return odct_check_precision(frame, options, *format, error);
}

uint32_t odct_planes_needed(const odct_frame *frame, odct_format format)
{
    return format == ODCT_FORMAT_GRAY && odct_has_luma(frame) ? 1 : frame->components;
}

uint32_t odct_conversion(const odct_frame *frame, odct_format format)
{
    const odct_colorspace space = frame->colorspace;
    const bool has_black = space == ODCT_COLORSPACE_CMYK || space == ODCT_COLORSPACE_YCCK;
    uint32_t conversion =
        format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR ? ODCT_ALPHA_FIRST : 0;
    if (odct_planes_needed(frame, format) == 1)
        return conversion;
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
