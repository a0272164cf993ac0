/* Differential mutation of 12-bit and lossless files. Where libjpeg-turbo is too old to read one,
 * the device must give the image that version 3 gave, or else refuse it and name that version.
 *
 * After a change to the generator or the mutations, a build with version 3 renews the record:
 *
 *     tests/stress/deep-mutants record | sed '$d' > tests/stress/deep_record.h */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "deep_record.h"
#include "runner.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { RECORDED = 1500, BATCH_SIZE = 250, MOST_REPORTS = 10 };
enum { SMALL_SIDE = 48, LARGE_SIDE = 300, LARGE_ONE_IN = 15 };

typedef struct tally {
    size_t files, clean, on_device, differences;
} tally;

static sample mutant(uint64_t seed)
{
    return deep_mutant_sample(seed, seed % LARGE_ONE_IN ? SMALL_SIDE : LARGE_SIDE);
}

/* 0 for an error. Otherwise a hash, in which the lowest bit says that there was no warning. */
static uint32_t summary(odct_status status, const odct_shape *shape, const uint8_t *pixels,
                        size_t pitch)
{
    if (status < ODCT_OK)
        return 0;
    return (uint32_t)(reference_hash(0, shape, pixels, pitch) >> 34) << 2 |
           (status == ODCT_OK ? 1 : 2);
}

static bool is_clean(uint32_t summed_up)
{
    return summed_up & 1;
}

static uint32_t expected_summary(const sample *one)
{
    return summary(one->expected.status, &one->expected.shape, one->expected.pixels, 0);
}

static const char *check_by_record(const trial *run, size_t index, uint32_t recorded)
{
    const odct_result *result = &run->attempts[index].result;
    if (!trial_guards_hold(run, index))
        return "bytes outside the image were overwritten";
    if (result->status < ODCT_OK)
        return !is_clean(recorded) || strstr(result->message, "libjpeg-turbo 3") ? NULL
                                                                                 : result->message;
    const uint32_t ours = summary(result->status, &result->shape, trial_pixels(run, index),
                                  run->requests[index].pitch);
    return ours == recorded ? NULL : "the image is not the recorded one";
}

static void judge(const trial *run, size_t index, tally *count)
{
    const attempt *one = &run->attempts[index];
    const uint64_t seed = one->sample->spec.seed;
    const bool is_recorded = seed < RECORDED;
    const char *problem = NULL;
    difference first = {0};
    if (reference_can_read(one->sample->file.data, one->sample->file.size)) {
        first = trial_check(run, index);
        /* Releases may differ in what they make of damage. */
        const uint32_t today = expected_summary(one->sample);
        if (is_recorded && today != deep_record[seed] && is_clean(today | deep_record[seed]))
            problem = "the record is not what libjpeg-turbo gives";
    } else {
        REQUIRE(is_recorded, "seed %" PRIu64 " " REFERENCE_TOO_OLD, seed);
        problem = check_by_record(run, index, deep_record[seed]);
    }
    count->files++;
    count->clean +=
        is_recorded ? is_clean(deep_record[seed]) : one->sample->expected.status == ODCT_OK;
    count->on_device += one->result.status == ODCT_OK && one->result.route == ODCT_ROUTE_DEVICE;
    if (first.found && count->differences++ < MOST_REPORTS)
        printf("%s\n", first.text);
    else if (!first.found && problem && count->differences++ < MOST_REPORTS)
        printf("%s\n  %s; %s\n", problem, describe_spec(&one->sample->spec).text,
               one->sample->damage);
}

static void test_mutants(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    print_device(decoder);
    const uint64_t end =
        settings.seed + (settings.count ? settings.count : RECORDED - settings.seed % RECORDED);
    tally kinds[2] = {0};
    for (uint64_t first = settings.seed; first < end; first += BATCH_SIZE) {
        const size_t count = end - first < BATCH_SIZE ? (size_t)(end - first) : BATCH_SIZE;
        sample *samples = cli_need(calloc(count, sizeof *samples));
        for (size_t i = 0; i < count; i++)
            samples[i] = mutant(first + i);
        trial run = trial_of(samples, count, need_queue(decoder), first);
        trial_submit(&run, decoder);
        trial_collect(&run);
        for (size_t i = 0; i < count; i++)
            judge(&run, i, &kinds[samples[i].spec.predictor != 0]);
        trial_clear(&run);
        samples_free(samples, count);
    }
    odct_decoder_destroy(decoder);

    for (const tally *kind = kinds; kind < kinds + 2; kind++)
        printf("%zu mutated %s files, %zu clean, %zu decoded on the device, %zu differences\n",
               kind->files, kind == kinds ? "12-bit" : "lossless", kind->clean, kind->on_device,
               kind->differences);
    for (const tally *kind = kinds; kind < kinds + 2; kind++) {
        REQUIRE(kind->differences == 0, "octodct differs from libjpeg-turbo");
        REQUIRE(kind->files < BATCH_SIZE || kind->on_device > kind->clean / 2,
                "most files that libjpeg-turbo finds clean left the device route");
    }
}

static void print_record(void)
{
    printf("/* What libjpeg-turbo 3 makes of each seed's file in deep_mutants.c, which prints "
           "this. */\n"
           "#include <stdint.h>\n\nstatic const uint32_t deep_record[] = {\n");
    for (uint64_t seed = 0; seed < RECORDED; seed++) {
        sample one = mutant(seed);
        REQUIRE(reference_can_read(one.file.data, one.file.size), REFERENCE_TOO_OLD);
        printf("%#" PRIx32 ",", expected_summary(&one));
        sample_clear(&one);
    }
    printf("};\n");
}

int main(int argc, char **argv)
{
    _Static_assert(COUNT_OF(deep_record) == RECORDED, "the record has another length");
    static const stress_case cases[] = {
        {"mutants", test_mutants, false}, {"record", print_record, true}, {0}};
    return run_cases(cases, argc, argv);
}
