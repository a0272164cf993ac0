/* Pillow's Gaussian blur: three box filters along the rows and three down the columns. Each rounds
 * to 8 bits and repeats the edge. */
#include "steps/amount.h"
#include "steps/copy.h"
#include "steps/element.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

/* A box that reaches further leaves too little of a work-group's patch for its tile. Each of its
 * passes is then an operation of its own. */
enum { MAX_FUSED_REACH = 3 };

/* The box whose three passes have this deviation. Each type and rounding is Pillow's. */
static odct_box box_for(float sigma)
{
    const float variance = sigma * sigma / 3;
    const float length = (float)sqrt(12.0 * variance + 1);
    const float whole = (float)floor((length - 1.0) / 2);
    const float part = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance);
    const float radius = whole + part / (6 * (variance - (whole + 1) * (whole + 1)));
    const uint32_t reach = (uint32_t)radius, inner = (uint32_t)(0x1p24F / (2 * radius + 1));
    return (odct_box){reach, inner, ((1u << 24) - (2 * reach + 1) * inner) / 2};
}

odct_status odct_append_blur(odct_draft *draft, const odct_step *step, odct_error *error)
{
    float sigma;
    const odct_status status = odct_check_amount(draft, step, "blur", &sigma, error);
    if (status != ODCT_OK || sigma == 0)
        return status;
    const odct_box box = box_for(sigma);
    const uint32_t passes = box.reach <= MAX_FUSED_REACH ? ODCT_BLUR_PASSES : 1;
    const uint32_t last_three = 0x38;
    for (uint32_t done = 0; done < ODCT_BLUR_PASSES; done += passes) {
        odct_operation *operation = odct_draft_add(draft, &odct_blur_type, draft->form);
        operation->blur.box = box;
        operation->blur.passes = passes;
        operation->blur.vertical = last_three >> done & ((1u << passes) - 1);
    }
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fprintf(text, "by a box of %u,", 2 * operation->blur.box.reach + 3);
    for (uint32_t n = 0; n < operation->blur.passes; n++)
        fputs(operation->blur.vertical >> n & 1 ? " down" : " across", text);
}

static uint32_t margin(const odct_operation *operation)
{
    return ODCT_DIV_UP(operation->blur.passes, 2) * (operation->blur.box.reach + 1);
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    if (turn.transposes)
        operation->blur.vertical ^= (1u << operation->blur.passes) - 1;
}

typedef struct blurrer {
    size_t pitch;   /* A row's samples, in whole runs. */
    uint32_t depth; /* The rows of a ring. */
    uint8_t *out;
    struct box_pass {
        uint8_t *inputs; /* A ring of rows, or one row with its edges repeated. */
        uint32_t *sums;  /* The sum of each sample's box, without its ends. */
        uint32_t taken, made;
    } passes[ODCT_BLUR_PASSES];
} blurrer;

static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    const uint32_t width = 2 * operation->blur.box.reach + 3, count = operation->blur.passes;
    blurrer *state = element->state = odct_element_allocate(element, 1, sizeof *state);
    if (!state)
        return false;
    state->pitch = ODCT_ROUND_UP(odct_row_size(operation->in), ODCT_VECTOR_RUN);
    state->depth = operation->blur.vertical ? ODCT_MIN(width, operation->in.height) : 1;
    const size_t room = state->depth * state->pitch + (size_t)width * operation->in.channels;
    uint8_t *inputs = odct_element_allocate(element, count, room);
    uint32_t *sums = odct_element_allocate(element, count, state->pitch * sizeof *sums);
    state->out = odct_element_allocate(element, 1, state->pitch);
    if (!inputs || !sums || !state->out)
        return false;
    for (uint32_t n = 0; n < count; n++)
        state->passes[n] = (struct box_pass){inputs + n * room, sums + n * state->pitch, 0, 0};
    return true;
}

/* In these three, `size` is a whole number of runs. */

static void add_samples(uint32_t *restrict sums, const uint8_t *restrict row, size_t size)
{
    for (size_t done = 0; done < size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            sums[done + i] += row[done + i];
}

static void slide_sums(uint32_t *restrict sums, const uint8_t *entering, const uint8_t *leaving,
                       size_t size)
{
    for (size_t done = 0; done < size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            sums[done + i] += (uint32_t)(entering[done + i] - leaving[done + i]);
}

static void weigh(uint8_t *restrict out, odct_box box, const uint32_t *sums, const uint8_t *before,
                  const uint8_t *after, size_t size)
{
    for (size_t done = 0; done < size; done += ODCT_VECTOR_RUN)
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            out[done + i] = (uint8_t)odct_box_mean(box, sums[done + i],
                                                   (uint32_t)before[done + i] + after[done + i]);
}

static void filter_across(const odct_operation *operation, const blurrer *state,
                          const struct box_pass *pass, const uint8_t *row)
{
    const odct_box box = operation->blur.box;
    const size_t channels = operation->in.channels, size = odct_row_size(operation->in);
    const size_t edge = (box.reach + 1) * channels, span = 2 * edge - channels;
    uint8_t *line = pass->inputs;
    memcpy(line + edge, row, size);
    for (size_t i = 0; i < edge; i++) {
        line[edge - 1 - i] = line[edge - 1 - i + channels];
        line[edge + size + i] = line[edge + size + i - channels];
    }
    /* A running sum is not vector code, so it pays only for a wide box. */
    const size_t summed = box.reach <= MAX_FUSED_REACH ? state->pitch : ODCT_VECTOR_RUN;
    memset(pass->sums, 0, summed * sizeof *pass->sums);
    for (size_t at = channels; at <= span; at += channels)
        add_samples(pass->sums, line + at, summed);
    for (size_t i = summed; i < size; i++)
        pass->sums[i] = pass->sums[i - channels] + line[i + span] - line[i];
    weigh(state->out, box, pass->sums, line, line + 2 * edge, state->pitch);
}

static uint8_t *row_in_ring(const odct_element *element, const struct box_pass *pass, int64_t y)
{
    const blurrer *state = element->state;
    const uint32_t inside = (uint32_t)ODCT_CLAMP(y, 0, (int64_t)element->operation->in.height - 1);
    return pass->inputs + inside % state->depth * state->pitch;
}

/* Makes the pass's next row, unless it has yet to be given the last row that that needs. */
static bool filter_down(const odct_element *element, struct box_pass *pass)
{
    const blurrer *state = element->state;
    const odct_box box = element->operation->blur.box;
    const int64_t y = pass->made, reach = box.reach, height = element->operation->in.height;
    if (y == height || pass->taken <= ODCT_MIN(y + reach + 1, height - 1))
        return false;
    for (int64_t row = -reach; y == 0 && row <= reach; row++)
        add_samples(pass->sums, row_in_ring(element, pass, row), state->pitch);
    const uint8_t *after = row_in_ring(element, pass, y + reach + 1);
    weigh(state->out, box, pass->sums, row_in_ring(element, pass, y - reach - 1), after,
          state->pitch);
    slide_sums(pass->sums, after, row_in_ring(element, pass, y - reach), state->pitch);
    pass->made++;
    return true;
}

/* Gives pass `n` a row. Each copies its input first, so all can write to the same `out`. */
static void feed(odct_element *element, uint32_t n, const uint8_t *row) /* NOLINT: 6 deep. */
{
    const odct_operation *operation = element->operation;
    blurrer *state = element->state;
    if (n == operation->blur.passes) {
        odct_pass_on(element, row);
        return;
    }
    struct box_pass *pass = &state->passes[n];
    if (operation->blur.vertical >> n & 1) {
        memcpy(row_in_ring(element, pass, pass->taken++), row, odct_row_size(operation->in));
        while (filter_down(element, pass))
            feed(element, n + 1, state->out);
    } else {
        filter_across(operation, state, pass, row);
        feed(element, n + 1, state->out);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    feed(element, 0, row);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *operation = group->first;
    const uint64_t width = operation->in.width, height = operation->in.height;
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_blurring));
    odct_blurring *job = &order->blurring;
    job->box = operation->blur.box;
    job->vertical = operation->blur.vertical;
    if (operation->blur.passes == 1) {
        const uint64_t runs = job->vertical ? width * ODCT_DIV_UP(height, ODCT_BOX_RUN)
                                            : height * ODCT_DIV_UP(width, ODCT_BOX_RUN);
        odct_reserve_tiles(booking, order, ODCT_STAGE_BOX_FILTER, ODCT_DIV_UP(runs, ODCT_BOX_TILE));
        return;
    }
    job->tile_side = ODCT_BLUR_PATCH - 2 * margin(operation);
    job->tiles_wide = (uint32_t)ODCT_DIV_UP(width, job->tile_side);
    odct_reserve_tiles(booking, order, ODCT_STAGE_BLUR,
                       job->tiles_wide * ODCT_DIV_UP(height, job->tile_side));
}

const odct_operation_type odct_blur_type = {
    .name = "blur",
    .describe = describe,
    .margin = margin,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
