/* Lowering: turning the options, which are the short way to ask, into a list of steps. */
#ifndef ODCT_PLAN_LOWER_H
#define ODCT_PLAN_LOWER_H

#include "octodct.h"

/* The steps that come before the caller's own. */
typedef struct odct_lowered {
    uint32_t count;
    odct_step steps[6];
} odct_lowered;

/* It checks only that the options go together. Each step checks its own values later. */
odct_status odct_lower_options(const odct_options *options, uint32_t orientation,
                               odct_lowered *lowered, odct_error *error);

#endif
