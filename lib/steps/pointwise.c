/* What all pointwise steps share. Their arithmetic is in kernels/steps/. The host makes a table of
 * each, and the device runs neighbours as one short program, with the pixel in its registers. */
#include "kernels/steps/table.h"
#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "util/error.h"
#include "util/numbers.h"

#include <string.h>

#define FUNCTION_OF_KIND(KIND, name) [ODCT_STEP_##KIND] = ODCT_BY_##KIND,
static const uint32_t functions[] = {ODCT_POINTWISE_STEPS(FUNCTION_OF_KIND)};

#define NAME_OF_FUNCTION(KIND, name) [ODCT_BY_##KIND] = #name,
static const char *const names[] = {[ODCT_BY_TABLE] = "lookup",
                                    ODCT_POINTWISE_STEPS(NAME_OF_FUNCTION)};

static uint32_t alpha_bits(odct_format format)
{
    if (format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR)
        return 0xFF;
    return format == ODCT_FORMAT_RGBA || format == ODCT_FORMAT_BGRA ? 0xFF000000 : 0;
}

odct_operation *odct_draft_pointwise(odct_draft *draft, uint32_t function)
{
    odct_operation *operation = odct_draft_add(draft, &odct_pointwise_type, draft->form);
    operation->map.function = function;
    operation->map.alpha = alpha_bits(draft->format);
    return operation;
}

odct_status odct_append_pointwise(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const uint32_t function = functions[step->kind];
    if (draft->precision != 8)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "%s takes samples of 8 bits, and not of %u",
                         names[function], draft->precision);
    if (ODCT_NEEDS_HISTOGRAM(function) &&
        (uint64_t)draft->form.width * draft->form.height > UINT32_MAX)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "%s takes fewer than 2^32 pixels", names[function]);
    odct_draft_pointwise(draft, function);
    draft->geometry.changes |= ODCT_CHANGE_COLORS;
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fputs(names[operation->map.function], text);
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
    for (uint32_t c = 0; c < operation->in.channels; c++) {
        const bool is_alpha = operation->map.alpha >> 8 * c & 1;
        for (uint32_t level = 0; level < 256; level++)
            state->tables[c][level] = (uint8_t)(is_alpha ? level : odct_map_level(function, level));
        if (!is_alpha)
            odct_map_histogram(function, state->counts[c], state->tables[c]);
    }
    if (operation->map.table)
        odct_fill_table(operation, (uint8_t *)state->tables);
}

static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    mapper *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    if (!ODCT_NEEDS_HISTOGRAM(operation->map.function)) {
        make_tables(operation, state);
        return true;
    }
    state->image =
        odct_element_allocate(element, operation->in.height, odct_row_size(operation->in));
    return state->image;
}

static void map_row(odct_element *element, const uint8_t *row)
{
    const mapper *state = element->state;
    const size_t channels = element->operation->in.channels;
    const size_t size = odct_row_size(element->operation->in);
    uint8_t *out = element->row;
    for (size_t c = 0; c < channels; c++)
        for (size_t i = c; i < size; i += channels)
            out[i] = state->tables[c][row[i]];
    odct_pass_on(element, out);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    mapper *state = element->state;
    const odct_form in = element->operation->in;
    const size_t size = odct_row_size(in);
    if (!state->image) {
        map_row(element, row);
        return;
    }
    memcpy(state->image + element->taken * size, row, size);
    for (size_t c = 0; c < in.channels; c++)
        for (size_t i = c; i < size; i += in.channels)
            state->counts[c][row[i]]++;
    if (!odct_is_last_row(element))
        return;
    make_tables(element->operation, state);
    for (uint32_t y = 0; y < in.height; y++)
        map_row(element, state->image + y * size);
}

/* A histogram needs its input in memory, so it starts a group. A wider sample ends one. */
static bool can_add(const odct_launch_group *group, const odct_operation *next)
{
    if (group->last->type != &odct_pointwise_type ||
        group->last - group->first + 1 == ODCT_MAX_INSTRUCTIONS)
        return false;
    return next->type == &odct_lookup_type ||
           (next->type == &odct_pointwise_type && !ODCT_NEEDS_HISTOGRAM(next->map.function));
}

static void clear_counts(const odct_order *order, const odct_filling *filling)
{
    memset(filling->staging + order->histogram.counts, 0,
           sizeof(uint32_t) * 256 * order->histogram.channels);
}

/* Returns where the kernels will leave the operation's table. */
static odct_offset reserve_histogram(odct_booking *booking, const odct_operation *operation,
                                     odct_raster from)
{
    const uint32_t channels = operation->in.channels;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_histogram));
    order->histogram = (odct_histogram){
        .from = from,
        .channels = channels,
        .function = operation->map.function,
        .counts = odct_reserve(booking, ODCT_PART_UPLOAD, sizeof(uint32_t) * 256 * channels),
        .table = odct_reserve(booking, ODCT_PART_SCRATCH, (uint64_t)256 * channels),
    };
    order->fill = clear_counts;
    odct_reserve_tiles(booking, order, ODCT_STAGE_HISTOGRAM,
                       ODCT_DIV_UP((uint64_t)from.width * from.height, ODCT_HISTOGRAM_TILE));
    odct_reserve_tiles(booking, order, ODCT_STAGE_HISTOGRAM_TABLE, channels);
    return order->histogram.table;
}

static void fill_tables(const odct_order *order, const odct_filling *filling)
{
    const odct_operation *operations = order->subject;
    for (uint32_t i = 0; i < order->mapping.count; i++)
        if (operations[i].map.table)
            odct_fill_table(&operations[i], filling->staging + order->mapping.program[i].table);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *first = group->first;
    odct_mapping job = {.to = group->to,
                        .from = group->from,
                        .flags = booking->flags,
                        .channels = first->in.channels,
                        .to_size = group->last->out.sample_size,
                        .count = (uint32_t)(group->last - first) + 1};
    for (uint32_t i = 0; i < job.count; i++) {
        job.program[i] = (odct_instruction){first[i].map.function, first[i].map.alpha, 0};
        if (first[i].map.table)
            job.program[i].table = odct_reserve_table(booking, &first[i]);
        else if (ODCT_NEEDS_HISTOGRAM(first[i].map.function))
            job.program[i].table = reserve_histogram(booking, &first[i], group->from);
    }
    odct_order *order = odct_reserve_order(booking, sizeof job);
    order->mapping = job;
    order->fill = fill_tables;
    order->subject = first;
    odct_reserve_tiles(
        booking, order, ODCT_STAGE_POINTWISE,
        ODCT_DIV_UP((uint64_t)job.from.width * job.from.height, ODCT_POINTWISE_TILE));
}

const odct_operation_type odct_pointwise_type = {
    .name = "pointwise",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .can_add = can_add,
    .reserve = reserve,
};
