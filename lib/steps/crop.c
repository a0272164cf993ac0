/* The crop, which also pads where its rectangle reaches beyond the image. */
#include "steps/crop.h"

#include "steps/copy.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>
#include <string.h>

/* torchvision rounds to even where it cuts, and pads less before the image than after it. */
static int64_t anchor_of(odct_anchor anchor, uint32_t size, uint32_t length)
{
    const double half = ((double)size - length) / 2;
    if (anchor == ODCT_ANCHOR_CORNER)
        return 0;
    if (anchor == ODCT_ANCHOR_CENTER_FLOOR)
        return (int64_t)floor(half);
    return (int64_t)(half < 0 ? ceil(half) : nearbyint(half));
}

/* The part of a stretch that lies within `size` pixels. It may be empty. */
static odct_span overlap(int64_t start, uint32_t length, uint32_t size)
{
    const int64_t first = ODCT_CLAMP(start, 0, size), end = ODCT_CLAMP(start + length, 0, size);
    return (odct_span){(uint32_t)first, (uint32_t)(end - first)};
}

static odct_status check_padding(odct_draft *draft, const odct_crop_step *crop, odct_error *error)
{
    const bool has_fill = crop->fill[0] || crop->fill[1] || crop->fill[2] || crop->fill[3];
    if ((unsigned)crop->pad_mode > ODCT_PAD_SYMMETRIC)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown pad_mode %d: odct_pad_mode goes from 0 to 3",
                         (int)crop->pad_mode);
    if ((has_fill || crop->pad_mode) && !crop->pad)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`%s` needs `pad`",
                         has_fill ? "fill" : "pad_mode");
    if (has_fill && crop->pad_mode)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "`fill` needs the constant `pad_mode`");
    return odct_draft_fill(draft, crop->fill, error);
}

odct_status odct_append_crop(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const odct_crop_step *crop = &step->as.crop;
    const odct_form in = draft->form;
    if ((unsigned)crop->anchor > ODCT_ANCHOR_CENTER_FLOOR)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown anchor %d: odct_anchor goes from 0 to 2", (int)crop->anchor);
    if (crop->width - 1 >= ODCT_MAX_SIDE || crop->height - 1 >= ODCT_MAX_SIDE)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "crop %ux%u: each side must be from 1 to %d",
                         crop->width, crop->height, ODCT_MAX_SIDE);
    const int64_t left = anchor_of(crop->anchor, in.width, crop->width) + crop->x;
    const int64_t top = anchor_of(crop->anchor, in.height, crop->height) + crop->y;
    const uint32_t columns = overlap(left, crop->width, in.width).count;
    const uint32_t rows = overlap(top, crop->height, in.height).count;
    if (crop->pad ? !columns || !rows : columns < crop->width || rows < crop->height)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "%s %ux%u%+d%+d must %s the %ux%u image",
                         crop->anchor ? "centre crop" : "crop", crop->width, crop->height, crop->x,
                         crop->y, crop->pad ? "overlap" : "lie inside", in.width, in.height);

    odct_operation *operation;
    if (crop->pad_mode && (columns < crop->width || rows < crop->height)) {
        operation = odct_draft_gather(draft, (odct_stride){(double)left, 1},
                                      (odct_stride){(double)top, 1}, crop->width, crop->height);
        operation->gather.mode = crop->pad_mode;
    } else {
        operation =
            odct_draft_add(draft, &odct_crop_type,
                           (odct_form){crop->width, crop->height, in.channels, in.sample_size});
        operation->crop.left = (int32_t)left;
        operation->crop.top = (int32_t)top;
        memcpy(operation->crop.fill, crop->fill, sizeof crop->fill);
    }
    odct_draft_move(draft, 1, 1, (double)-left, (double)-top);
    draft->geometry.changes |= odct_is_idle_crop(operation) ? 0 : ODCT_CHANGE_CROP;
    return check_padding(draft, crop, error);
}

bool odct_is_idle_crop(const odct_operation *operation)
{
    return operation->type == &odct_crop_type && !operation->crop.left && !operation->crop.top &&
           operation->in.width == operation->out.width &&
           operation->in.height == operation->out.height;
}

static void describe(const odct_operation *operation, FILE *text)
{
    fprintf(text, "%ux%u%+d%+d", operation->out.width, operation->out.height, operation->crop.left,
            operation->crop.top);
}

/* A region that is all padding still takes one pixel, since no operation can make none. */
static void narrow_axis(int32_t *start, uint32_t size, uint32_t *first, uint32_t *count)
{
    const int32_t wanted = *start + (int32_t)*first;
    const odct_span inside = overlap(wanted, *count, size);
    *first = ODCT_MIN(inside.first, size - 1);
    *count = ODCT_MAX(inside.count, 1);
    *start = wanted - (int32_t)*first;
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    narrow_axis(&operation->crop.left, operation->in.width, &region->left, &region->width);
    narrow_axis(&operation->crop.top, operation->in.height, &region->top, &region->height);
    return true;
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    int32_t left = operation->crop.left, top = operation->crop.top;
    if (turn.flips_x)
        left = (int32_t)operation->in.width - (int32_t)operation->out.width - left;
    if (turn.flips_y)
        top = (int32_t)operation->in.height - (int32_t)operation->out.height - top;
    operation->crop.left = turn.transposes ? top : left;
    operation->crop.top = turn.transposes ? left : top;
}

/* The state is a row of padding. The element's own row starts as one too, and only its middle
 * changes. */
static bool open_rows(odct_element *element)
{
    const odct_operation *operation = element->operation;
    const odct_form out = operation->out;
    for (size_t i = 0; i < (size_t)out.width * out.channels; i++)
        odct_put_sample(element->row, i, out.sample_size, operation->crop.fill[i % out.channels]);
    element->state = odct_element_allocate(element, 1, odct_row_size(out));
    return element->state && memcpy(element->state, element->row, odct_row_size(out));
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_operation *operation = element->operation;
    const size_t pixel_size = (size_t)operation->in.channels * operation->in.sample_size;
    const int64_t left = operation->crop.left;
    const odct_span inside = overlap(left, operation->out.width, operation->in.width);
    while (element->made < operation->out.height) {
        const int64_t y = (int64_t)element->made + operation->crop.top;
        if (y > element->taken && !odct_is_last_row(element))
            return;
        if (y == element->taken && inside.count)
            memcpy(element->row + (size_t)(inside.first - left) * pixel_size,
                   row + inside.first * pixel_size, inside.count * pixel_size);
        odct_pass_on(element, y == element->taken ? element->row : element->state);
    }
}

void odct_crop_copy(const odct_operation *crop, odct_copying *copy)
{
    copy->left = crop->crop.left;
    copy->top = crop->crop.top;
    memcpy(copy->fill, crop->crop.fill, sizeof copy->fill);
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *crop = group->first;
    odct_order *order = odct_reserve_copy(booking, odct_raster_surface(group->from, crop->in),
                                          crop->in, group->to, crop->out);
    odct_crop_copy(crop, &order->copying);
}

const odct_operation_type odct_crop_type = {
    .name = "crop",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .reserve = reserve,
};
