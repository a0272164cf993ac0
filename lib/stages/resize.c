/* Resizing exactly as Pillow's Image.resize. The order of the floating-point operations matters:
 * a weight that differs in its last bit can change a pixel. */
#include "stages/resize.h"

#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double box(double x)
{
    return x > -0.5 && x <= 0.5 ? 1 : 0;
}

static double triangle(double x)
{
    return fabs(x) < 1 ? 1 - fabs(x) : 0;
}

/* Keys's cubic with a = -0.5. */
static double cubic(double x)
{
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double lanczos(double x)
{
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static const struct {
    double (*weigh)(double);
    double radius;
} filters[] = {
    [ODCT_FILTER_BICUBIC] = {cubic, 2},
    [ODCT_FILTER_BOX] = {box, 0.5},
    [ODCT_FILTER_BILINEAR] = {triangle, 1},
    [ODCT_FILTER_LANCZOS] = {lanczos, 3},
};

static bool goes_down_first(odct_axis x, odct_axis y, uint32_t pillow)
{
    const int64_t lost_rows = (int64_t)y.inputs - y.outputs;
    if (lost_rows <= 0 || (pillow && pillow < 1202))
        return false;
    if (pillow < 1300)
        return y.inputs > 100 * x.inputs;
    return lost_rows > 2 * ((int64_t)x.inputs - x.outputs);
}

uint32_t odct_order_passes(odct_axis x, odct_axis y, uint32_t pillow, bool vertical[2])
{
    const bool along_x = x.inputs != x.outputs, along_y = y.inputs != y.outputs;
    vertical[0] = !along_x || goes_down_first(x, y, pillow);
    vertical[1] = !vertical[0];
    return (uint32_t)along_x + along_y;
}

static double stretch_of(odct_axis axis)
{
    return fmax((double)axis.inputs / axis.outputs, 1);
}

uint32_t odct_longest_span(odct_axis axis, odct_filter filter)
{
    return (uint32_t)fmin(2 * ceil(filters[filter].radius * stretch_of(axis)) + 1, axis.inputs);
}

bool odct_resize_weights(odct_axis axis, odct_filter filter, odct_span *spans, int32_t *weights)
{
    double *exact = malloc(odct_longest_span(axis, filter) * sizeof *exact);
    if (!exact)
        return false;
    const double step = (double)axis.inputs / axis.outputs, shrink = 1 / stretch_of(axis);
    const double reach = filters[filter].radius * stretch_of(axis);
    for (uint32_t i = 0; i < axis.count; i++) {
        const double center = (axis.first + i + 0.5) * step;
        const int64_t low = (int64_t)(center - reach + 0.5), high = (int64_t)(center + reach + 0.5);
        const uint32_t first = (uint32_t)ODCT_MAX(low, 0);
        const uint32_t count = (uint32_t)ODCT_MIN(high, (int64_t)axis.inputs) - first;
        double sum = 0;
        for (uint32_t tap = 0; tap < count; tap++) {
            exact[tap] = filters[filter].weigh((first + tap - center + 0.5) * shrink);
            sum += exact[tap];
        }
        for (uint32_t tap = 0; tap < count; tap++) {
            const double weight = (sum != 0 ? exact[tap] / sum : 0) * (1 << ODCT_WEIGHT_BITS);
            weights[(size_t)tap * axis.count + i] = (int32_t)(weight + (weight < 0 ? -0.5 : 0.5));
        }
        spans[i] = (odct_span){first, count};
    }
    free(exact);
    return true;
}

/* `channels` is a constant at each call, so that the compiler unrolls its loops. */
static inline void weigh_pixel(const uint8_t *in, int64_t step, const int32_t *weight,
                               size_t weight_step, uint32_t taps, uint8_t *out,
                               int64_t channel_step, uint32_t channels)
{
    int32_t sums[4] = {0};
    for (uint32_t tap = 0; tap < taps; tap++) {
#pragma GCC unroll 4
        for (uint32_t c = 0; c < channels; c++)
            sums[c] += weight[tap * weight_step] * in[tap * step + c];
    }
#pragma GCC unroll 4
    for (uint32_t c = 0; c < channels; c++) {
        const int32_t value = (sums[c] + (1 << (ODCT_WEIGHT_BITS - 1))) >> ODCT_WEIGHT_BITS;
        out[c * channel_step] = (uint8_t)ODCT_CLAMP(value, 0, 255);
    }
}

/* Makes `width` by `height` pixels. The channels of `from` are adjacent. */
static bool resample(odct_view from, odct_view to, uint32_t width, uint32_t height, odct_axis axis,
                     bool vertical, odct_filter filter)
{
    odct_span *spans = malloc(axis.count * sizeof *spans);
    int32_t *weights = calloc(axis.count, odct_longest_span(axis, filter) * sizeof *weights);
    const bool ready = spans && weights && odct_resize_weights(axis, filter, spans, weights);
    const odct_surface a = from.surface, b = to.surface;
    const int64_t along = vertical ? a.y_step : a.x_step, across = vertical ? a.x_step : a.y_step;
    for (uint32_t y = 0; ready && y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            const uint32_t i = vertical ? y : x, taps = spans[i].count;
            const uint8_t *in =
                from.base + (a.origin + spans[i].first * along + (vertical ? x : y) * across);
            uint8_t *out = to.base + (b.origin + x * b.x_step + y * b.y_step);
            if (b.channels == 1)
                weigh_pixel(in, along, weights + i, axis.count, taps, out, b.channel_step, 1);
            else if (b.channels == 3)
                weigh_pixel(in, along, weights + i, axis.count, taps, out, b.channel_step, 3);
            else
                weigh_pixel(in, along, weights + i, axis.count, taps, out, b.channel_step, 4);
        }
    }
    free(weights);
    free(spans);
    return ready;
}

bool odct_resize_view(odct_view from, odct_view to, const odct_axis axis[2], uint32_t passes,
                      const bool vertical[2], odct_filter filter)
{
    const bool last = vertical[passes - 1];
    uint8_t *between = NULL;
    bool done = true;
    if (passes == 2) {
        const uint32_t width = last ? axis[0].count : axis[0].inputs;
        const uint32_t height = last ? axis[1].inputs : axis[1].count;
        const size_t pitch = (size_t)width * to.surface.channels;
        between = calloc(height, pitch);
        const odct_view next = {between, odct_packed_surface(0, pitch, to.surface.channels)};
        done = between && resample(from, next, width, height, axis[!last], !last, filter);
        from = next;
    }
    done = done && resample(from, to, axis[0].count, axis[1].count, axis[last], last, filter);
    free(between);
    return done;
}

int odct_resize_pixels(const uint8_t *in, uint32_t in_width, uint32_t in_height, uint32_t channels,
                       uint8_t *out, uint32_t width, uint32_t height, odct_filter filter,
                       uint32_t pillow)
{
    const odct_axis axis[2] = {{in_width, width, 0, width}, {in_height, height, 0, height}};
    const odct_view from = {(uint8_t *)in, odct_packed_surface(0, in_width * channels, channels)};
    const odct_view to = {out, odct_packed_surface(0, width * channels, channels)};
    bool vertical[2];
    const uint32_t passes = odct_order_passes(axis[0], axis[1], pillow, vertical);
    if (passes)
        return odct_resize_view(from, to, axis, passes, vertical, filter) ? 0 : -1;
    memcpy(out, in, (size_t)width * height * channels);
    return 0;
}
