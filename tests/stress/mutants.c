/* Differential mutation: damaged files go to the device route in batches, and each must end with
 * libjpeg-turbo's status, message and pixels. File N has seed N, so `--seed N --count 1` repeats
 * it. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"
#include "mutation.h"
#include "runner.h"
#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { QUICK_COUNT = 6000, BATCH_SIZE = 250, BORROWED_ONE_IN = 3, MOST_REPORTS = 10 };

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

/* Moves every `step`th file to borrowed memory, where scans keep their distance from one another
 * and so start anywhere in a step of the kernels. The caller gives the memory back. */
static void *borrow_inputs(trial *run, odct_decoder *decoder, size_t step, uint64_t seed)
{
    enum { MAX_GAP = 15 };
    size_t size = 0;
    for (size_t i = 0; i < run->count; i += step)
        size += MAX_GAP + run->requests[i].size;
    void *memory;
    odct_error error;
    REQUIRE(odct_borrow(decoder, size, &memory, &error) == ODCT_OK, "%s", error.message);
    uint8_t *next = memset(memory, 0xFF, size); /* A neighbour that would matter if it were read. */
    rng random = {seed};
    for (size_t i = 0; i < run->count; i += step) {
        odct_request *request = &run->requests[i];
        next += rng_between(&random, 0, MAX_GAP);
        request->data = memcpy(next, request->data, request->size);
        next += request->size;
    }
    return memory;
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
    void *borrowed = borrow_inputs(&run, decoder, BORROWED_ONE_IN, batch_seed);
    trial_submit(&run, decoder);
    trial_collect(&run);
    odct_give_back(borrowed);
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
    parallel_for(odct_default_threads(), (size_t)((all.count + BATCH_SIZE - 1) / BATCH_SIZE),
                 run_batch, &all);
    odct_decoder_destroy(all.decoders[0]);
    odct_decoder_destroy(all.decoders[1]);
    report(&all);
    REQUIRE(all.differences == 0, "octodct differs from libjpeg-turbo");
    if (all.count >= QUICK_COUNT)
        require_variety(&all);
}

/* Undamaged files, with each kind of pair at each distance from a seam, must stay on the device. */
static void test_seams(void)
{
    enum { FIRST = -18, DISTANCES = 21, REPEATS = 4, SIDE = 64 };
    static const uint8_t seconds[] = {0, 0xD0, 0xD9};
    const size_t count = COUNT_OF(seconds) * DISTANCES * REPEATS;
    sample *samples = cli_need(calloc(count, sizeof *samples));
    rng random = {settings.seed};
    for (size_t i = 0; i < count; i++) {
        image_spec spec = photo_spec(settings.seed + i, SIDE, SIDE);
        spec.content = CONTENT_NOISE;
        spec.quality = 100;
        spec.restart_interval = rng_between(&random, 1, 5);
        samples[i] = sample_of(spec, NULL);
        samples[i].damage = "fill bytes up to a seam";
        REQUIRE(move_to_seam(&samples[i].file, &random, seconds[i / DISTANCES % COUNT_OF(seconds)],
                             FIRST + (int)(i % DISTANCES)),
                "file %zu has nothing to move", i);
        sample_update(&samples[i]);
    }

    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    for (uint64_t round = 0; round < 4; round++) {
        trial run = trial_of(samples, count, NULL, round);
        void *borrowed = round ? borrow_inputs(&run, decoder, 1, round) : NULL;
        trial_submit(&run, decoder);
        trial_require(&run);
        trial_require_route(&run, ODCT_ROUTE_DEVICE);
        trial_clear(&run);
        odct_give_back(borrowed);
    }
    odct_decoder_destroy(decoder);
    samples_free(samples, count);
}

/* The device gets no more of a scan than its frame can need. */
static void test_long_scan(void)
{
    enum { ZEROS = 40000000, MOST_UPLOADED = 100000 };
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    for (int progressive = 0; progressive < 2; progressive++) {
        image_spec spec = photo_spec(settings.seed, 16, 16);
        spec.coding = progressive ? CODING_PROGRESSIVE : CODING_BASELINE;
        sample one = sample_of(spec, NULL);
        const size_t end = one.file.size - 2;
        uint8_t *data = cli_need(calloc(one.file.size + ZEROS, 1));
        memcpy(data, one.file.data, end);
        memcpy(data + end + ZEROS, one.file.data + end, 2);
        free(one.file.data);
        one.file = (image_file){data, one.file.size + ZEROS};
        one.damage = "zeros before EOI";
        sample_update(&one);
        REQUIRE(one.expected.status == ODCT_WARNING && strstr(one.expected.message, "extraneous"),
                "libjpeg-turbo says \"%s\"", one.expected.message);

        for (int borrows = 0; borrows < 2; borrows++) {
            trial run = trial_of(&one, 1, NULL, settings.seed);
            void *borrowed = borrows ? borrow_inputs(&run, decoder, 1, settings.seed) : NULL;
            trial_submit(&run, decoder);
            trial_require(&run);
            trial_require_route(&run, ODCT_ROUTE_HOST);
            trial_clear(&run);
            odct_give_back(borrowed);
            const uint64_t uploaded = odct_decoder_take_profile(decoder).uploaded;
            REQUIRE(uploaded <= MOST_UPLOADED && (uploaded || progressive),
                    "%" PRIu64 " bytes were uploaded", uploaded);
        }
        sample_clear(&one);
    }
    odct_decoder_destroy(decoder);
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
    static const stress_case cases[] = {{"mutants", test_mutants, false},
                                        {"seams", test_seams, false},
                                        {"long-scan", test_long_scan, false},
                                        {"exif-bytes", test_exif_bytes, false},
                                        {0}};
    return run_cases(cases, argc, argv);
}
