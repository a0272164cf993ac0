/* Deciding whether an ICC profile may go with an output. */
#ifndef CLI_DECODE_ICC_H
#define CLI_DECODE_ICC_H

#include "octodct.h"

/* The length that a profile declares, or 0 if it is malformed or describes other samples than
 * these, as the profile of a CMYK file does after the conversion to RGB. */
size_t icc_fitting_size(const uint8_t *icc, size_t size, odct_format format);

#endif
