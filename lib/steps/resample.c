/* Resizing along one axis with Pillow's integer arithmetic. */
#include "steps/element.h"
#include "steps/loops.h"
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
    const odct_loops *loops;
    odct_host_weights *weights;
    int16_t *planes; /* A horizontal pass's scratch. */

    /* A vertical pass keeps a ring of its last inputs. If spans are longer than a band, it adds
     * each band to a ring of sums, for the outputs that are under way. So few rows are kept,
     * whatever the scale. */
    size_t pitch; /* Samples in a row of `inputs`, `output` and `sums`. */
    uint32_t input_rows, sum_rows;
    uint8_t *inputs, *output;
    int32_t *sums;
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

static bool open_across(odct_element *element, resampler *state)
{
    const odct_form in = element->operation->in;
    if (!state->loops->splits_weights)
        return true;
    state->planes = odct_element_allocate(
        element, in.channels * odct_plane_size(in.width, state->weights), sizeof(int16_t));
    return state->planes;
}

static bool open_down(odct_element *element, resampler *state)
{
    const odct_host_weights *weights = state->weights;
    state->pitch = ODCT_ROUND_UP(odct_row_size(element->operation->out), ODCT_BAND_RUN);
    state->input_rows = ODCT_MIN(weights->taps, ODCT_BAND_ROWS);
    state->inputs = odct_element_allocate(element, state->input_rows, state->pitch);
    state->output = odct_element_allocate(element, 1, state->pitch);
    if (!state->inputs || !state->output)
        return false;
    if (weights->taps <= ODCT_BAND_ROWS)
        return true;
    state->sum_rows = most_overlapping(weights->spans, weights->axis.count);
    state->sums = odct_element_allocate(element, state->sum_rows, state->pitch * sizeof(int32_t));
    return state->sums;
}

static bool open_rows(odct_element *element)
{
    const bool vertical = element->operation->resample.vertical;
    resampler *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->loops = odct_best_loops();
    state->weights = odct_host_weights_borrow(&element->operation->resample.axis,
                                              !vertical && state->loops->splits_weights);
    return state->weights && (vertical ? open_down : open_across)(element, state);
}

static void close_rows(odct_element *element)
{
    const resampler *state = element->state;
    if (state)
        odct_host_weights_return(state->weights);
}

static void take_across(odct_element *element, const uint8_t *pixels)
{
    const resampler *state = element->state;
    const odct_form in = element->operation->in;
    const odct_row row = {pixels, in.width, in.channels, state->planes};
    state->loops->resample_across(element->row, &row, state->weights);
    odct_pass_on(element, element->row);
}

/* Adds to output `i` those of its inputs that lie from `top` to before `bottom`, and passes it on
 * if they are its last. */
static void add_band(odct_element *element, uint32_t i, uint32_t top, uint32_t bottom)
{
    const resampler *state = element->state;
    const odct_span span = state->weights->spans[i];
    const uint32_t first = ODCT_MAX(span.first, top), end = span.first + span.count;
    odct_band band = {
        .weights = state->weights->weights + (size_t)i * state->weights->taps + first - span.first,
        .size = state->pitch,
        .continues = first > span.first,
        .sums = state->sums ? state->sums + i % state->sum_rows * state->pitch : NULL,
        .out = end <= bottom ? state->output : NULL,
    };
    for (uint32_t y = first; y < ODCT_MIN(end, bottom); y++)
        band.rows[band.count++] = state->inputs + y % state->input_rows * state->pitch;
    state->loops->resample_down(&band);
    if (band.out)
        odct_pass_on(element, band.out);
}

static void take_down(odct_element *element, const uint8_t *row)
{
    const resampler *state = element->state;
    const odct_span *spans = state->weights->spans;
    const uint32_t y = element->taken, outputs = element->operation->out.height;
    memcpy(state->inputs + y % state->input_rows * state->pitch, row,
           odct_row_size(element->operation->in));
    if (!state->sums) {
        for (uint32_t i = element->made; i < outputs && spans[i].first + spans[i].count <= y + 1;
             i++)
            add_band(element, i, 0, y + 1);
    } else if ((y + 1) % ODCT_BAND_ROWS == 0 || odct_is_last_row(element)) {
        for (uint32_t i = element->made; i < outputs && spans[i].first <= y; i++)
            add_band(element, i, y - y % ODCT_BAND_ROWS, y + 1);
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
    .close = close_rows,
    .reserve = reserve,
};
