/* Erasing a rectangle, with a value for each channel or with noise. */
#include "steps/draft.h"
#include "steps/element.h"
#include "steps/mapping.h"
#include "util/error.h"
#include "util/numbers.h"

#include <string.h>

static odct_status check(odct_draft *draft, const odct_erase_step *erase, odct_error *error)
{
    const odct_form form = draft->form;
    const uint32_t *fill = erase->fill;
    if ((uint64_t)erase->x + erase->width > form.width ||
        (uint64_t)erase->y + erase->height > form.height)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "erase %ux%u+%u+%u must lie inside the %ux%u image", erase->width,
                         erase->height, erase->x, erase->y, form.width, form.height);
    if ((unsigned)erase->noise > ODCT_NOISE_PER_CHANNEL)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "unknown noise %d: odct_noise goes from 0 to 2",
                         (int)erase->noise);
    if (erase->noise && (fill[0] || fill[1] || fill[2] || fill[3]))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "erase takes a fill or noise, but not both");
    if (erase->noise && draft->precision < 16)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "erasing with noise needs floating-point samples, and not %u-bit ones: "
                         "put it after a lookup to 16 or 32 bits",
                         draft->precision);
    return odct_draft_fill(draft, fill, error);
}

static uint32_t type_of_noise(const odct_erase_step *erase, odct_form form)
{
    if (form.sample_size == 4)
        return ODCT_FLOAT32_NOISE;
    return erase->bfloat16 ? ODCT_BFLOAT16_NOISE : ODCT_FLOAT16_NOISE;
}

odct_status odct_append_erase(odct_draft *draft, const odct_step *step, odct_error *error)
{
    const odct_erase_step *erase = &step->as.erase;
    const odct_status status = check(draft, erase, error);
    if (status != ODCT_OK || !erase->width || !erase->height)
        return status;
    /* Seeds that differ little must not give one sequence at two offsets. */
    const uint32_t high = odct_scramble((uint32_t)(erase->seed >> 32) + 0x9E3779B9u);
    const uint32_t low = odct_scramble((uint32_t)erase->seed ^ high);
    odct_erasure erasure = {
        .left = (int32_t)erase->x,
        .top = (int32_t)erase->y,
        .width = erase->width,
        .height = erase->height,
        .content = erase->noise ? type_of_noise(erase, draft->form) : ODCT_FILLED,
        .seed = {low, odct_scramble(low + high)},
        .x_step = draft->form.channels,
        .y_step = draft->form.channels * erase->width,
    };
    memcpy(erasure.fill, erase->fill, sizeof erasure.fill);
    if (erase->noise == ODCT_NOISE_PER_CHANNEL) {
        for (uint32_t c = 0; c < draft->form.channels; c++)
            erasure.fill[c] = odct_noise_sample(&erasure, c);
        erasure.content = ODCT_FILLED;
    }
    odct_draft_add(draft, &odct_erase_type, draft->form)->erasure = erasure;
    draft->geometry.changes |= ODCT_CHANGE_COLORS;
    return ODCT_OK;
}

static void describe(const odct_operation *operation, FILE *text)
{
    const odct_erasure *erasure = &operation->erasure;
    fprintf(text, "%ux%u%+d%+d%s", erasure->width, erasure->height, erasure->left, erasure->top,
            erasure->content == ODCT_FILLED ? "" : ", with noise");
}

static bool narrow(odct_operation *operation, odct_rect *region)
{
    operation->erasure.left -= (int32_t)region->left;
    operation->erasure.top -= (int32_t)region->top;
    return true;
}

static void move_before(odct_operation *operation, odct_symmetry turn)
{
    odct_erasure *erasure = &operation->erasure;
    if (turn.flips_x) {
        erasure->left = (int32_t)operation->in.width - (int32_t)erasure->width - erasure->left;
        erasure->first += (erasure->width - 1) * erasure->x_step;
        erasure->x_step = -erasure->x_step;
    }
    if (turn.flips_y) {
        erasure->top = (int32_t)operation->in.height - (int32_t)erasure->height - erasure->top;
        erasure->first += (erasure->height - 1) * erasure->y_step;
        erasure->y_step = -erasure->y_step;
    }
    if (!turn.transposes)
        return;
    const odct_erasure before = *erasure;
    erasure->left = before.top;
    erasure->top = before.left;
    erasure->width = before.height;
    erasure->height = before.width;
    erasure->x_step = before.y_step;
    erasure->y_step = before.x_step;
}

/* As a constant, `content` leaves the loop without branches. */
ODCT_SPECIALIZED void make_noise(uint32_t *samples, odct_erasure erasure, uint32_t content,
                                 uint32_t number)
{
    erasure.content = content;
    for (uint32_t i = 0; i < ODCT_VECTOR_RUN; i++)
        samples[i] = odct_noise_sample(&erasure, number + i * erasure.x_step);
}

/* Fills `samples` for one channel of a run of pixels, of which the first has this number. */
__attribute__((flatten)) static void make_run(uint32_t *samples, const odct_erasure *erasure,
                                              uint32_t c, uint32_t number)
{
    if (erasure->content == ODCT_FLOAT32_NOISE)
        make_noise(samples, *erasure, ODCT_FLOAT32_NOISE, number + c);
    else if (erasure->content == ODCT_FLOAT16_NOISE)
        make_noise(samples, *erasure, ODCT_FLOAT16_NOISE, number + c);
    else if (erasure->content == ODCT_BFLOAT16_NOISE)
        make_noise(samples, *erasure, ODCT_BFLOAT16_NOISE, number + c);
    else
        for (uint32_t i = 0; i < ODCT_VECTOR_RUN; i++)
            samples[i] = erasure->fill[c];
}

static void take_row(odct_element *element, const uint8_t *row)
{
    const odct_erasure *erasure = &element->operation->erasure;
    const odct_form form = element->operation->in;
    const uint32_t y = element->taken;
    if (y - (uint32_t)erasure->top >= erasure->height) {
        odct_pass_on(element, row);
        return;
    }
    memcpy(element->row, row, odct_row_size(form));
    const int64_t right = (int64_t)erasure->left + erasure->width;
    const uint32_t end = (uint32_t)ODCT_CLAMP(right, 0, (int64_t)form.width);
    for (uint32_t x = (uint32_t)ODCT_MAX(erasure->left, 0); x < end; x += ODCT_VECTOR_RUN) {
        for (uint32_t c = 0; c < form.channels; c++) {
            uint32_t samples[ODCT_VECTOR_RUN];
            make_run(samples, erasure, c, odct_noise_number(erasure, x, y));
            for (size_t i = 0; i < ODCT_VECTOR_RUN && x + i < end; i++)
                odct_put_sample(element->row, (x + i) * form.channels + c, form.sample_size,
                                samples[i]);
        }
    }
    odct_pass_on(element, element->row);
}

const odct_operation_type odct_erase_type = {
    .name = "erase",
    .describe = describe,
    .narrow = narrow,
    .move_before = move_before,
    .take = take_row,
    .reserve = odct_reserve_mapping,
};
