/* What the options may ask of a file that is lossless, whose samples do not have 8 bits, or whose
 * components are not just colours. */
#ifndef ODCT_PLAN_PRECISION_H
#define ODCT_PLAN_PRECISION_H

#include "jpeg/frame.h"

/* What ODCT_FORMAT_AUTO stands for. */
odct_format odct_automatic_format(const odct_frame *frame);

/* `format` is the options', with ODCT_FORMAT_AUTO resolved. */
odct_status odct_check_precision(const odct_frame *frame, const odct_options *options,
                                 odct_format format, odct_error *error);

/* How many values a decoded sample can have. Nothing limits a lossless file's to its precision. */
static inline uint32_t odct_sample_values(uint32_t precision, bool is_lossless)
{
    return 1u << (is_lossless ? 8 * odct_sample_size(precision) : precision);
}

/* Alpha: the largest value of the type in which libjpeg-turbo holds such samples. */
static inline uint32_t odct_opaque(uint32_t precision)
{
    return precision > 12 ? 65535 : precision > 8 ? 4095 : 255;
}

#endif
