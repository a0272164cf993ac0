/* The weights of Pillow's Image.resize. The order of the floating-point operations matters: a
 * weight that differs in its last bit can change a pixel. */
#include "steps/axis.h"

#include "util/numbers.h"

#include <math.h>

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
    const char *name;
    double (*weigh)(double);
    double radius;
} filters[] = {
    [ODCT_FILTER_BICUBIC] = {"bicubic", cubic, 2},
    [ODCT_FILTER_BOX] = {"box", box, 0.5},
    [ODCT_FILTER_BILINEAR] = {"bilinear", triangle, 1},
    [ODCT_FILTER_LANCZOS] = {"lanczos", lanczos, 3},
    /* These two have no weights. */
    [ODCT_FILTER_NEAREST] = {"nearest", NULL, 0},
    [ODCT_FILTER_AREA] = {"area", NULL, 0},
};

const char *odct_filter_name(odct_filter filter)
{
    return filters[filter].name;
}

bool odct_resizes_down_first(const odct_axis *x, const odct_axis *y, uint32_t pillow)
{
    const int64_t lost_rows = (int64_t)y->inputs - y->outputs;
    if (!odct_axis_changes(x))
        return true;
    if (lost_rows <= 0 || (pillow && pillow < 1202))
        return false;
    if (pillow && pillow < 1300)
        return y->inputs > 100 * (uint64_t)x->inputs;
    return lost_rows > 2 * ((int64_t)x->inputs - x->outputs);
}

double odct_axis_scale(const odct_axis *axis)
{
    return (axis->extent > 0 ? (double)axis->extent : axis->inputs) / axis->outputs;
}

static double stretch_of(const odct_axis *axis)
{
    return fmax(odct_axis_scale(axis), 1);
}

static double reach_of(const odct_axis *axis)
{
    return filters[axis->filter].radius * stretch_of(axis);
}

static double center_of(const odct_axis *axis, uint32_t output)
{
    return (output + 0.5) * odct_axis_scale(axis);
}

static odct_span span_around(const odct_axis *axis, double center, double reach)
{
    const int64_t low = (int64_t)(center - reach + 0.5), high = (int64_t)(center + reach + 0.5);
    const uint32_t first = (uint32_t)ODCT_MAX(low, 0);
    return (odct_span){first, (uint32_t)ODCT_MIN(high, (int64_t)axis->inputs) - first};
}

odct_span odct_axis_needs(const odct_axis *axis)
{
    const double reach = reach_of(axis);
    const odct_span low = span_around(axis, center_of(axis, axis->first), reach);
    const odct_span high = span_around(axis, center_of(axis, axis->first + axis->count - 1), reach);
    return (odct_span){low.first, high.first + high.count - low.first};
}

uint32_t odct_longest_span(const odct_axis *axis)
{
    /* One more for the rounding of both ends. */
    return (uint32_t)fmin(floor(2 * reach_of(axis) + 1e-6) + 1, axis->inputs);
}

/* torch keeps weights in 16 bits, with as many after the point as the axis's largest leaves. */
static int torch_bits(const odct_axis *axis)
{
    double (*const weigh)(double) = filters[axis->filter].weigh;
    const double reach = reach_of(axis), shrink = 1 / stretch_of(axis);
    double largest = 0;
    for (uint32_t output = 0; output < axis->outputs; output++) {
        const double center = center_of(axis, output);
        const odct_span span = span_around(axis, center, reach);
        double sum = 0, most = 0;
        for (uint32_t tap = 0; tap < span.count; tap++) {
            const double value = weigh((span.first + tap - center + 0.5) * shrink);
            sum += value;
            most = ODCT_MAX(most, value);
        }
        largest = sum != 0 ? ODCT_MAX(largest, most / sum) : largest;
    }
    int bits = 0;
    while (bits < ODCT_WEIGHT_BITS && 0.5 + largest * (2 << bits) < 1 << 15)
        bits++;
    return bits;
}

/* `step` leads from one weight to the next. Rounded to fewer `bits` and then scaled up, weights
 * give the samples that a sum with that many bits would. */
static void weigh_span(const odct_axis *axis, odct_span span, double center, int bits,
                       int32_t *weights, ptrdiff_t step)
{
    enum { KEPT = 256 }; /* Any further values are computed twice. */
    double (*const weigh)(double) = filters[axis->filter].weigh;
    const double shrink = 1 / stretch_of(axis);
    double kept[KEPT], sum = 0;
    for (uint32_t tap = 0; tap < span.count; tap++) {
        const double value = weigh((span.first + tap - center + 0.5) * shrink);
        if (tap < KEPT)
            kept[tap] = value;
        sum += value;
    }
    for (uint32_t tap = 0; tap < span.count; tap++) {
        const double value =
            tap < KEPT ? kept[tap] : weigh((span.first + tap - center + 0.5) * shrink);
        const double weight = (sum != 0 ? value / sum : 0) * (1 << bits);
        weights[tap * step] =
            (int32_t)(weight + (weight < 0 ? -0.5 : 0.5)) * (1 << (ODCT_WEIGHT_BITS - bits));
    }
}

void odct_axis_weights(const odct_axis *axis, odct_span *spans, int32_t *weights,
                       size_t output_step, size_t tap_step)
{
    const odct_span needed = odct_axis_needs(axis);
    const double reach = reach_of(axis);
    const int bits = axis->torch ? torch_bits(axis) : ODCT_WEIGHT_BITS;
    for (uint32_t i = 0; i < axis->count; i++) {
        const double center =
            center_of(axis, axis->first + (axis->reversed ? axis->count - 1 - i : i));
        const odct_span span = span_around(axis, center, reach);
        const uint32_t before = span.first - needed.first;
        int32_t *own = weights + i * output_step;
        if (axis->reversed) {
            spans[i] = (odct_span){needed.count - before - span.count, span.count};
            weigh_span(axis, span, center, bits, own + (span.count - 1) * tap_step,
                       -(ptrdiff_t)tap_step);
        } else {
            spans[i] = (odct_span){before, span.count};
            weigh_span(axis, span, center, bits, own, (ptrdiff_t)tap_step);
        }
    }
}
