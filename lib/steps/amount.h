/* What the steps that change colours ask of their pixels and of their amount. */
#ifndef ODCT_STEPS_AMOUNT_H
#define ODCT_STEPS_AMOUNT_H

#include "steps/draft.h"

/* Checks the step, which messages call `name`, and notes that the colours change. `amount` is then
 * the number that its arithmetic takes. */
odct_status odct_check_amount(odct_draft *draft, const odct_step *step, const char *name,
                              float *amount, odct_error *error);

odct_channel_order odct_order_of(odct_format format);

#endif
