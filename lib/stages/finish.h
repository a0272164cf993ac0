/* The host route: libjpeg-turbo's pixels, then the C twins of the steps that it lacks. */
#ifndef ODCT_STAGES_FINISH_H
#define ODCT_STAGES_FINISH_H

#include "stages/recipe.h"

/* Decodes a file into `pixels`, which has room for the recipe's shape at this pitch. */
odct_status odct_decode_on_host(odct_bytes file, const odct_recipe *recipe, bool strict,
                                uint8_t *pixels, size_t pitch, odct_error *error);

#endif
