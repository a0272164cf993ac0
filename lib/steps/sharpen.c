/* Pillow's ImageEnhance.Sharpness, which blends each pixel with the mean of its neighbourhood. */
#include "steps/amount.h"
#include "steps/copy.h"
#include "steps/element.h"

#include <string.h>

odct_status odct_append_sharpness(odct_draft *draft, const odct_step *step, odct_error *error)
{
    float factor;
    const odct_status status = odct_check_amount(draft, step, "sharpness", &factor, error);
    if (status != ODCT_OK)
        return status;
    odct_operation *operation = odct_draft_add(draft, &odct_sharpen_type, draft->form);
    operation->map.amount = factor;
    operation->map.order = odct_order_of(draft->format);
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fprintf(text, "by %g", (double)operation->map.amount);
}

static uint32_t margin(const odct_operation *operation)
{
    (void)operation;
    return 1;
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    (void)operation, (void)turn; /* The neighbourhood is symmetrical. */
}

/* Rows have room for the last run to reach past their end. */
static size_t pitch_of(const odct_element *element)
{
    return odct_row_size(element->operation->in) + ODCT_VECTOR_RUN;
}

/* The state is a ring of three rows of the input, and one for the output. */
static bool open_rows(odct_element *element)
{
    element->state = odct_element_allocate(element, 4, pitch_of(element));
    return element->state;
}

/* Makes the samples from the second pixel up to `end`, and maybe a few more. */
static void sharpen_row(uint8_t *restrict out, const uint8_t *above, const uint8_t *row,
                        const uint8_t *below, size_t channels, size_t end, float factor)
{
    for (size_t done = channels; done < end; done += ODCT_VECTOR_RUN) {
        uint16_t sums[ODCT_VECTOR_RUN] = {0};
        for (size_t at = done - channels; at <= done + channels; at += channels)
            for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
                sums[i] = (uint16_t)(sums[i] + above[at + i] + row[at + i] + below[at + i]);
        for (size_t i = 0; i < ODCT_VECTOR_RUN; i++)
            out[done + i] = (uint8_t)odct_sharpen_level(row[done + i], sums[i], factor);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_operation *operation = element->operation;
    const size_t size = odct_row_size(operation->in), channels = operation->in.channels;
    const size_t pitch = pitch_of(element), y = element->taken, alpha = operation->map.order.alpha;
    uint8_t *ring = element->state, *out = ring + 3 * pitch;
    memcpy(ring + y % 3 * pitch, row, size);
    if (y >= 2) {
        const uint8_t *middle = ring + (y - 1) % 3 * pitch;
        sharpen_row(out, ring + (y - 2) % 3 * pitch, middle, ring + y % 3 * pitch, channels,
                    size - channels, operation->map.amount);
        memcpy(out, middle, channels);
        memcpy(out + size - channels, middle + size - channels, channels);
        for (size_t i = alpha; alpha != ODCT_NO_ALPHA && i < size; i += channels)
            out[i] = middle[i];
        odct_pass_on(element, out);
    }
    if (y == 0 || odct_is_last_row(element))
        odct_pass_on(element, row);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    odct_order *order = odct_reserve_pass(booking, group, sizeof(odct_sharpening));
    order->sharpening.factor = group->first->map.amount;
    order->sharpening.alpha = group->first->map.order.alpha;
    odct_reserve_runs(booking, order, ODCT_STAGE_SHARPEN, ODCT_RUN_TILE);
}

const odct_operation_type odct_sharpen_type = {
    .name = "sharpen",
    .describe = describe,
    .margin = margin,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
