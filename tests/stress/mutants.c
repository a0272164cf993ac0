/* Differential mutation: damaged files go to the device route in batches, and each must end with
 * libjpeg-turbo's status, message and pixels. File N has seed N, so `--seed N --count 1` repeats
 * it. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "runner.h"
#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/support.h"
#include "trial.h"
#include "util/pool.h"

enum { QUICK_COUNT = 6000, BATCH_SIZE = 250, MOST_REPORTS = 10 };

/* Small files put the damage near every kind of edge, and large ones span several work-groups. */
enum { SMALL_SIDE = 64, LARGE_SIDE = 400, LARGE_ONE_IN = 16 };

enum { BASELINE, WITH_RESTARTS, PROGRESSIVE, KINDS };
enum { CLEAN, WARNED, FAILED, OUTCOMES };

typedef struct campaign {
    odct_decoder *decoders[2];
    uint64_t count;
    atomic_size_t by_route[KINDS][ODCT_ROUTE_HOST + 1];
    atomic_size_t by_outcome[KINDS][OUTCOMES];
    atomic_size_t differences;
} campaign;

/* With the two-pass IDCT, and a tuning under which pieces often start out of step. */
static odct_decoder *unusual_decoder(void)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    params.idct = ODCT_IDCT_TWO_PASS;
    odct_decoder *decoder = need_decoder(&params);
    odct_tuning tuning = odct_decoder_tuning(decoder);
    tuning.value[ODCT_KNOB_WALK_GROUP] = odct_knobs[ODCT_KNOB_WALK_GROUP].min;
    tuning.value[ODCT_KNOB_LEAD_BYTES] = odct_knobs[ODCT_KNOB_LEAD_BYTES].min;
    odct_decoder_set_tuning(decoder, &tuning);
    return decoder;
}

static void tally(campaign *all, const trial *run, size_t index)
{
    const attempt *one = &run->attempts[index];
    const image_spec *spec = &one->sample->spec;
    const odct_status status = one->result.status;
    const int sequential = spec->restart_interval ? WITH_RESTARTS : BASELINE;
    const int kind = spec->coding == CODING_BASELINE ? sequential : PROGRESSIVE;
    all->by_route[kind][one->result.route]++;
    all->by_outcome[kind][status < ODCT_OK ? FAILED : status == ODCT_OK ? CLEAN : WARNED]++;

    const difference first = trial_check(run, index);
    if (first.found && all->differences++ < MOST_REPORTS)
        printf("%s\n", first.text);
}

static void run_batch(void *context, size_t number)
{
    campaign *all = context;
    const uint64_t first = number * BATCH_SIZE, left = all->count - first;
    const size_t count = left < BATCH_SIZE ? (size_t)left : BATCH_SIZE;
    sample *samples = cli_need(calloc(count, sizeof *samples));
    for (size_t i = 0; i < count; i++) {
        const uint64_t seed = settings.seed + first + i;
        samples[i] = mutant_sample(seed, seed % LARGE_ONE_IN ? SMALL_SIDE : LARGE_SIDE);
    }

    const uint64_t batch_seed = settings.seed + first;
    odct_decoder *decoder = all->decoders[batch_seed / BATCH_SIZE % 2];
    trial run = trial_of(samples, count, need_queue(decoder), batch_seed);
    trial_submit(&run, decoder);
    trial_collect(&run);
    for (size_t i = 0; i < count; i++)
        tally(all, &run, i);
    trial_clear(&run);
    samples_free(samples, count);
}

static void report(campaign *all)
{
    static const char *const kinds[] = {"baseline", "with restarts", "progressive"};
    printf("%-14s %8s %8s %8s  %8s %8s %8s\n", "ended on", "device", "hybrid", "host", "clean",
           "warning", "error");
    for (int kind = 0; kind < KINDS; kind++) {
        const atomic_size_t *routes = all->by_route[kind], *outcomes = all->by_outcome[kind];
        printf("%-14s %8zu %8zu %8zu  %8zu %8zu %8zu\n", kinds[kind], routes[ODCT_ROUTE_DEVICE],
               routes[ODCT_ROUTE_HYBRID], routes[ODCT_ROUTE_HOST], outcomes[CLEAN],
               outcomes[WARNED], outcomes[FAILED]);
    }
    printf("%" PRIu64 " mutated files, %zu differences\n", all->count, all->differences);
}

/* A run in which the host did everything would prove nothing about the kernels. */
static void require_variety(campaign *all)
{
    for (int kind = 0; kind < KINDS; kind++) {
        const atomic_size_t *outcomes = all->by_outcome[kind];
        REQUIRE(outcomes[CLEAN] && outcomes[WARNED] && outcomes[FAILED], "an outcome is missing");
        REQUIRE(all->by_route[kind][ODCT_ROUTE_DEVICE] > outcomes[CLEAN] / 2,
                "most files that libjpeg-turbo finds clean left the device route");
    }
}

static void test_mutants(void)
{
    campaign all = {.decoders = {decoder_for(ODCT_ROUTE_DEVICE), unusual_decoder()},
                    .count = settings.count ? settings.count : QUICK_COUNT};
    print_device(all.decoders[0]);
    parallel_for(odct_processor_count(), (size_t)((all.count + BATCH_SIZE - 1) / BATCH_SIZE),
                 run_batch, &all);
    odct_decoder_destroy(all.decoders[0]);
    odct_decoder_destroy(all.decoders[1]);
    report(&all);
    REQUIRE(all.differences == 0, "octodct differs from libjpeg-turbo");
    if (all.count >= QUICK_COUNT)
        require_variety(&all);
}

/* Every value of every byte of an EXIF segment, whose byte order follows the seed. */
static void test_exif_bytes(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_HOST);
    odct_options options = ODCT_OPTIONS_INIT;
    options.orient = 1;
    for (uint64_t seed = 0; seed < 2; seed++) {
        image_spec spec = photo_spec(seed, 5, 3);
        spec.orientation = 6;
        sample one = sample_of(spec, &options);
        one.damage = "a byte of EXIF";
        uint8_t *length = (uint8_t *)cli_need(memmem(one.file.data, one.file.size, "Exif", 4)) - 2;
        const uint8_t *end = length + length[1];
        for (uint8_t *byte = length; byte < end; byte++) {
            for (int step = 0; step < 256; step++) {
                ++*byte; /* The last step restores it. */
                sample_update(&one);
                require_exact_alone(decoder, &one);
            }
        }
        sample_clear(&one);
    }
    odct_decoder_destroy(decoder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"mutants", test_mutants, false}, {"exif-bytes", test_exif_bytes, false}, {0}};
    return run_cases(cases, argc, argv);
}
