/* The colour conversions that libjpeg-turbo lacks: from CMYK, and from a lossless file's grey. */
#ifndef ODCT_HOST_CONVERT_H
#define ODCT_HOST_CONVERT_H

#include "plan/plan.h"

/* The format from which a plan's colour step has to be completed. It is the plan's own, or RGB for
 * planar RGB, if libjpeg-turbo does it all. */
odct_format odct_pipeline_format(const odct_plan *plan);

bool odct_host_converts(const odct_plan *plan);

/* Converts a row of the colour step's window from that format. */
void odct_host_convert(const odct_plan *plan, const void *in, void *out);

#endif
