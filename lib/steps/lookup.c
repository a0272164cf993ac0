/* The lookup of samples in the caller's table, which may also change their size. */
#include "kernels/steps/table.h"
#include "steps/copy.h"
#include "steps/crop.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "steps/mapping.h"
#include "util/error.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_LENGTH = 256, MAX_LENGTH = 65536 };

odct_status odct_append_lookup(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const odct_lookup_step *lookup = &step->as.lookup;
    const uint32_t length = lookup->length ? lookup->length : USUAL_LENGTH;
    if (!lookup->table || (lookup->bits != 8 && lookup->bits != 16 && lookup->bits != 32))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "lookup_bits is %u: give 8, 16 or 32 with a lookup, and 0 without",
                         lookup->bits);
    if (length < draft->levels || length > MAX_LENGTH)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "lookup_length is %u, but a lookup for these %u-bit samples needs %" PRIu64
                         " a channel, and none may have over %d",
                         length, draft->precision, draft->levels, MAX_LENGTH);

    odct_form out = draft->form;
    out.sample_size = (uint16_t)(lookup->bits / 8);
    /* From bytes to bytes, it is one more pointwise operation, and shares their launch. */
    odct_operation *operation = draft->form.sample_size == 1 && out.sample_size == 1
                                    ? odct_draft_add(draft, &odct_pointwise_type, out)
                                    : odct_draft_add(draft, &odct_lookup_type, out);
    operation->map.function = ODCT_BY_TABLE;
    operation->map.order.alpha = ODCT_NO_ALPHA; /* It has a table too. */
    operation->map.table = lookup->table;
    operation->map.length = length;
    operation->map.levels = (uint32_t)draft->levels;
    draft->precision = lookup->bits;
    draft->levels = (uint64_t)1 << lookup->bits;
    draft->geometry.changes |= ODCT_CHANGE_COLORS;
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fprintf(text, "to samples of %d bits", 8 * operation->out.sample_size);
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    (void)operation, (void)region; /* Each pixel needs only itself. */
    return true;
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    (void)operation, (void)turn;
}

/* `size` is a constant at each call. The caller's table need not be aligned. */
static inline void look_up_row(const odct_operation *operation, const uint8_t *in, uint8_t *out,
                               size_t size)
{
    const size_t channels = operation->in.channels, count = operation->in.width * channels;
    const bool is_deep = operation->in.sample_size == 2;
    for (size_t c = 0; c < channels; c++) {
        const uint8_t *table =
            (const uint8_t *)operation->map.table + c * operation->map.length * size;
#pragma GCC unroll 4
        for (size_t i = c; i < count; i += channels)
            memcpy(out + i * size, table + (is_deep ? ((const uint16_t *)in)[i] : in[i]) * size,
                   size);
    }
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_operation *operation = element->operation;
    if (operation->out.sample_size == 4)
        look_up_row(operation, row, element->row, 4);
    else if (operation->out.sample_size == 2)
        look_up_row(operation, row, element->row, 2);
    else
        look_up_row(operation, row, element->row, 1);
    odct_pass_on(element, element->row);
}

/* The copying kernel pads after it has looked up, and that of mappings erases. */
static bool can_add(const odct_launch_group *group, const odct_operation *next)
{
    return group->last == group->first &&
           (next->type == &odct_crop_type || odct_mapping_can_add(group, next));
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    odct_fill_table(order->subject, filling->staging + order->copying.table);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *lookup = group->first;
    if (group->last->type == &odct_erase_type) {
        odct_reserve_mapping(booking, group);
        return;
    }
    odct_order *order = odct_reserve_copy(booking, odct_raster_surface(group->from, lookup->in),
                                          lookup->in, group->to, group->last->out);
    order->copying.table = odct_reserve_table(booking, lookup);
    order->copying.table_length = lookup->map.levels;
    order->fill = fill;
    order->subject = lookup;
    if (group->last != lookup)
        odct_crop_copy(group->last, &order->copying);
}

const odct_operation_type odct_lookup_type = {
    .name = "lookup",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .take = take_row,
    .can_add = can_add,
    .reserve = reserve,
};
