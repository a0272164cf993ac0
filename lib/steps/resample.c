/* Resizing along one axis with Pillow's integer arithmetic. */
#include "steps/element.h"
#include "steps/weights.h"
#include "util/numbers.h"

#include <string.h>

/* A tile of quads is at most this wide, so that its rows share their inputs. */
enum { MAX_TILE_QUADS_WIDE = 256 };

static void describe(const odct_operation *operation, FILE *text)
{
    const odct_axis *axis = &operation->resample.axis;
    fprintf(text, "%s %u to %u, %s", operation->resample.vertical ? "height" : "width",
            axis->inputs, axis->outputs, odct_filter_name(axis->filter));
    if (axis->count < axis->outputs)
        fprintf(text, ", only %u from %u on", axis->count, axis->first);
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    odct_axis *axis = &operation->resample.axis;
    uint32_t *first = operation->resample.vertical ? &region->top : &region->left;
    uint32_t *count = operation->resample.vertical ? &region->height : &region->width;
    axis->first = *first;
    axis->count = *count;
    const odct_span needed = odct_axis_needs(axis);
    *first = needed.first;
    *count = needed.count;
    return true;
}

/* That changes no byte, since a pass only sums whole numbers. */
static void move_before(odct_operation *operation, odct_symmetry turn)
{
    operation->resample.axis.reversed = operation->resample.vertical ? turn.flips_y : turn.flips_x;
    operation->resample.vertical ^= turn.transposes;
}

typedef struct resampler {
    uint32_t taps; /* Weights for each output. */
    odct_span *spans;
    int32_t *weights;

    /* A vertical pass keeps a ring of `depth` rows: of sums if it shrinks, and otherwise of inputs.
     * Either way they are few. */
    uint32_t depth;
    int32_t *sums;
    uint8_t *inputs;
} resampler;

/* The most outputs whose spans share an input. */
static uint32_t most_overlapping(const odct_span *spans, uint32_t count)
{
    uint32_t most = 1;
    for (uint32_t oldest = 0, i = 0; i < count; i++) {
        while (spans[oldest].first + spans[oldest].count <= spans[i].first)
            oldest++;
        most = ODCT_MAX(most, i + 1 - oldest);
    }
    return most;
}

static bool open_rows(odct_element *element)
{
    const odct_axis *axis = &element->operation->resample.axis;
    const size_t row_size = odct_row_size(element->operation->out);
    resampler *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->taps = odct_longest_span(axis);
    state->spans = odct_element_allocate(element, axis->count, sizeof(odct_span));
    state->weights = odct_element_allocate(element, axis->count, state->taps * sizeof(int32_t));
    if (!state->spans || !state->weights)
        return false;
    odct_axis_weights(axis, state->spans, state->weights, state->taps, 1);
    if (!element->operation->resample.vertical)
        return true;
    const bool shrinks = axis->outputs < axis->inputs;
    state->depth = shrinks ? most_overlapping(state->spans, axis->count) : state->taps;
    state->sums =
        odct_element_allocate(element, shrinks ? state->depth : 1, row_size * sizeof(int32_t));
    state->inputs = shrinks ? NULL : odct_element_allocate(element, state->depth, row_size);
    return state->sums && (shrinks || state->inputs);
}

static inline uint8_t round_sum(int32_t sum)
{
    const int32_t value = (sum + (1 << (ODCT_WEIGHT_BITS - 1))) >> ODCT_WEIGHT_BITS;
    return (uint8_t)ODCT_CLAMP(value, 0, 255);
}

/* `channels` is a constant at each call, so that the compiler unrolls its loops. */
static inline void resample_row(const odct_element *element, const uint8_t *row, uint32_t channels)
{
    const resampler *state = element->state;
    const odct_span *spans = state->spans;
    const int32_t *weights = state->weights;
    const uint32_t outputs = element->operation->out.width, taps = state->taps;
    uint8_t *out = element->row;
    for (uint32_t x = 0; x < outputs; x++, weights += taps, out += channels) {
        const uint8_t *in = row + (size_t)spans[x].first * channels;
        int32_t sums[4] = {0};
        for (uint32_t tap = 0; tap < spans[x].count; tap++, in += channels) {
#pragma GCC unroll 4
            for (uint32_t c = 0; c < channels; c++)
                sums[c] += weights[tap] * in[c];
        }
#pragma GCC unroll 4
        for (uint32_t c = 0; c < channels; c++)
            out[c] = round_sum(sums[c]);
    }
}

static void take_across(odct_element *element, const uint8_t *row)
{
    const uint32_t channels = element->operation->in.channels;
    if (channels == 1)
        resample_row(element, row, 1);
    else if (channels == 3)
        resample_row(element, row, 3);
    else
        resample_row(element, row, 4);
    odct_pass_on(element, element->row);
}

static void add_row(int32_t *restrict sums, const uint8_t *restrict row, int32_t weight,
                    size_t size)
{
    size_t done = 0;
    for (; done + ODCT_VECTOR_RUN <= size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            sums[done + i] += weight * row[done + i];
    for (; done < size; done++)
        sums[done] += weight * row[done];
}

static void round_row(uint8_t *restrict row, const int32_t *restrict sums, size_t size)
{
    size_t done = 0;
    for (; done + ODCT_VECTOR_RUN <= size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            row[done + i] = round_sum(sums[done + i]);
    for (; done < size; done++)
        row[done] = round_sum(sums[done]);
}

static void take_down(odct_element *element, const uint8_t *row)
{
    const resampler *state = element->state;
    const odct_span *spans = state->spans;
    const size_t size = odct_row_size(element->operation->out), taps = state->taps;
    const uint32_t y = element->taken, outputs = element->operation->out.height;
    if (state->inputs)
        memcpy(state->inputs + y % state->depth * size, row, size);
    for (uint32_t i = element->made; !state->inputs && i < outputs && spans[i].first <= y; i++)
        add_row(state->sums + i % state->depth * size, row,
                state->weights[i * taps + y - spans[i].first], size);

    for (uint32_t i = element->made; i < outputs && spans[i].first + spans[i].count <= y + 1; i++) {
        int32_t *sums = state->sums + (state->inputs ? 0 : i % state->depth * size);
        for (uint32_t tap = 0; state->inputs && tap < spans[i].count; tap++)
            add_row(sums, state->inputs + (spans[i].first + tap) % state->depth * size,
                    state->weights[i * taps + tap], size);
        round_row(element->row, sums, size);
        memset(sums, 0, size * sizeof *sums);
        odct_pass_on(element, element->row);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    (element->operation->resample.vertical ? take_down : take_across)(element, row);
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    ((odct_resampling *)(filling->staging + order->at))->weights =
        odct_weights_find(filling->weights, odct_axis_weights_key(order->subject));
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_axis *axis = &group->first->resample.axis;
    const bool vertical = group->first->resample.vertical;
    const odct_form out = group->first->out;
    const uint32_t wide = vertical ? ODCT_DIV_UP(out.width, 4) : out.width;
    const uint32_t high = vertical ? out.height : ODCT_DIV_UP(out.height, 4);
    const uint32_t tile_width = ODCT_MIN(wide, MAX_TILE_QUADS_WIDE);
    const uint32_t tile_height = ODCT_RESAMPLE_TILE / tile_width;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_resampling));
    order->resampling = (odct_resampling){
        .to = group->to,
        .from = group->from,
        .flags = booking->flags,
        .vertical = vertical,
        .channels = out.channels,
        .outputs = axis->count,
        .quads_wide = wide,
        .quads_high = high,
        .tile_width = tile_width,
        .tile_height = tile_height,
        .tiles_wide = ODCT_DIV_UP(wide, tile_width),
    };
    order->fill = fill;
    order->subject = axis;
    booking->layout.weights += odct_weights_size(odct_axis_weights_key(axis));
    odct_reserve_tiles(booking, order, ODCT_STAGE_RESAMPLE,
                       order->resampling.tiles_wide * ODCT_DIV_UP((uint64_t)high, tile_height));
}

const odct_operation_type odct_resample_type = {
    .name = "resample",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
