/* What the options may ask of a file that is lossless, or whose samples do not have 8 bits. */
#ifndef ODCT_PLAN_PRECISION_H
#define ODCT_PLAN_PRECISION_H

#include "jpeg/frame.h"

/* `format` is the options', with ODCT_FORMAT_AUTO resolved. */
odct_status odct_check_precision(const odct_frame *frame, const odct_options *options,
                                 odct_format format, odct_error *error);

/* The samples that a table must have for each channel. A lossless file's samples are not limited to
 * its precision. */
static inline size_t odct_table_length(uint32_t precision)
{
    return (size_t)1 << 8 * odct_sample_size(precision);
}

/* Alpha: the largest value of the type in which libjpeg-turbo holds such samples. */
static inline uint32_t odct_opaque(uint32_t precision)
{
    return precision > 12 ? 65535 : precision > 8 ? 4095 : 255;
}

#endif
