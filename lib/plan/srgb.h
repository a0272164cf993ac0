/* Whether a plan converts to sRGB, from which profile, and before which step. */
#ifndef ODCT_PLAN_SRGB_H
#define ODCT_PLAN_SRGB_H

#include "plan/plan.h"
#include "steps/draft.h"

/* What becomes of an image's profile in a file that is made of it. If both fields are zero, there
 * is none, it is carried over, or the caller has no use for it. */
typedef struct odct_icc_fate {
    bool is_applied;     /* The pixels are converted to sRGB. */
    const char *warning; /* Why it is neither carried nor applied, as a static sentence. */
} odct_icc_fate;

/* For an output of this format, with the subject's encoding. Returns ODCT_OK or ODCT_ERR_MEMORY. */
odct_status odct_choose_icc_fate(odct_subject subject, odct_format format, odct_icc_fate *fate,
                                 odct_error *error);

/* Takes a draft that has only its output's format. If the image is to be converted, it finds the
 * profile, and may change the format to the one that this describes. */
odct_status odct_srgb_prepare(odct_subject subject, const odct_options *options, odct_plan *plan,
                              odct_draft *draft, odct_error *error);

/* Whether the conversion comes before this step, which is the `index`th, or at the end if `step` is
 * NULL. */
bool odct_srgb_is_due(const odct_draft *draft, const odct_step *step, size_t index);

#endif
