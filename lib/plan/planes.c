/* The sizes of a frame's planes after the IDCT, by the rules of libjpeg-turbo. */
#include "plan/planes.h"

#include "steps/surface.h"
#include "util/error.h"
#include "util/numbers.h"

static odct_status choose_scale(const odct_frame *frame, const odct_options *options,
                                odct_planes *planes, odct_error *error)
{
    const uint64_t num = options->scale_num, denom = options->scale_denom;
    if (!num != !denom)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "scale %u/%u: both numbers must be at least 1",
                         options->scale_num, options->scale_denom);
    planes->scale = num ? (uint32_t)ODCT_MIN(ODCT_DIV_UP(8 * num, denom), 16) : 8;
    if (planes->is_lossless && planes->scale != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "a lossless file cannot be scaled");
    planes->width = ODCT_DIV_UP(frame->width * planes->scale, 8);
    planes->height = ODCT_DIV_UP(frame->height * planes->scale, 8);
    planes->smooth = !options->no_smooth && !planes->is_lossless;
    planes->keeps_subsampling = planes->scale < 8 && odct_format_is_ycbcr(options->format) &&
                                options->format != ODCT_FORMAT_YCBCR_PLANES;
    return ODCT_OK;
}

static uint32_t choose_upsampling(const odct_planes *planes, const odct_sampling *sampling)
{
    const uint32_t x = sampling->x_ratio, y = sampling->y_ratio;
    if (x == 1 && y == 1)
        return ODCT_COPY;
    if (!planes->smooth || planes->scale == 1 || x > 2 || y > 2 || (x == 2 && sampling->width <= 2))
        return ODCT_REPLICATE;
    if (x == 2)
        return y == 2 ? ODCT_FANCY_H2V2 : ODCT_FANCY_H2V1;
    return ODCT_FANCY_H1V2;
}

static odct_status choose_sampling(const odct_frame *frame, uint32_t c, bool upsampled,
                                   odct_planes *planes, odct_error *error)
{
    const uint32_t h = frame->component[c].h, v = frame->component[c].v;
    const uint32_t mcu_width = frame->max_h * planes->scale;
    const uint32_t mcu_height = frame->max_v * planes->scale;
    /* When scaling down, libjpeg-turbo lets a larger IDCT do what it can of the upsampling. */
    uint32_t size = planes->scale;
    while (!planes->keeps_subsampling && size < 8 && mcu_width % (2 * h * size) == 0 &&
           mcu_height % (2 * v * size) == 0)
        size *= 2;

    odct_sampling *sampling = &planes->sampling[c];
    const uint32_t side = sampling->idct_size = planes->is_lossless ? 1 : size;
    sampling->width = ODCT_DIV_UP(frame->width * h * size, 8 * frame->max_h);
    sampling->height = ODCT_DIV_UP(frame->height * v * size, 8 * frame->max_v);
    sampling->blocks =
        (odct_rect){0, 0, ODCT_DIV_UP(sampling->width, side), ODCT_DIV_UP(sampling->height, side)};
    sampling->x_ratio = sampling->y_ratio = 1;
    if (upsampled) {
        if (mcu_width % (h * size) || mcu_height % (v * size))
            return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                             "unsupported JPEG feature: fractional sampling, %ux%u beside %ux%u", h,
                             v, frame->max_h, frame->max_v);
        sampling->x_ratio = mcu_width / (h * size);
        sampling->y_ratio = mcu_height / (v * size);
    }
    sampling->upsampling = choose_upsampling(planes, sampling);
    return ODCT_OK;
}

odct_status odct_planes_choose(const odct_frame *frame, const odct_options *options, uint32_t count,
                               odct_planes *planes, odct_error *error)
{
    planes->count = count;
    planes->precision = frame->precision;
    planes->is_lossless = odct_is_lossless(frame);
    odct_status status = choose_scale(frame, options, planes, error);
    for (uint32_t c = 0; status == ODCT_OK && c < count; c++)
        status = choose_sampling(frame, c, !odct_format_is_ycbcr(options->format), planes, error);
    return status;
}

/* The blocks along one axis that `pixels` depend on. */
static odct_span needed_blocks(odct_span pixels, uint32_t ratio, uint32_t samples, uint32_t size)
{
    const uint32_t neighbours = ratio == 2; /* For fancy upsampling. */
    const uint32_t low = pixels.first / ratio - (pixels.first / ratio ? neighbours : 0);
    const uint32_t high =
        ODCT_MIN((pixels.first + pixels.count - 1) / ratio + neighbours, samples - 1);
    return (odct_span){low / size, high / size - low / size + 1};
}

void odct_planes_narrow(odct_planes *planes, odct_rect window)
{
    for (odct_sampling *each = planes->sampling; each < planes->sampling + planes->count; each++) {
        const odct_span x = needed_blocks((odct_span){window.left, window.width}, each->x_ratio,
                                          each->width, each->idct_size);
        const odct_span y = needed_blocks((odct_span){window.top, window.height}, each->y_ratio,
                                          each->height, each->idct_size);
        each->blocks = (odct_rect){x.first, y.first, x.count, y.count};
    }
}

odct_rect odct_enclosing(odct_rect a, odct_rect b)
{
    const uint32_t left = ODCT_MIN(a.left, b.left), top = ODCT_MIN(a.top, b.top);
    return (odct_rect){left, top, ODCT_MAX(a.left + a.width, b.left + b.width) - left,
                       ODCT_MAX(a.top + a.height, b.top + b.height) - top};
}

void odct_planes_join(odct_planes *planes, const odct_planes *other)
{
    for (uint32_t c = 0; c < other->count; c++) {
        odct_sampling *own = &planes->sampling[c];
        if (c < planes->count)
            own->blocks = odct_enclosing(own->blocks, other->sampling[c].blocks);
        else
            *own = other->sampling[c];
    }
    planes->count = ODCT_MAX(planes->count, other->count);
}
