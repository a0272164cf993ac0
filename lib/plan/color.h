/* The output format of a file, and the colour conversion that leads to it. */
#ifndef ODCT_PLAN_COLOR_H
#define ODCT_PLAN_COLOR_H

#include "jpeg/frame.h"

/* Checks the options' format against the frame, and resolves ODCT_FORMAT_AUTO. */
odct_status odct_choose_format(const odct_frame *frame, const odct_options *options,
                               odct_format *format, odct_error *error);

/* How many of the frame's components the format needs, from the first on. */
uint32_t odct_planes_needed(const odct_frame *frame, odct_format format);

/* A combination of ODCT_YCC_TO_RGB and its kin. */
uint32_t odct_conversion(const odct_frame *frame, odct_format format);

#endif
