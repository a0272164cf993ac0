/* OpenCV's resize with INTER_LINEAR or INTER_AREA. The types and the order of the floating-point
 * operations matter: a weight that differs in its last bit can change a pixel. */
#include "kernels/steps/opencv.h"
#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "util/error.h"
#include "util/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The sum of a larger cell could overflow, here as in OpenCV. */
enum { MAX_WHOLE_CELL = INT32_MAX / 255 };

/* How many inputs there are for each output. */
static double scale_of(const odct_opencv_axis *axis)
{
    return 1 / ((double)axis->outputs / axis->inputs);
}

static uint32_t choose_method(odct_filter filter, double x_scale, double y_scale)
{
    if (filter == ODCT_FILTER_BILINEAR || x_scale < 1 || y_scale < 1)
        return ODCT_TWO_TAPS;
    if (fabs(x_scale - nearbyint(x_scale)) >= DBL_EPSILON ||
        fabs(y_scale - nearbyint(y_scale)) >= DBL_EPSILON)
        return ODCT_PARTIAL_CELLS;
    return ODCT_WHOLE_CELLS;
}

odct_status odct_draft_opencv(odct_draft *draft, uint32_t width, uint32_t height,
                              odct_filter filter, odct_error *error)
{
    const odct_form in = draft->form;
    if (width == in.width && height == in.height)
        return ODCT_OK;
    const odct_opencv_axis x = {in.width, width, 0, 0}, y = {in.height, height, 0, 0};
    /* Where both sides are halved, the area is rounded as the linear filter rounds it. */
    if (in.width == 2 * width && in.height == 2 * height)
        filter = ODCT_FILTER_BILINEAR;
    const uint32_t method = choose_method(filter, scale_of(&x), scale_of(&y));
    if (method == ODCT_WHOLE_CELLS && scale_of(&x) * scale_of(&y) > MAX_WHOLE_CELL)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the area filter averages at most %d pixels",
                         MAX_WHOLE_CELL);
    odct_operation *operation =
        odct_draft_add(draft, &odct_opencv_type, (odct_form){width, height, in.channels, 1});
    operation->opencv.axes[0] = x;
    operation->opencv.axes[1] = y;
    operation->opencv.filter = filter;
    operation->opencv.method = method;
    odct_draft_move(draft, (double)width / in.width, (double)height / in.height, 0, 0);
    draft->geometry.changes |= ODCT_CHANGE_SCALE;
    return ODCT_OK;
}

static odct_taps two_taps(const odct_opencv_axis *axis, odct_filter filter, bool vertical,
                          uint32_t output)
{
    const double scale = scale_of(axis);
    const float center = (float)((output + 0.5) * scale - 0.5);
    double below = floorf(center);
    float fraction = center - (float)below;
    if (filter == ODCT_FILTER_AREA) {
        below = floor(output * scale);
        fraction = (float)(output + 1 - (below + 1) * ((double)axis->outputs / axis->inputs));
        fraction = fraction > 0 ? fraction - floorf(fraction) : 0;
    }
    const double last = axis->inputs - 1;
    if (!vertical && (below < 0 || below >= last))
        fraction = 0;
    return (odct_taps){.first = (uint32_t)ODCT_CLAMP(below, 0, last),
                       .last = (uint32_t)ODCT_CLAMP(below + 1, 0, last),
                       .of_first = nearbyintf((1 - fraction) * 2048),
                       .of_last = nearbyintf(fraction * 2048)};
}

/* An input that reaches no further than this into a cell does not count. */
#define LEAST_OVERLAP 1e-3

static odct_taps partial_cell(const odct_opencv_axis *axis, uint32_t output)
{
    const double scale = scale_of(axis), start = output * scale, end = start + scale;
    const double length = fmin(scale, axis->inputs - start);
    const double whole_end = fmin(floor(end), axis->inputs - 1);
    const double whole_start = fmin(ceil(start), whole_end);
    const bool has_head = whole_start - start > LEAST_OVERLAP;
    const bool has_tail = end - whole_end > LEAST_OVERLAP;
    odct_taps taps = {.first = (uint32_t)whole_start - has_head,
                      .last = (uint32_t)whole_end - !has_tail,
                      .of_others = (float)(1 / length)};
    taps.of_last =
        has_tail ? (float)(fmin(fmin(end - whole_end, 1), length) / length) : taps.of_others;
    taps.of_first = has_head                  ? (float)((whole_start - start) / length)
                    : taps.first == taps.last ? taps.of_last
                                              : taps.of_others;
    return taps;
}

/* Outputs count from the first that is wanted, and inputs from the first that is given. */
static odct_taps taps_of(const odct_operation *operation, bool vertical, uint32_t output)
{
    const odct_opencv_axis *axis = &operation->opencv.axes[vertical];
    odct_taps taps = operation->opencv.method == ODCT_TWO_TAPS
                         ? two_taps(axis, operation->opencv.filter, vertical, axis->first + output)
                         : partial_cell(axis, axis->first + output);
    taps.first -= axis->skipped;
    taps.last -= axis->skipped;
    return taps;
}

/* Fills the taps of the output's columns, and then those of its rows. */
static void list_taps(const odct_operation *operation, odct_taps *taps)
{
    for (uint32_t x = 0; x < operation->out.width; x++)
        *taps++ = taps_of(operation, false, x);
    for (uint32_t y = 0; y < operation->out.height; y++)
        *taps++ = taps_of(operation, true, y);
}

static float cell_scale(const odct_operation *operation)
{
    const odct_opencv_axis *axes = operation->opencv.axes;
    return 1 / (float)(scale_of(&axes[0]) * scale_of(&axes[1]));
}

static void describe(const odct_operation *operation, FILE *text)
{
    const odct_opencv_axis *axes = operation->opencv.axes;
    fprintf(text, "%ux%u to %ux%u, %s", axes[0].inputs, axes[1].inputs, axes[0].outputs,
            axes[1].outputs, odct_filter_name(operation->opencv.filter));
}

static void narrow_axis(odct_operation *operation, bool vertical, uint32_t *first, uint32_t *count)
{
    odct_opencv_axis *axis = &operation->opencv.axes[vertical];
    axis->first = *first;
    *first = taps_of(operation, vertical, 0).first;
    *count = taps_of(operation, vertical, *count - 1).last + 1 - *first;
    axis->skipped = *first;
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    narrow_axis(operation, false, &region->left, &region->width);
    narrow_axis(operation, true, &region->top, &region->height);
    return true;
}

/* A sum is a float only for partial cells. */
typedef union sum {
    int32_t whole;
    float weighted;
} sum;

typedef struct resizer {
    odct_taps *across, *down;
    /* With two taps, the last even and odd row, resized across. Otherwise the last row, and the
     * sums of the cells so far. */
    sum *rows[2];
} resizer;

static bool open_rows(odct_element *element)
{
    const odct_form out = element->operation->out;
    resizer *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->across =
        odct_element_allocate(element, (size_t)out.width + out.height, sizeof(odct_taps));
    state->rows[0] = odct_element_allocate(element, odct_row_size(out), sizeof(sum));
    state->rows[1] = odct_element_allocate(element, odct_row_size(out), sizeof(sum));
    if (!state->across || !state->rows[0] || !state->rows[1])
        return false;
    state->down = state->across + out.width;
    list_taps(element->operation, state->across);
    return true;
}

ODCT_SPECIALIZED void resize_pixels(const odct_element *element, const uint8_t *row, sum *out,
                                    uint32_t method, size_t channels)
{
    const odct_taps *across = ((const resizer *)element->state)->across;
    for (uint32_t x = 0, width = element->operation->out.width; x < width; x++, out += channels) {
        const odct_taps taps = across[x];
        sum totals[4] = {{0}};
        for (uint32_t i = taps.first; method != ODCT_TWO_TAPS && i <= taps.last; i++) {
#pragma GCC unroll 4
            for (size_t c = 0; c < channels; c++) {
                if (method == ODCT_WHOLE_CELLS)
                    totals[c].whole += row[i * channels + c];
                else
                    totals[c].weighted += (float)row[i * channels + c] * odct_tap_weight(taps, i);
            }
        }
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++) {
            if (method == ODCT_TWO_TAPS)
                totals[c].whole = odct_two_taps_across(taps, row[taps.first * channels + c],
                                                       row[taps.last * channels + c]);
            out[c] = totals[c];
        }
    }
}

ODCT_SPECIALIZED void resize_across(const odct_element *element, const uint8_t *row, sum *out,
                                    uint32_t method)
{
    const size_t channels = element->operation->in.channels;
    if (channels == 3)
        resize_pixels(element, row, out, method, 3);
    else if (channels == 1)
        resize_pixels(element, row, out, method, 1);
    else
        resize_pixels(element, row, out, method, 4);
}

static void mix_rows(uint8_t *restrict out, odct_taps taps, const sum *first, const sum *last,
                     size_t size)
{
    size_t done = 0;
    for (; done + ODCT_VECTOR_RUN <= size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            out[done + i] =
                (uint8_t)odct_two_taps_down(taps, first[done + i].whole, last[done + i].whole);
    for (; done < size; done++)
        out[done] = (uint8_t)odct_two_taps_down(taps, first[done].whole, last[done].whole);
}

static void take_for_two_taps(odct_element *element, const uint8_t *row)
{
    const resizer *state = element->state;
    const odct_form out = element->operation->out;
    resize_across(element, row, state->rows[element->taken % 2], ODCT_TWO_TAPS);
    while (element->made < out.height && state->down[element->made].last <= element->taken) {
        const odct_taps taps = state->down[element->made];
        mix_rows(element->row, taps, state->rows[taps.first % 2], state->rows[taps.last % 2],
                 odct_row_size(out));
        odct_pass_on(element, element->row);
    }
}

/* A row may end one row of cells and start the next. */
ODCT_SPECIALIZED void take_for_cells(odct_element *element, const uint8_t *row, uint32_t method)
{
    const resizer *state = element->state;
    const uint32_t y = element->taken, height = element->operation->out.height;
    const size_t size = odct_row_size(element->operation->out);
    const float scale = cell_scale(element->operation);
    sum *across = state->rows[0], *cells = state->rows[1];
    uint8_t *out = element->row;
    resize_across(element, row, across, method);
    while (element->made < height && state->down[element->made].first <= y) {
        const float weight = odct_tap_weight(state->down[element->made], y);
        for (size_t i = 0; method == ODCT_WHOLE_CELLS && i < size; i++)
            cells[i].whole += across[i].whole;
        for (size_t i = 0; method == ODCT_PARTIAL_CELLS && i < size; i++)
            cells[i].weighted += weight * across[i].weighted;
        if (state->down[element->made].last > y)
            return;
        for (size_t i = 0; i < size; i++)
            out[i] = (uint8_t)odct_round_level(
                method == ODCT_WHOLE_CELLS ? (float)cells[i].whole * scale : cells[i].weighted);
        memset(cells, 0, size * sizeof *cells);
        odct_pass_on(element, out);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const resizer *state = element->state;
    const uint32_t method = element->operation->opencv.method;
    if (element->made == element->operation->out.height ||
        element->taken < state->down[element->made].first)
        return;
    if (method == ODCT_TWO_TAPS)
        take_for_two_taps(element, row);
    else if (method == ODCT_WHOLE_CELLS)
        take_for_cells(element, row, ODCT_WHOLE_CELLS);
    else
        take_for_cells(element, row, ODCT_PARTIAL_CELLS);
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    list_taps(order->subject, (odct_taps *)(filling->staging + order->opencv_resizing.taps));
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_form out = group->first->out;
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_opencv_resizing));
    order->opencv_resizing.method = group->first->opencv.method;
    order->opencv_resizing.cell_scale = cell_scale(group->first);
    order->opencv_resizing.taps = odct_reserve(
        booking, ODCT_PART_UPLOAD, ((uint64_t)out.width + out.height) * sizeof(odct_taps));
    order->fill = fill;
    odct_reserve_runs(booking, order, ODCT_STAGE_OPENCV, ODCT_RUN_TILE);
}

const odct_operation_type odct_opencv_type = {
    .name = "OpenCV's resize",
    .describe = describe,
    .narrow = narrow,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
