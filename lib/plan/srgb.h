/* Whether a plan converts to sRGB, from which profile, and before which step. */
#ifndef ODCT_PLAN_SRGB_H
#define ODCT_PLAN_SRGB_H

#include "plan/plan.h"
#include "steps/draft.h"

/* As odct_needs_srgb(), for an output of this format. Returns ODCT_OK or ODCT_ERR_MEMORY. */
odct_status odct_srgb_is_needed(odct_subject subject, odct_format format, bool *is_needed,
                                odct_error *error);

/* Takes a draft that has only its output's format. If the image is to be converted, it finds the
 * profile, and may change the format to the one that this describes. */
odct_status odct_srgb_prepare(odct_subject subject, const odct_options *options, odct_plan *plan,
                              odct_draft *draft, odct_error *error);

/* Whether the conversion comes before this step, which is the `index`th, or at the end if `step` is
 * NULL. */
bool odct_srgb_is_due(const odct_draft *draft, const odct_step *step, size_t index);

#endif
