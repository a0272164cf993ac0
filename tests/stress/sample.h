/* A sample: a generated file, options for it, and what libjpeg-turbo makes of the two. */
#ifndef STRESS_SAMPLE_H
#define STRESS_SAMPLE_H

#include "tools/diagnostics/generate.h"
#include "tools/diagnostics/reference.h"

typedef struct sample {
    image_spec spec;
    const char *damage; /* Or "intact". */
    image_file file;
    odct_options options;
    reference_image expected; /* Without `strict`, which trial_check() accounts for. */
} sample;

/* `options` may be NULL. */
sample sample_of(image_spec spec, const odct_options *options);

/* A mutated baseline or progressive file. */
sample mutant_sample(uint64_t seed, uint32_t max_side);

/* A mutated 12-bit or lossless file. It is the same whichever libjpeg-turbo is there. */
sample deep_mutant_sample(uint64_t seed, uint32_t max_side);

/* A baseline photo without its second half. */
sample truncated_sample(uint64_t seed, uint32_t width, uint32_t height);

/* `count` random samples from `settings.seed` on, of which every fourth is a mutant. */
sample *mixed_samples(size_t count, uint32_t max_side);

/* Works out `expected` again, after a change to the file or the options. */
void sample_update(sample *one);

void sample_clear(sample *one);

/* Clears the samples and frees their array. */
void samples_free(sample *samples, size_t count);

#endif
