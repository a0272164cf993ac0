/* Pillow's Image.reduce: each output is the mean of a cell, which is smaller at the far edges. */
#include "steps/element.h"
#include "steps/loops.h"
#include "util/numbers.h"

/* The mean of a cell of this many pixels is `(sum + area / 2) * factor >> 24`. */
static uint32_t factor_for(uint32_t area)
{
    return (uint32_t)(0x1p32F / (float)(256 * area));
}

static void describe(const odct_operation *operation, FILE *text)
{
    fprintf(text, "by %ux%u to %ux%u", operation->reduce.x, operation->reduce.y,
            operation->out.width, operation->out.height);
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    const uint32_t x = operation->reduce.x, y = operation->reduce.y;
    const uint32_t left = region->left * x, top = region->top * y;
    *region = (odct_rect){left, top, ODCT_MIN(region->width * x, operation->in.width - left),
                          ODCT_MIN(region->height * y, operation->in.height - top)};
    return true;
}

/* The state is the sum of each column over the rows of the current cells. */
static bool open_rows(odct_element *element)
{
    element->state =
        odct_element_allocate(element, odct_row_size(element->operation->in), sizeof(uint32_t));
    return element->state;
}

/* Makes `count` pixels of cells of this size. */
static void average(uint8_t *out, const uint32_t *sums, uint32_t count, uint32_t channels,
                    uint32_t width, uint32_t height)
{
    const uint32_t area = width * height;
    const odct_cells cells = {sums, count, channels, width, area / 2, factor_for(area)};
    odct_best_loops()->average(out, &cells);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_operation *operation = element->operation;
    const uint32_t channels = operation->in.channels;
    const size_t row_size = odct_row_size(operation->in);
    uint32_t *sums = element->state;
    const uint32_t height = element->taken % operation->reduce.y + 1;
    const odct_loops *loops = odct_best_loops();
    (height == 1 ? loops->start_sums : loops->add_row)(sums, row, row_size);
    if (height < operation->reduce.y && !odct_is_last_row(element))
        return;
    const uint32_t last = operation->out.width - 1, before = last * operation->reduce.x;
    average(element->row, sums, last, channels, operation->reduce.x, height);
    average(element->row + (size_t)last * channels, sums + (size_t)before * channels, 1, channels,
            operation->in.width - before, height);
    odct_pass_on(element, element->row);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_form in = group->first->in, out = group->first->out;
    const uint32_t width = group->first->reduce.x, height = group->first->reduce.y;
    const uint32_t last_width = in.width - (out.width - 1) * width;
    const uint32_t last_height = in.height - (out.height - 1) * height;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_reduction));
    order->reduction = (odct_reduction){
        .to = group->to,
        .from = group->from,
        .flags = booking->flags,
        .width = out.width,
        .height = out.height,
        .cell_width = width,
        .cell_height = height,
        .factors = {factor_for(width * height), factor_for(last_width * height),
                    factor_for(width * last_height), factor_for(last_width * last_height)},
    };
    odct_reserve_tiles(booking, order, ODCT_STAGE_REDUCE,
                       ODCT_DIV_UP((uint64_t)out.width * out.height, ODCT_REDUCE_TILE));
}

const odct_operation_type odct_reduce_type = {
    .name = "reduce",
    .describe = describe,
    .narrow = narrow,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
