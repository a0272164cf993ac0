/* Refusing what does not exist for 12-bit and lossless files, and for two components. */
#include "plan/precision.h"

#include "steps/surface.h"
#include "util/error.h"

odct_format odct_automatic_format(const odct_frame *frame)
{
    if (frame->components == 2)
        return ODCT_FORMAT_TWO_CHANNEL;
    return frame->components == 1 ? ODCT_FORMAT_GRAY : ODCT_FORMAT_RGB;
}

static odct_status check_components(const odct_frame *frame, odct_format format, odct_error *error)
{
    const bool has_two = frame->components == 2;
    if (has_two && format != ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: the file's 2 components are in no colour space; "
                         "for the samples as they are, ask for auto (format, --color)");
    if (!has_two && format == ODCT_FORMAT_TWO_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only a file of 2 components has two channels");
    return ODCT_OK;
}

/* libjpeg-turbo converts none of a lossless file's colours. Repeating grey loses nothing. */
static odct_status check_lossless(const odct_frame *frame, odct_format format, odct_error *error)
{
    const odct_colorspace space = frame->colorspace;
    if (space == ODCT_COLORSPACE_YCBCR || space == ODCT_COLORSPACE_YCCK)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: a lossless file's %s is not converted; for the "
                         "samples as they are, state the colour space as %s (--colorspace)",
                         frame->components == 3 ? "YCbCr" : "YCCK",
                         frame->components == 3 ? "RGB" : "CMYK");
    if (odct_format_is_ycbcr(format) ||
        (space == ODCT_COLORSPACE_RGB && format == ODCT_FORMAT_GRAY) ||
        (space == ODCT_COLORSPACE_CMYK && format != ODCT_FORMAT_CMYK))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: a lossless file decodes only to its own colours, "
                         "which are %s (format, --color)",
                         space == ODCT_COLORSPACE_GRAY  ? "grey"
                         : space == ODCT_COLORSPACE_RGB ? "RGB"
                                                        : "CMYK");
    return ODCT_OK;
}

odct_status odct_check_precision(const odct_frame *frame, const odct_options *options,
                                 odct_format format, odct_error *error)
{
    const uint32_t bits = frame->precision;
    if (bits != 8 && !options->deep)
        return ODCT_FAIL(
            error, ODCT_ERR_UNSUPPORTED,
            "unsupported JPEG feature: %u-bit samples, unless the option `deep` is set", bits);
    if (bits != 8 && odct_format_is_ycbcr(format))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: %u-bit samples to YCbCr planes", bits);
    const odct_status status = check_components(frame, format, error);
    return status == ODCT_OK && odct_is_lossless(frame) ? check_lossless(frame, format, error)
                                                        : status;
}
