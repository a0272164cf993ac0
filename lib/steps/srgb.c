/* The conversion to sRGB. Its arithmetic is in kernels/srgb.h, and its tables come from lib/icc. */
#include "icc/transform.h"
#include "steps/draft.h"
#include "steps/element.h"
#include "steps/surface.h"
#include "steps/weights.h"
#include "util/error.h"
#include "util/numbers.h"

static uint32_t arrangement_of(odct_format format)
{
    const bool has_alpha_first = format == ODCT_FORMAT_ARGB || format == ODCT_FORMAT_ABGR;
    const bool has_blue_first =
        format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_BGRA || format == ODCT_FORMAT_ABGR;
    return (has_alpha_first ? ODCT_ALPHA_FIRST : 0) | (has_blue_first ? ODCT_SWAP_RED_BLUE : 0);
}

static void add_conversion(odct_draft *draft)
{
    const bool is_cmyk = draft->format == ODCT_FORMAT_CMYK;
    const odct_format to = draft->srgb_format;
    const odct_srgb_recipe recipe = {
        .method = draft->icc ? draft->icc->tables.method : ODCT_SRGB_BY_FORMULA,
        .from = is_cmyk && !draft->has_plain_ink ? ODCT_INVERT : arrangement_of(draft->format),
        .to = to == ODCT_FORMAT_GRAY ? ODCT_RGB_TO_GRAY : arrangement_of(to),
        .added_alpha = is_cmyk || draft->form.channels < 4 ? 255 : 0};
    odct_form out = draft->form;
    out.channels = (uint16_t)odct_format_channels(to);
    odct_operation *operation = odct_draft_add(draft, &odct_srgb_type, out);
    operation->srgb.icc = draft->icc;
    operation->srgb.recipe = recipe;
    draft->format = to;
}

odct_status odct_append_srgb(odct_draft *draft, const odct_step *step, odct_error *error)
{
    (void)step;
    const bool changes_format = draft->format != draft->srgb_format;
    const bool has_work =
        !(draft->geometry.changes & ODCT_CHANGE_SRGB) && (draft->icc || changes_format);
    /* The option lets a deep file without a profile pass. A list is wrong for every such file. */
    if (draft->precision != 8 && (has_work || !draft->converts_first))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "the conversion to sRGB takes samples of 8 bits, and not of %u",
                         draft->precision);
    draft->converts_first = draft->has_borrowed_format = false;
    if (!has_work)
        return ODCT_OK;
    if (changes_format || !draft->icc->tables.changes_nothing)
        add_conversion(draft);
    draft->geometry.changes |= ODCT_CHANGE_SRGB;
    return ODCT_OK;
}

static bool needs_lcms(const odct_operation *operation)
{
    return operation->srgb.icc && !operation->srgb.icc->tables.bytes;
}

static void describe(const odct_operation *operation, FILE *text)
{
    static const char *const methods[] = {
        [ODCT_SRGB_BY_CURVES] = "the profile's curves",
        [ODCT_SRGB_BY_MATRIX] = "the profile's curves and matrix",
        [ODCT_SRGB_BY_RGB_GRID] = "a grid of the profile's RGB colours",
        [ODCT_SRGB_BY_CMYK_GRID] = "a grid of the profile's CMYK colours",
        [ODCT_SRGB_BY_FORMULA] = "the plain formula for CMYK",
    };
    fprintf(text, "by %s",
            needs_lcms(operation) ? "Little CMS, on the host"
                                  : methods[operation->srgb.recipe.method]);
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

static bool open_rows(odct_element *element)
{
    const odct_icc *icc = element->operation->srgb.icc;
    return !needs_lcms(element->operation) ||
           (element->state = odct_transform_open(icc->bytes, icc->size));
}

static void close_rows(odct_element *element)
{
    odct_transform_close(element->state);
}

/* The pixels that go through the three loops below together. */
enum { RUN = 256 };

/* In these two, `channels` is a constant at each call. */
static inline void unpack_run(odct_srgb_recipe recipe, const uint8_t *in, uint32_t *pixels,
                              uint32_t count, uint32_t channels)
{
    for (uint32_t i = 0; i < count; i++, in += channels) {
        uint32_t pixel = in[0];
        if (channels > 1)
            pixel |= (uint32_t)in[1] << 8 | (uint32_t)in[2] << 16;
        if (channels > 3)
            pixel |= (uint32_t)in[3] << 24;
        pixels[i] = odct_srgb_unpack(recipe, pixel);
    }
}

static inline void pack_run(odct_srgb_recipe recipe, const uint32_t *colors, const uint32_t *pixels,
                            uint8_t *out, uint32_t count, uint32_t channels)
{
    for (uint32_t i = 0; i < count; i++, out += channels) {
        const uint32_t pixel = odct_srgb_pack(recipe, colors[i], pixels[i]);
        for (uint32_t c = 0; c < channels; c++)
            out[c] = (uint8_t)(pixel >> 8 * c);
    }
}

static void convert_run(const odct_element *element, const uint8_t *in, uint8_t *out,
                        uint32_t count)
{
    const odct_operation *operation = element->operation;
    const odct_srgb_recipe recipe = operation->srgb.recipe;
    const odct_icc *icc = operation->srgb.icc;
    uint32_t pixels[RUN], colors[RUN];
    if (operation->in.channels == 3)
        unpack_run(recipe, in, pixels, count, 3);
    else
        unpack_run(recipe, in, pixels, count, operation->in.channels);

    if (element->state)
        odct_transform_run(element->state, pixels, colors, count);
    for (uint32_t i = 0; !element->state && i < count; i++)
        colors[i] = icc ? odct_srgb_color(recipe.method, icc->tables.bytes, pixels[i])
                        : odct_by_formula(pixels[i]);

    if (operation->out.channels == 3)
        pack_run(recipe, colors, pixels, out, count, 3);
    else
        pack_run(recipe, colors, pixels, out, count, operation->out.channels);
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_form in = element->operation->in, out = element->operation->out;
    for (size_t x = 0; x < in.width; x += RUN)
        convert_run(element, row + x * in.channels, element->row + x * out.channels,
                    (uint32_t)ODCT_MIN(RUN, in.width - x));
    odct_pass_on(element, element->row);
}

static void fill(const odct_order *order, const odct_filling *filling)
{
    ((odct_srgb_conversion *)(filling->staging + order->at))->tables =
        odct_weights_find(filling->weights, odct_icc_weights_key(order->subject));
}

static void reserve(odct_booking *booking, const odct_launch_group *group)
{
    const odct_operation *operation = group->first;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_srgb_conversion));
    order->srgb = (odct_srgb_conversion){.to = group->to,
                                         .from = group->from,
                                         .flags = booking->flags,
                                         .quads_wide = ODCT_DIV_UP(group->from.width, 4),
                                         .recipe = operation->srgb.recipe};
    if (operation->srgb.icc) {
        order->fill = fill;
        order->subject = operation->srgb.icc;
        booking->layout.weights += odct_weights_size(odct_icc_weights_key(operation->srgb.icc));
    }
    odct_reserve_tiles(
        booking, order, ODCT_STAGE_SRGB,
        ODCT_DIV_UP((uint64_t)order->srgb.quads_wide * group->from.height, ODCT_SRGB_TILE));
}

const odct_operation_type odct_srgb_type = {
    .name = "srgb",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .open = open_rows,
    .take = take_row,
    .close = close_rows,
    .reserve = reserve,
};
