/* Seeded lists of steps that suit an image. */
#ifndef ODCT_TESTS_RANDOM_STEPS_H
#define ODCT_TESTS_RANDOM_STEPS_H

#include "tests/support/fixtures.h"

/* Draws steps for `options` until it has `count`, and writes them to `steps`. Lookups widen the
 * samples only if `may_widen`. */
void draw_steps(rng *random, image_file file, odct_options *options, odct_step *steps, size_t count,
                bool may_widen);

#endif
