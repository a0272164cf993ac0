/* The colour conversions that libjpeg-turbo lacks: from CMYK, and from a lossless file's grey. */
#ifndef ODCT_HOST_CONVERT_H
#define ODCT_HOST_CONVERT_H

#include "plan/plan.h"

/* The format to ask of libjpeg-turbo. It is the plan's own, or RGB for planar RGB, unless
 * odct_host_converts(). */
odct_format odct_libjpeg_format(const odct_plan *plan);

bool odct_host_converts(const odct_plan *plan);

/* Converts a row of the plan's region from that format, and returns `out`. */
const void *odct_host_convert(const odct_plan *plan, const void *in, void *out);

#endif
