/* The table of the kinds of step, and appending their operations to a draft. */
#include "steps/draft.h"

#include "kernels/steps/table.h"
#include "util/error.h"
#include "util/numbers.h"

/* No step comes to more operations than a wide blur, or a thumbnail that covers with CMYK. */
enum { MOST_OF_ONE_STEP = 6 };

#define POINTWISE_ROW(KIND, name) [ODCT_STEP_##KIND] = odct_append_pointwise,

/* clang-format off */
static odct_step_appender *const kinds[] = {
    [ODCT_STEP_CROP] = odct_append_crop,
    [ODCT_STEP_RESIZE] = odct_append_resize,
    [ODCT_STEP_TURN] = odct_append_turn,
    [ODCT_STEP_ORIENT] = odct_append_orient,
    [ODCT_STEP_LOOKUP] = odct_append_lookup,
    [ODCT_STEP_SHARPNESS] = odct_append_sharpness,
    [ODCT_STEP_BLUR] = odct_append_blur,
    [ODCT_STEP_AFFINE] = odct_append_affine,
    [ODCT_STEP_ERASE] = odct_append_erase,
    [ODCT_STEP_SRGB] = odct_append_srgb,
    ODCT_POINTWISE_STEPS(POINTWISE_ROW)
};
/* clang-format on */

const odct_step_kind odct_last_step_kind = ODCT_COUNT(kinds) - 1;

odct_status odct_append_step(odct_draft *draft, const odct_step *step, odct_error *error)
{
    if ((unsigned)step->kind > odct_last_step_kind || !kinds[step->kind])
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "unknown kind of step %d: odct_step_kind goes from 1 to %d",
                         (int)step->kind, (int)odct_last_step_kind);
    if (draft->list->count + MOST_OF_ONE_STEP > ODCT_MAX_DRAFTED)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT, "the steps come to more than %d operations",
                         ODCT_MAX_DRAFTED - MOST_OF_ONE_STEP);
    return kinds[step->kind](draft, step, error);
}

odct_operation *odct_draft_add(odct_draft *draft, const odct_operation_type *type, odct_form out)
{
    odct_operation *operation = &draft->list->operations[draft->list->count++];
    *operation = (odct_operation){.type = type, .in = draft->form, .out = out};
    draft->form = out;
    return operation;
}

odct_status odct_draft_fill(odct_draft *draft, const uint32_t fill[4], odct_error *error)
{
    for (size_t c = 0; c < 4; c++) {
        if ((uint64_t)fill[c] >> 8 * draft->form.sample_size)
            return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "fill %u is too large for a sample",
                             fill[c]);
        draft->levels = ODCT_MAX(draft->levels, (uint64_t)fill[c] + 1);
    }
    return ODCT_OK;
}

void odct_draft_move(odct_draft *draft, double x_scale, double y_scale, double x_shift,
                     double y_shift)
{
    double *matrix = draft->geometry.matrix;
    for (int i = 0; i < 3; i++) {
        matrix[i] *= x_scale;
        matrix[3 + i] *= y_scale;
    }
    matrix[2] += x_shift;
    matrix[5] += y_shift;
}
