/* The pointwise steps in a plan and on the host. Their arithmetic is in kernels/steps/. The host
 * makes a table of each that treats the channels separately. */
#include "kernels/steps/table.h"
#include "steps/amount.h"
#include "steps/copy.h"
#include "steps/element.h"
#include "steps/mapping.h"
#include "util/error.h"

#include <string.h>

#define FUNCTION_OF_KIND(KIND, name) [ODCT_STEP_##KIND] = ODCT_BY_##KIND,
static const uint32_t functions[] = {ODCT_POINTWISE_STEPS(FUNCTION_OF_KIND)};

#define NAME_OF_FUNCTION(KIND, name) [ODCT_BY_##KIND] = #name,
static const char *const names[] = {[ODCT_BY_TABLE] = "lookup",
                                    ODCT_POINTWISE_STEPS(NAME_OF_FUNCTION)};

odct_operation *odct_draft_pointwise(odct_draft *draft, uint32_t function)
{
    odct_operation *operation = odct_draft_add(draft, &odct_pointwise_type, draft->form);
    operation->map.function = function;
    operation->map.order = odct_order_of(draft->format);
    return operation;
}

odct_status odct_append_pointwise(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const uint32_t function = functions[step->kind];
    float amount;
    const odct_status status = odct_check_amount(draft, step, names[function], &amount, error);
    if (status != ODCT_OK)
        return status;
    if (ODCT_NEEDS_HISTOGRAM(function) &&
        (uint64_t)draft->form.width * draft->form.height > UINT32_MAX)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "%s takes fewer than 2^32 pixels", names[function]);
    if (!ODCT_MIXES_CHANNELS(function) || draft->form.channels > 1)
        odct_draft_pointwise(draft, function)->map.amount = amount;
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fputs(names[operation->map.function], text);
    if (operation->map.amount != 0)
        fprintf(text, " %g", (double)operation->map.amount);
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    (void)region; /* Each pixel needs only itself, unless the histogram counts. */
    return !ODCT_NEEDS_HISTOGRAM(operation->map.function);
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    (void)operation, (void)turn;
}

typedef struct mapper {
    uint8_t tables[4][256];
    uint32_t counts[4][256];
    uint8_t *image; /* All the rows, which wait here until the histogram is complete. */
} mapper;

static void make_tables(const odct_operation *operation, mapper *state)
{
    const uint32_t function = operation->map.function;
    const float amount = operation->map.amount;
    odct_histogram histogram = {0};
    for (uint32_t c = 0; c < operation->in.channels; c++) {
        if (ODCT_NEEDS_HISTOGRAM(function) && (c == 0 || !ODCT_COUNTS_GRAY(function)))
            histogram = odct_summarize(state->counts[c]);
        for (uint32_t level = 0; level < 256; level++) {
            const uint32_t mapped = histogram.below
                                        ? odct_map_by_histogram(function, level, histogram, amount)
                                        : odct_map_level(function, level, amount);
            state->tables[c][level] = (uint8_t)(c == operation->map.order.alpha ? level : mapped);
        }
    }
}

static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    if (ODCT_MIXES_CHANNELS(operation->map.function))
        return true;
    mapper *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    if (ODCT_NEEDS_HISTOGRAM(operation->map.function)) {
        state->image =
            odct_element_allocate(element, operation->in.height, odct_row_size(operation->in));
        return state->image;
    }
    if (operation->map.table)
        odct_fill_table(operation, (uint8_t *)state->tables);
    else
        make_tables(operation, state);
    return true;
}

static inline odct_rgb color_at(const uint8_t *pixel, odct_channel_order order)
{
    return (odct_rgb){pixel[order.red], pixel[(order.red + order.blue) / 2], pixel[order.blue]};
}

/* `function` is a constant at each call. */
ODCT_SPECIALIZED void map_colors_by(uint32_t function, const odct_operation *operation,
                                    uint8_t *pixel)
{
    const odct_channel_order order = operation->map.order;
    const size_t channels = operation->in.channels;
    const float amount = operation->map.amount;
    for (uint32_t left = operation->in.width; left > 0; left--, pixel += channels) {
        const odct_rgb color = odct_map_color(function, color_at(pixel, order), amount);
        pixel[order.red] = (uint8_t)color.red;
        pixel[(order.red + order.blue) / 2] = (uint8_t)color.green;
        pixel[order.blue] = (uint8_t)color.blue;
    }
}

#define MAP_COLORS(KIND, name)                                                                     \
    if (element->operation->map.function == ODCT_BY_##KIND)                                        \
        map_colors_by(ODCT_BY_##KIND, element->operation, element->row);

static void map_colors(odct_element *element, const uint8_t *row)
{
    memcpy(element->row, row, odct_row_size(element->operation->in));
    ODCT_COLOR_STEPS(MAP_COLORS)
    odct_pass_on(element, element->row);
}

static void map_levels(odct_element *element, const uint8_t *row)
{
    const mapper *state = element->state;
    const size_t channels = element->operation->in.channels;
    const size_t size = odct_row_size(element->operation->in);
    uint8_t *out = element->row;
    for (size_t c = 0; c < channels; c++)
#pragma GCC unroll 4
        for (size_t i = c; i < size; i += channels)
            out[i] = state->tables[c][row[i]];
    odct_pass_on(element, out);
}

static void count_levels(const odct_operation *operation, mapper *state, const uint8_t *row)
{
    const odct_channel_order order = operation->map.order;
    const size_t channels = operation->in.channels;
    const uint8_t *end = row + odct_row_size(operation->in);
    if (ODCT_COUNTS_GRAY(operation->map.function)) {
        for (; row < end; row += channels)
            state->counts[0][odct_luma(color_at(row, order))]++;
        return;
    }
    /* The channels take turns, since neighbouring pixels often wait for the same counter. */
    for (; row < end; row += channels)
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++)
            if (c < channels)
                state->counts[c][row[c]]++;
}

static void hold_row(odct_element *element, const uint8_t *row)
{
    mapper *state = element->state;
    const odct_form in = element->operation->in;
    const size_t size = odct_row_size(in);
    memcpy(state->image + element->taken * size, row, size);
    count_levels(element->operation, state, row);
    if (!odct_is_last_row(element))
        return;
    make_tables(element->operation, state);
    for (uint32_t y = 0; y < in.height; y++)
        map_levels(element, state->image + y * size);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const uint32_t function = element->operation->map.function;
    if (ODCT_MIXES_CHANNELS(function))
        map_colors(element, row);
    else if (ODCT_NEEDS_HISTOGRAM(function))
        hold_row(element, row);
    else
        map_levels(element, row);
}

const odct_operation_type odct_pointwise_type = {
    .name = "pointwise",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .can_add = odct_mapping_can_add,
    .reserve = odct_reserve_mapping,
};
