/* Making the profile of a colour space that a file only describes or implies. */
#ifndef ODCT_ICC_MAKE_H
#define ODCT_ICC_MAKE_H

#include "octodct.h"

/* As odct_make_icc(), for a struct of this version. `name` is its description. */
odct_status odct_icc_make(const odct_colorimetry *space, const char *name, void **icc, size_t *size,
                          odct_error *error);

/* The profile of DCF's optional colour space, which is Adobe RGB (1998). It is made once, and lasts
 * as long as the process. Returns NULL without memory. */
const uint8_t *odct_icc_adobe_rgb(size_t *size);

#endif
