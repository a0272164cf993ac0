/* Seeded damage to a JPEG file. */
#ifndef STRESS_MUTATION_H
#define STRESS_MUTATION_H

#include <stdbool.h>

#include "tools/diagnostics/generate.h"

/* Changes a valid file in one to three ways, and returns the name of the first. The file's memory
 * ends with its last byte, so that a sanitizer sees any read past it. */
const char *mutate(image_file *file, uint64_t seed);

/* By the first frame header, or 0. */
uint64_t claimed_pixels(const image_file *file);

/* Adds legal fill bytes, so that an FF comes to lie `distance` bytes after a seam between two of
 * the tiles that the first scan is unstuffed in. The byte after it is `second`: 0, that of EOI, or
 * that of RST0 for any restart marker. Returns false if there is no such pair at or after a marker.
 */
bool move_to_seam(image_file *file, rng *random, uint8_t second, int distance);

#endif
