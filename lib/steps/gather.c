/* Picking columns and rows of the input. That serves for resizing to the nearest pixel, for the
 * affine maps that do no more, and for padding with the image's own pixels. */
#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

odct_operation *odct_draft_gather(odct_draft *draft, odct_stride x, odct_stride y, uint32_t width,
                                  uint32_t height)
{
    const odct_form in = draft->form;
    odct_operation *operation = odct_draft_add(
        draft, &odct_gather_type, (odct_form){width, height, in.channels, in.sample_size});
    operation->gather.axes[0] = (odct_picks){x, in.width, 0};
    operation->gather.axes[1] = (odct_picks){y, in.height, 0};
    return operation;
}

/* The input that stands for one beyond the edge. */
static uint32_t folded(int64_t input, int64_t inputs, odct_pad_mode mode)
{
    if (mode == ODCT_PAD_CONSTANT)
        return ODCT_OUTSIDE;
    if (mode == ODCT_PAD_EDGE || inputs == 1)
        return (uint32_t)ODCT_CLAMP(input, 0, inputs - 1);
    const int64_t repeats_edge = mode == ODCT_PAD_SYMMETRIC;
    const int64_t period = 2 * (inputs - 1 + repeats_edge);
    const int64_t phase = (input % period + period) % period;
    return (uint32_t)(phase < inputs ? phase : period - repeats_edge - phase);
}

/* Returns the input of the next output. The position is a running sum, rounded as in Pillow. */
static uint32_t pick_next(odct_picks *picks, odct_pad_mode mode)
{
    const double position = picks->stride.start;
    picks->stride.start += picks->stride.step;
    const uint32_t input = position >= 0 && position < picks->inputs
                               ? (uint32_t)position
                               : folded((int64_t)floor(position), picks->inputs, mode);
    return input == ODCT_OUTSIDE ? input : input - picks->skipped;
}

/* Fills `sources` for the output's columns, and then for its rows. */
static void list_sources(const odct_operation *operation, uint32_t *sources)
{
    odct_picks x = operation->gather.axes[0], y = operation->gather.axes[1];
    for (uint32_t i = 0; i < operation->out.width; i++)
        *sources++ = pick_next(&x, operation->gather.mode);
    for (uint32_t i = 0; i < operation->out.height; i++)
        *sources++ = pick_next(&y, operation->gather.mode);
}

static void describe(const odct_operation *operation, FILE *text)
{
    const odct_stride x = operation->gather.axes[0].stride, y = operation->gather.axes[1].stride;
    fprintf(text, "%ux%u from %g,%g in steps of %g,%g", operation->out.width, operation->out.height,
            x.start, y.start, x.step, y.step);
}

/* A region that is all fill still takes one pixel, since no operation can make none. */
static void narrow_axis(odct_picks *picks, odct_pad_mode mode, uint32_t *first, uint32_t *count)
{
    for (uint32_t i = 0; i < *first; i++)
        picks->stride.start += picks->stride.step;
    odct_picks rest = *picks;
    uint32_t least = ODCT_OUTSIDE, greatest = 0;
    for (uint32_t i = 0; i < *count; i++) {
        const uint32_t input = pick_next(&rest, mode);
        least = ODCT_MIN(least, input);
        greatest = input == ODCT_OUTSIDE ? greatest : ODCT_MAX(greatest, input);
    }
    *first = picks->skipped = ODCT_MIN(least, greatest);
    *count = greatest + 1 - *first;
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    narrow_axis(&operation->gather.axes[0], operation->gather.mode, &region->left, &region->width);
    narrow_axis(&operation->gather.axes[1], operation->gather.mode, &region->top, &region->height);
    return true;
}

typedef struct gatherer {
    uint32_t *sources;
    uint8_t *image; /* All the rows, if the output does not take them in their order. */
} gatherer;

static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    gatherer *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->sources = odct_element_allocate(
        element, (size_t)operation->out.width + operation->out.height, sizeof(uint32_t));
    if (!state->sources)
        return false;
    list_sources(operation, state->sources);
    if (operation->gather.axes[1].stride.step > 0 && operation->gather.mode <= ODCT_PAD_EDGE)
        return true;
    state->image =
        odct_element_allocate(element, operation->in.height, odct_row_size(operation->in));
    return state->image;
}

/* `size` is that of a pixel. Without a `row`, all is fill. */
ODCT_SPECIALIZED void pick_columns(const odct_element *element, const uint8_t *row, size_t size)
{
    const uint32_t *columns = ((const gatherer *)element->state)->sources;
    const uint8_t *fill = element->operation->gather.fill;
    uint8_t *out = element->row;
    for (size_t x = 0, width = element->operation->out.width; x < width; x++)
        memcpy(out + x * size, row && columns[x] != ODCT_OUTSIDE ? row + columns[x] * size : fill,
               size);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const gatherer *state = element->state;
    const odct_form in = element->operation->in, out = element->operation->out;
    const size_t row_size = odct_row_size(in), pixel_size = (size_t)in.channels * in.sample_size;
    if (state->image)
        memcpy(state->image + element->taken * row_size, row, row_size);
    while (element->made < out.height) {
        const uint32_t y = state->sources[out.width + element->made];
        if (y != ODCT_OUTSIDE && y > element->taken)
            return;
        const uint8_t *source = state->image && y != ODCT_OUTSIDE ? state->image + y * row_size
                                : y != ODCT_OUTSIDE               ? row
                                                                  : NULL;
        if (pixel_size == 3)
            pick_columns(element, source, 3);
        else if (pixel_size == 1)
            pick_columns(element, source, 1);
        else
            pick_columns(element, source, pixel_size);
        odct_pass_on(element, element->row);
    }
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    list_sources(order->subject, (uint32_t *)(filling->staging + order->gathering.sources));
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_form out = group->first->out;
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_gathering));
    order->gathering.sources = odct_reserve(booking, ODCT_PART_UPLOAD,
                                            ((uint64_t)out.width + out.height) * sizeof(uint32_t));
    order->gathering.fill = odct_pack_pixel(group->first->gather.fill);
    order->fill = fill;
    odct_reserve_runs(booking, order, ODCT_STAGE_GATHER, ODCT_RUN_TILE);
}

const odct_operation_type odct_gather_type = {
    .name = "gather",
    .describe = describe,
    .narrow = narrow,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
