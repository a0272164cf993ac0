/* Refusing a file that would cost far more than its size suggests, before any memory is found for
 * its image. */
#ifndef ODCT_SCHED_LIMITS_H
#define ODCT_SCHED_LIMITS_H

#include "jpeg/header.h"

#define ODCT_DEFAULT_MAX_PIXELS (UINT64_C(1) << 29)

odct_status odct_check_pixels(uint64_t pixels, const odct_decoder_params *limits,
                              odct_error *error);

/* Checks the number of the file's scans, and that they hold enough data for its size. `unread` more
 * bytes follow the header's file. */
odct_status odct_check_scans(const odct_header *header, size_t unread,
                             const odct_decoder_params *limits, odct_error *error);

#endif
