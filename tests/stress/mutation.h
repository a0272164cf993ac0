/* Seeded damage to a JPEG file. */
#ifndef STRESS_MUTATION_H
#define STRESS_MUTATION_H

#include "tools/diagnostics/generate.h"

/* Changes a valid file in one to three ways, and returns the name of the first. The file's memory
 * ends with its last byte, so that a sanitizer sees any read past it. */
const char *mutate(image_file *file, uint64_t seed);

#endif
