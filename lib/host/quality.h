/* The host's search for the highest quality at which a file fits. */
#ifndef ODCT_HOST_QUALITY_H
#define ODCT_HOST_QUALITY_H

#include "plan/output.h"

/* Fills the file of an output whose settings have `max_bytes`. Its pixels are interleaved, and
 * their rows `pitch` bytes apart. If no quality fits, the file is that of quality 1. */
odct_status odct_host_search_quality(const odct_output *output, const uint8_t *pixels, size_t pitch,
                                     odct_error *error);

#endif
