/* The colour conversions that libjpeg-turbo lacks. The formulas are djpeg's and its own. */
#include "host/convert.h"

#include "plan/precision.h"

bool odct_host_converts(const odct_plan *plan)
{
    return (plan->planes.count == 4 && plan->format != ODCT_FORMAT_CMYK) ||
           (plan->planes.is_lossless && plan->planes.count == 1 && plan->form.channels > 1);
}

odct_format odct_libjpeg_format(const odct_plan *plan)
{
    if (plan->start == ODCT_START_PLANES)
        return ODCT_FORMAT_YCBCR_PLANES;
    if (odct_host_converts(plan))
        return plan->planes.count == 1 ? ODCT_FORMAT_GRAY : ODCT_FORMAT_CMYK;
    return plan->format == ODCT_FORMAT_RGB_PLANAR ? ODCT_FORMAT_RGB : plan->format;
}

static inline uint32_t load(const void *row, size_t i, bool is_deep)
{
    return is_deep ? ((const uint16_t *)row)[i] : ((const uint8_t *)row)[i];
}

/* `is_deep` is a constant. Deep CMYK has 12 bits, since a lossless file's is not converted. */
static inline void convert_row(const odct_plan *plan, const void *in, void *out, bool is_deep)
{
    const uint32_t conversion = plan->conversion, channels = plan->form.channels;
    const uint32_t top = is_deep ? 4095 : 255, flip = conversion & ODCT_PLAIN_INK ? top : 0;
    const uint32_t alpha = odct_opaque(plan->planes.precision);
    const size_t red = conversion & ODCT_SWAP_RED_BLUE ? 2 : 0, width = plan->region.width;
    const bool has_alpha = plan->planes.count == 4 && !(conversion & ODCT_CMYK_TO_RGB);
    for (size_t x = 0; x < width; x++) {
        uint32_t padded[5] = {alpha, 0, 0, 0, alpha}, *rgb = padded + 1;
        if (conversion & ODCT_CMYK_TO_RGB) {
            const uint32_t black = load(in, 4 * x + 3, is_deep) ^ flip;
            rgb[red] = ((load(in, 4 * x, is_deep) ^ flip) * black + top / 2) / top;
            rgb[1] = ((load(in, 4 * x + 1, is_deep) ^ flip) * black + top / 2) / top;
            rgb[2 - red] = ((load(in, 4 * x + 2, is_deep) ^ flip) * black + top / 2) / top;
        } else if (has_alpha) {
            rgb[red] = load(in, 4 * x, is_deep);
            rgb[1] = load(in, 4 * x + 1, is_deep);
            rgb[2 - red] = load(in, 4 * x + 2, is_deep);
            padded[0] = padded[4] = load(in, 4 * x + 3, is_deep);
        } else {
            rgb[0] = rgb[1] = rgb[2] = load(in, x, is_deep);
        }
        if (conversion & ODCT_RGB_TO_GRAY)
            rgb[0] = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16;
        const uint32_t *pixel = conversion & ODCT_ALPHA_FIRST ? padded : rgb;
        for (size_t c = 0; c < channels; c++) {
            if (is_deep)
                ((uint16_t *)out)[x * channels + c] = (uint16_t)pixel[c];
            else
                ((uint8_t *)out)[x * channels + c] = (uint8_t)pixel[c];
        }
    }
}

const void *odct_host_convert(const odct_plan *plan, const void *in, void *out)
{
    if (plan->form.sample_size == 2)
        convert_row(plan, in, out, true);
    else
        convert_row(plan, in, out, false);
    return out;
}
