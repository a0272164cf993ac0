/* Turning and flipping. Both executors flip by writing through a surface with negative strides. */
#include "steps/turn.h"

#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "steps/surface.h"
#include "util/error.h"
#include "util/numbers.h"

#include <string.h>

/* A transposition writes this many pixels of each row at a time, which fill whole cache lines. */
enum { BAND_ROWS = 64 };

static const odct_symmetry symmetries[] = {
    [ODCT_TURN_NONE] = {false, false, false},     [ODCT_TURN_MIRROR] = {false, true, false},
    [ODCT_TURN_180] = {false, true, true},        [ODCT_TURN_BOTTOM_UP] = {false, false, true},
    [ODCT_TURN_TRANSPOSE] = {true, false, false}, [ODCT_TURN_90] = {true, true, false},
    [ODCT_TURN_TRANSVERSE] = {true, true, true},  [ODCT_TURN_270] = {true, false, true},
};

odct_symmetry odct_combine_turns(odct_symmetry first, odct_symmetry second)
{
    return (odct_symmetry){first.transposes != second.transposes,
                           second.flips_x != (second.transposes ? first.flips_y : first.flips_x),
                           second.flips_y != (second.transposes ? first.flips_x : first.flips_y)};
}

odct_form odct_turned_form(odct_form form, odct_symmetry turn)
{
    return turn.transposes ? (odct_form){form.height, form.width, form.channels, form.sample_size}
                           : form;
}

static void add_turn(odct_draft *draft, odct_symmetry turn)
{
    if (odct_is_identity(turn))
        return;
    const odct_form out = odct_turned_form(draft->form, turn);
    odct_draft_add(draft, &odct_turn_type, out)->turn = turn;
    double *matrix = draft->geometry.matrix;
    for (int i = 0; turn.transposes && i < 3; i++) {
        const double upper = matrix[i];
        matrix[i] = matrix[3 + i];
        matrix[3 + i] = upper;
    }
    odct_draft_move(draft, turn.flips_x ? -1 : 1, turn.flips_y ? -1 : 1,
                    turn.flips_x ? out.width : 0, turn.flips_y ? out.height : 0);
    draft->geometry.changes |= ODCT_CHANGE_TURN;
}

/* A picture that is turned before it is upright should be shown as if that had come afterwards. So
 * the new orientation is the one that, after the turn, equals the turn after the old one. */
static uint32_t orientation_after(uint32_t before, odct_symmetry turn)
{
    const odct_symmetry shown = odct_combine_turns(symmetries[before], turn);
    uint32_t after = ODCT_TURN_NONE;
    for (;; after++) {
        const odct_symmetry tried = odct_combine_turns(turn, symmetries[after]);
        if (memcmp(&tried, &shown, sizeof shown) == 0)
            return after;
    }
}

odct_status odct_append_turn(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const odct_turn turn = step->as.turn;
    if (turn < ODCT_TURN_NONE || turn > ODCT_TURN_270)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown turn %d: odct_turn goes from 1 to 8",
                         (int)turn);
    add_turn(draft, symmetries[turn]);
    draft->geometry.orientation = orientation_after(draft->geometry.orientation, symmetries[turn]);
    return ODCT_OK;
}

odct_status odct_append_orient(odct_draft *draft, const odct_step *step, odct_error *error)
{
    (void)step, (void)error;
    add_turn(draft, symmetries[draft->geometry.orientation]);
    draft->geometry.orientation = ODCT_TURN_NONE;
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    const odct_symmetry turn = operation->turn;
    fprintf(text, "to %ux%u%s%s%s", operation->out.width, operation->out.height,
            turn.transposes ? ", transposed" : "", turn.flips_x ? ", left to right" : "",
            turn.flips_y ? ", top to bottom" : "");
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    if (operation->turn.flips_x)
        region->left = operation->out.width - region->left - region->width;
    if (operation->turn.flips_y)
        region->top = operation->out.height - region->top - region->height;
    if (operation->turn.transposes)
        *region = (odct_rect){region->top, region->left, region->height, region->width};
    return true;
}

static odct_surface transposed(odct_surface surface)
{
    const int64_t x_step = surface.x_step;
    surface.x_step = surface.y_step;
    surface.y_step = x_step;
    return surface;
}

static odct_surface flipped(const odct_operation *turn, odct_surface surface)
{
    if (turn->turn.flips_x) {
        surface.origin += surface.x_step * (turn->out.width - 1);
        surface.x_step = -surface.x_step;
    }
    if (turn->turn.flips_y) {
        surface.origin += surface.y_step * (turn->out.height - 1);
        surface.y_step = -surface.y_step;
    }
    return surface;
}

odct_surface odct_turned_surface(const odct_operation *turn, odct_surface surface)
{
    return turn->turn.transposes ? transposed(flipped(turn, surface)) : flipped(turn, surface);
}

typedef struct turner {
    uint8_t *base; /* The pipeline's output, the element's row, or room for the whole image. */
    odct_surface surface; /* Where the rows of the input are written. */
    uint8_t *band;        /* When transposing: rows that wait to be written as columns. */
} turner;

static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    const odct_form in = operation->in, out = operation->out;
    turner *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->base = element->output;
    odct_surface surface = element->surface;
    if (!element->output) {
        const bool holds_all = operation->turn.transposes || operation->turn.flips_y;
        state->base = holds_all ? odct_element_allocate(element, out.height, odct_row_size(out))
                                : element->row;
        surface = odct_interleaved_surface(0, holds_all ? odct_row_size(out) : 0, out.channels,
                                           out.sample_size);
    }
    state->surface = odct_turned_surface(operation, surface);
    if (operation->turn.transposes)
        state->band =
            odct_element_allocate(element, ODCT_MIN(in.height, BAND_ROWS), odct_row_size(in));
    return state->base && (state->band || !operation->turn.transposes);
}

/* Copies `count` pixels, which are `in_step` and `out_step` bytes apart. */
static void scatter(uint8_t *out, int64_t out_step, int64_t channel_step, const uint8_t *in,
                    size_t in_step, uint32_t count, odct_form form)
{
    for (uint32_t c = 0; c < form.channels; c++, in += form.sample_size, out += channel_step) {
        for (uint32_t i = 0; form.sample_size == 1 && i < count; i++)
            out[i * out_step] = in[i * in_step];
        for (uint32_t i = 0; form.sample_size == 2 && i < count; i++)
            memcpy(out + i * out_step, in + i * in_step, 2);
        for (uint32_t i = 0; form.sample_size == 4 && i < count; i++)
            memcpy(out + i * out_step, in + i * in_step, 4);
    }
}

static void store_row(const odct_element *element, const uint8_t *row)
{
    const turner *state = element->state;
    const odct_form in = element->operation->in;
    const odct_surface to = state->surface;
    const uint32_t y = element->taken, pixel_size = (uint32_t)in.channels * in.sample_size;
    const size_t row_size = odct_row_size(in);
    if (!state->band) {
        uint8_t *out = state->base + (to.origin + y * to.y_step);
        if (to.x_step == pixel_size && to.channel_step == in.sample_size)
            memcpy(out, row, row_size);
        else
            scatter(out, to.x_step, to.channel_step, row, pixel_size, in.width, in);
        return;
    }
    const uint32_t held = y % BAND_ROWS + 1, top = y + 1 - held;
    memcpy(state->band + (held - 1) * row_size, row, row_size);
    for (uint32_t x = 0; (held == BAND_ROWS || odct_is_last_row(element)) && x < in.width; x++)
        scatter(state->base + (to.origin + x * to.x_step + top * to.y_step), to.y_step,
                to.channel_step, state->band + (size_t)x * pixel_size, row_size, held, in);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const turner *state = element->state;
    const odct_form out = element->operation->out;
    store_row(element, row);
    if (state->base == element->row)
        odct_pass_on(element, element->row);
    else if (!element->output && odct_is_last_row(element))
        for (uint32_t y = 0; y < out.height; y++)
            odct_pass_on(element, state->base + y * odct_row_size(out));
}

void odct_reserve_transposition(odct_booking *booking, odct_raster from, odct_surface to)
{
    const uint64_t wide =
        ODCT_DIV_UP((uint64_t)from.width * from.pixel_size, ODCT_TRANSPOSE_TILE_BYTES);
    const uint64_t high = ODCT_DIV_UP((uint64_t)from.height, ODCT_TRANSPOSE_TILE_ROWS);
    odct_order *order = odct_reserve_order(booking, sizeof(odct_transposition));
    order->transposition = (odct_transposition){
        .to = to, .from = from, .flags = booking->flags, .tiles_wide = (uint32_t)wide};
    odct_reserve_tiles(booking, order, ODCT_STAGE_TRANSPOSE, wide * high);
}

/* Only a turn that transposes comes here. Any other is part of the kernel before it. */
static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *turn = group->first;
    const odct_surface to = flipped(turn, group->to);
    if (turn->in.sample_size == 1)
        odct_reserve_transposition(booking, group->from, to);
    else
        odct_reserve_copy(booking, transposed(odct_raster_surface(group->from, turn->in)),
                          turn->out, to, turn->out);
}

const odct_operation_type odct_turn_type = {
    .name = "turn",
    .describe = describe,
    .narrow = narrow,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
