/* Valid files whose coefficients no picture would give. */
#ifndef STRESS_EXTREMES_H
#define STRESS_EXTREMES_H

#include "tools/diagnostics/generate.h"

/* Encodes a valid file again, with some blocks replaced by large coefficients. */
void recode_with_extremes(image_file *file, rng *random);

#endif
