/* A sample: a generated file, options for it, and what libjpeg-turbo makes of the two. */
#include "sample.h"

#include <stdlib.h>

#include "mutation.h"
#include "runner.h"
#include "tools/diagnostics/support.h"

/* A changed frame header can claim gigapixels, which would only take time. */
enum { MAX_MUTANT_GROWTH = 16 };

void sample_update(sample *one)
{
    odct_options lenient = one->options;
    lenient.strict = 0;
    free(one->expected.pixels);
    one->expected = reference_decode(one->file.data, one->file.size, &lenient);
}

static sample intact(image_spec spec)
{
    return (sample){
        .spec = spec, .damage = "intact", .file = need_jpeg(&spec), .options = ODCT_OPTIONS_INIT};
}

sample sample_of(image_spec spec, const odct_options *options)
{
    sample one = intact(spec);
    if (options)
        one.options = *options;
    sample_update(&one);
    REQUIRE(one.expected.status == ODCT_OK, "%s: %s", describe_spec(&spec).text,
            one.expected.message);
    return one;
}

/* Any kind of file, with any options. */
static sample random_sample(uint64_t seed, uint32_t max_side)
{
    const image_spec spec = random_spec(seed, max_side);
    const odct_options options = random_options(seed, &spec);
    return sample_of(spec, &options);
}

static sample damaged(image_spec spec, uint32_t max_side, rng *random)
{
    for (;;) {
        sample one = intact(spec);
        one.damage = mutate(&one.file, spec.seed ^ (uint64_t)rng_next(random) << 32);
        if (claimed_pixels(&one.file) <= (uint64_t)max_side * max_side * MAX_MUTANT_GROWTH)
            return one;
        free(one.file.data);
    }
}

sample mutant_sample(uint64_t seed, uint32_t max_side)
{
    static const image_coding codings[] = {CODING_BASELINE, CODING_BASELINE, CODING_BASELINE,
                                           CODING_PROGRESSIVE, CODING_PROGRESSIVE_RANDOM};
    rng random = {seed * 3};
    image_spec spec = random_spec(seed, max_side);
    spec.coding = codings[rng_between(&random, 0, COUNT_OF(codings) - 1)];
    sample one = damaged(spec, max_side, &random);
    if (rng_one_in(&random, 2))
        one.options = random_options(seed, &spec);
    one.options.strict = rng_one_in(&random, 8);
    sample_update(&one);
    return one;
}

sample deep_mutant_sample(uint64_t seed, uint32_t max_side)
{
    rng random = {seed * 3};
    const image_spec spec = (seed % 2 ? random_lossless_spec : random_12_bit_spec)(seed, max_side);
    sample one = damaged(spec, max_side, &random);
    one.options = random_options(seed, &spec);
    one.options.strict = rng_one_in(&random, 8);
    sample_update(&one);
    return one;
}

sample truncated_sample(uint64_t seed, uint32_t width, uint32_t height)
{
    sample one = intact(photo_spec(seed, width, height));
    one.damage = "cut short";
    one.file.size /= 2;
    sample_update(&one);
    REQUIRE(one.expected.status == ODCT_WARNING, "a %ux%u file is mostly header", width, height);
    return one;
}

sample *mixed_samples(size_t count, uint32_t max_side)
{
    sample *samples = cli_need(calloc(count, sizeof *samples));
    for (size_t i = 0; i < count; i++) {
        const uint64_t seed = settings.seed + i;
        samples[i] = i % 4 == 3 ? mutant_sample(seed, max_side) : random_sample(seed, max_side);
    }
    return samples;
}

void sample_clear(sample *one)
{
    free(one->file.data);
    free(one->expected.pixels);
}

void samples_free(sample *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sample_clear(&samples[i]);
    free(samples);
}
