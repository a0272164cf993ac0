/* Turning and cropping blocks by jpegtran's rules. An output has to start at the corner of an MCU.
 * The steps only move the draft's geometry, which therefore tells where those corners are, and in
 * the end which blocks are taken. */
#include "plan/blocks.h"

#include "steps/turn.h"
#include "util/error.h"
#include "util/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static odct_status check(const odct_frame *frame, const odct_options *options, odct_error *error)
{
    const odct_component *first = frame->component;
    if (!odct_is_8_bit_dct(frame))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only an 8-bit DCT file gives its coefficients, "
                         "and this one is %u-bit%s",
                         frame->precision, odct_is_lossless(frame) ? " lossless" : "");
    if (odct_frame_block_bytes(frame) > SIZE_MAX / 4)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the image is too large for this address space");
    if (options->scale_num != options->scale_denom || options->plane || options->srgb)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "coefficients take no scale, plane or conversion to sRGB");
    if (options->format == ODCT_FORMAT_GRAY_COEFFICIENTS &&
        (!odct_has_luma(frame) || first->h != frame->max_h || first->v != frame->max_v))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported conversion: only a YCbCr file whose luminance has the full "
                         "size can be made grey without loss");
    return ODCT_OK;
}

odct_status odct_blocks_start(const odct_frame *frame, const odct_options *options,
                              odct_block_draft *blocks, odct_error *error)
{
    odct_frame *own = &blocks->frame;
    *own = *frame;
    if (options->format == ODCT_FORMAT_GRAY_COEFFICIENTS) {
        own->components = 1;
        own->colorspace = ODCT_COLORSPACE_GRAY;
        own->component[0].id = 1;
    }
    if (own->components == 1)
        own->component[0].h = own->component[0].v = 1;
    odct_frame_measure(own);
    blocks->trims = options->trim;
    blocks->draft->format = options->format;
    blocks->draft->form = (odct_form){own->width, own->height, (uint16_t)own->components, 1};
    return check(frame, options, error);
}

static odct_symmetry turn_of(const odct_geometry *geometry)
{
    const double *m = geometry->matrix;
    return (odct_symmetry){m[0] == 0, m[0] + m[1] < 0, m[3] + m[4] < 0};
}

/* Here and below, axis 0 is x and axis 1 is y, in the image as it is turned so far. */
static uint32_t mcu_side(const odct_block_draft *blocks, int axis)
{
    const bool is_stored_x = turn_of(&blocks->draft->geometry).transposes == axis;
    return 8 * (is_stored_x ? blocks->frame.max_h : blocks->frame.max_v);
}

static uint32_t *side_of(odct_draft *draft, int axis)
{
    return axis ? &draft->form.height : &draft->form.width;
}

/* How many pixels the image has before the first corner of an MCU. */
static uint32_t leading_pixels(const odct_block_draft *blocks, int axis)
{
    const int64_t side = mcu_side(blocks, axis);
    const int64_t corner = (int64_t)blocks->draft->geometry.matrix[2 + 3 * axis];
    return (uint32_t)((corner % side + side) % side);
}

/* Moves the left or top edge outwards, or inwards by a negative count. */
static void extend(odct_draft *draft, int axis, int32_t pixels)
{
    draft->geometry.matrix[2 + 3 * axis] += pixels;
    *side_of(draft, axis) += (uint32_t)pixels;
}

/* Cuts off the partial MCUs that turns have brought to the left and top, and gives their sizes. */
static odct_status trim(odct_block_draft *blocks, uint32_t cut[2], odct_error *error)
{
    for (int axis = 0; axis < 2; axis++) {
        const uint32_t side = *side_of(blocks->draft, axis), mcu = mcu_side(blocks, axis);
        const bool is_stored_x = turn_of(&blocks->draft->geometry).transposes == axis;
        const char *name = is_stored_x ? "width" : "height";
        cut[axis] = leading_pixels(blocks, axis);
        if (cut[axis] >= side)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "cannot be turned without loss: the %s %u is less than an MCU of %u, "
                             "so that to trim it would leave nothing",
                             name, side, mcu);
        if (cut[axis] && !blocks->trims)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "cannot be turned without loss: the %s %u is no multiple of an MCU of "
                             "%u; allow the last %u to be cut off (trim, --trim)",
                             name, side, mcu, cut[axis]);
        extend(blocks->draft, axis, -(int32_t)cut[axis]);
    }
    return ODCT_OK;
}

/* jpegtran leaves a partial MCU at the right or bottom until it has cropped. So a crop counts from
 * the trimmed corner, but may reach as far as the image did before. */
static odct_status crop(odct_block_draft *blocks, const odct_step *step, odct_error *error)
{
    odct_draft *draft = blocks->draft;
    uint32_t cut[2];
    odct_status status = trim(blocks, cut, error);
    if (status != ODCT_OK)
        return status;
    const odct_geometry before = draft->geometry;
    const uint32_t trimmed[2] = {draft->form.width, draft->form.height};
    draft->form.width += cut[0];
    draft->form.height += cut[1];
    status = odct_append_step(draft, step, error);
    for (int axis = 0; axis < 2 && status == ODCT_OK; axis++) {
        const uint32_t mcu = mcu_side(blocks, axis);
        extend(draft, axis, (int32_t)((mcu - leading_pixels(blocks, axis)) % mcu));
        const uint32_t start =
            (uint32_t)(before.matrix[2 + 3 * axis] - draft->geometry.matrix[2 + 3 * axis]);
        if (start >= trimmed[axis])
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                             "the crop lies outside the %ux%u pixels that trim leaves", trimmed[0],
                             trimmed[1]);
        *side_of(draft, axis) = ODCT_MIN(*side_of(draft, axis), trimmed[axis] - start);
    }
    return status;
}

odct_status odct_blocks_append(odct_block_draft *blocks, const odct_step *step, odct_error *error)
{
    if (step->kind == ODCT_STEP_TURN || step->kind == ODCT_STEP_ORIENT)
        return odct_append_step(blocks->draft, step, error);
    if (step->kind == ODCT_STEP_CROP && !step->as.crop.pad)
        return crop(blocks, step, error);
    return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                     "coefficients can be turned, flipped and cropped, but take no resize, padding "
                     "or other step");
}

/* The source's blocks along an axis of the output, if the component has `factor` in each MCU. */
static odct_span taken_along(const odct_block_draft *blocks, int axis, uint32_t factor,
                             uint32_t count)
{
    const odct_geometry *geometry = &blocks->draft->geometry;
    const odct_symmetry turn = turn_of(geometry);
    const uint32_t edge =
        (uint32_t)fabs(geometry->matrix[2 + 3 * axis]) / mcu_side(blocks, axis) * factor;
    return (odct_span){(axis ? turn.flips_y : turn.flips_x) ? edge - count : edge, count};
}

odct_status odct_blocks_finish(odct_block_draft *blocks, odct_block_plan **result,
                               odct_error *error)
{
    uint32_t cut[2];
    const odct_status status = trim(blocks, cut, error);
    if (status != ODCT_OK)
        return status;
    odct_block_plan *plan = *result = calloc(1, sizeof *plan);
    if (!plan)
        return ODCT_NO_MEMORY(error);
    odct_draft *draft = blocks->draft;
    odct_frame *frame = &plan->frame;
    plan->turn = turn_of(&draft->geometry);
    *frame = blocks->frame;
    frame->width = draft->form.width;
    frame->height = draft->form.height;
    frame->quantizers = (const uint16_t *)plan->quantizers;
    for (uint32_t c = 0; plan->turn.transposes && c < frame->components; c++) {
        frame->component[c].h = blocks->frame.component[c].v;
        frame->component[c].v = blocks->frame.component[c].h;
    }
    odct_frame_measure(frame);
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *own = &frame->component[c];
        const odct_span x = taken_along(blocks, 0, own->h, own->blocks_wide);
        const odct_span y = taken_along(blocks, 1, own->v, own->blocks_high);
        plan->taken[c] = plan->turn.transposes ? (odct_rect){y.first, x.first, y.count, x.count}
                                               : (odct_rect){x.first, y.first, x.count, y.count};
    }
    const bool is_whole = (uint64_t)frame->width * frame->height ==
                          (uint64_t)blocks->frame.width * blocks->frame.height;
    draft->geometry.changes =
        (is_whole ? 0 : ODCT_CHANGE_CROP) | (odct_is_identity(plan->turn) ? 0 : ODCT_CHANGE_TURN);
    return ODCT_OK;
}

/* A component keeps its slot, unless one before it has other factors there. */
void odct_block_plan_set_quantizers(odct_block_plan *plan, const uint16_t *factors)
{
    for (uint32_t c = 0, used = 0; c < plan->frame.components; c++, factors += 64) {
        uint16_t turned[64];
        for (int i = 0; i < 64; i++)
            turned[i] = factors[plan->turn.transposes ? i % 8 * 8 + i / 8 : i];
        uint32_t *slot = &plan->frame.component[c].quantizer_slot;
        while (used >> *slot & 1 && memcmp(plan->quantizers[*slot], turned, sizeof turned) != 0)
            *slot = (*slot + 1) % ODCT_MAX_COMPONENTS;
        memcpy(plan->quantizers[*slot], turned, sizeof turned);
        used |= 1u << *slot;
    }
}

odct_block_steps odct_block_plan_steps(const odct_block_plan *plan, uint32_t component,
                                       uint32_t stride)
{
    const odct_component *own = &plan->frame.component[component];
    odct_block_steps steps = {0, plan->turn.transposes ? stride : 1,
                              plan->turn.transposes ? 1 : stride};
    if (plan->turn.flips_x) {
        steps.first += steps.x_step * (own->blocks_wide - 1);
        steps.x_step = -steps.x_step;
    }
    if (plan->turn.flips_y) {
        steps.first += steps.y_step * (own->blocks_high - 1);
        steps.y_step = -steps.y_step;
    }
    return steps;
}

odct_coefficients odct_block_plan_describe(const odct_block_plan *plan)
{
    const odct_frame *frame = &plan->frame;
    odct_coefficients described = {.struct_size = sizeof described,
                                   .width = frame->width,
                                   .height = frame->height,
                                   .components = frame->components,
                                   .colorspace = frame->colorspace};
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *own = &frame->component[c];
        described.h_sampling[c] = (uint8_t)own->h;
        described.v_sampling[c] = (uint8_t)own->v;
        described.blocks_wide[c] = own->blocks_wide;
        described.blocks_high[c] = own->blocks_high;
        memcpy(described.quantizers[c], odct_frame_factors(frame, c), sizeof *described.quantizers);
    }
    return described;
}
