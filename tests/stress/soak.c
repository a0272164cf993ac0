/* The soak: many threads decode all kinds of files, by all routes and into all kinds of memory.
 * Every result is checked, and memory must stop growing once the pools have filled. */
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"
#include "runner.h"
#include "steer.h"
#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { QUICK_COUNT = 5000, ROUNDS = 10, SAMPLES = 600, MAX_SIDE = 64, LARGEST_BATCH = 500 };

/* A working set that small images fill early, and a count of callers that suits any machine. */
enum { DEVICE_MEMORY = 32 << 20, PINNED_MEMORY = 8 << 20, CALLERS = 8 };

enum { STEERED = 8 }; /* Images, which come on top of the count. */

/* Room for the allocator's moods. Over a million decodes, a leak of 34 bytes each would fill it. */
#define SLACK_MIB 16.0

enum { RESIDENT, WORKING_SET, PINNED, GAUGE, MEASURES };

typedef struct soak {
    odct_decoder *decoders[ODCT_ROUTE_HOST + 1];
    sample *samples;
    size_t per_round, per_step;
    atomic_size_t by_route[ODCT_ROUTE_HOST + 1];
    atomic_size_t damaged, cancelled;
    double mib[ROUNDS][MEASURES];
} soak;

static void count_decode(soak *all, const sample *one, odct_route route)
{
    all->by_route[route]++;
    all->damaged += one->expected.status != ODCT_OK;
}

static const sample *pick(const soak *all, rng *random)
{
    return &all->samples[rng_between(random, 0, SAMPLES - 1)];
}

static trial submit(soak *all, odct_route route, size_t count, rng *random)
{
    odct_decoder *decoder = all->decoders[route];
    cl_command_queue queue = route == ODCT_ROUTE_HOST ? NULL : need_queue(decoder);
    trial run = trial_create(count);
    for (size_t i = 0; i < count; i++)
        run.attempts[i] = random_attempt(pick(all, random), queue != NULL, random);
    trial_prepare(&run, queue);
    trial_submit(&run, decoder);
    return run;
}

/* Two batches of uneven size in flight, and meanwhile one image alone and a steered batch. */
static void run_step(void *context, size_t number)
{
    static const odct_route routes[] = {ODCT_ROUTE_DEVICE, ODCT_ROUTE_AUTO, ODCT_ROUTE_HYBRID,
                                        ODCT_ROUTE_DEVICE, ODCT_ROUTE_HOST};
    soak *all = context;
    rng random = {settings.seed + number};
    const odct_route route = routes[number % COUNT_OF(routes)];
    const size_t batched = all->per_step - 1;
    const size_t first = rng_between(&random, 1, (uint32_t)batched - 1);
    trial runs[2];
    runs[0] = submit(all, route, first, &random);
    runs[1] = submit(all, route, batched - first, &random);
    const sample *alone = pick(all, &random);
    count_decode(all, alone, require_exact_alone(all->decoders[route], alone));
    trial steered = trial_of(all->samples + number % (SAMPLES - STEERED), STEERED, NULL, number);
    all->cancelled +=
        steer(&steered, all->decoders[route], rng_between(&random, 0, UINT32_MAX - 1), ODCT_OK);
    trial_clear(&steered);

    for (trial *run = runs; run < runs + 2; run++) {
        trial_require(run);
        for (size_t i = 0; i < run->count; i++)
            count_decode(all, run->attempts[i].sample, run->attempts[i].result.route);
        trial_clear(run);
    }
}

/* The number in the given column of a stream's first line. */
static double read_column(FILE *stream, int column, const char *name)
{
    char line[256], *at = line;
    REQUIRE(stream && fgets(line, sizeof line, stream), "cannot read from %s", name);
    double number = 0;
    for (int i = 0; i <= column; i++) {
        const char *start = at;
        number = strtod(start, &at);
        REQUIRE(at != start, "%s gives no number: %s", name, line);
    }
    return number;
}

static void measure(soak *all, double mib[MEASURES])
{
    const double per_byte = 1.0 / (1 << 20);
    malloc_trim(0); /* Free pages that the allocator keeps are no leak. */
    FILE *pages = fopen("/proc/self/statm", "r");
    mib[RESIDENT] =
        read_column(pages, 1, "/proc/self/statm") * (double)sysconf(_SC_PAGESIZE) * per_byte;
    fclose(pages);
    for (size_t i = 0; i < COUNT_OF(all->decoders); i++) {
        const odct_profile profile = odct_decoder_take_profile(all->decoders[i]);
        mib[WORKING_SET] += (double)profile.device_bytes * per_byte;
        mib[PINNED] += (double)profile.pinned_bytes * per_byte;
    }
    if (settings.gauge) {
        FILE *output = popen(settings.gauge, "r");
        mib[GAUGE] = read_column(output, 0, settings.gauge);
        pclose(output);
    }
}

/* The first half is for the pools to fill. The lower of the last two rounds counts, because a leak
 * would be in both. */
static void require_flat(const soak *all, int measure_index, const char *name)
{
    double early = 0;
    for (int round = 0; round < ROUNDS / 2; round++)
        if (all->mib[round][measure_index] > early)
            early = all->mib[round][measure_index];
    const double *before_last = all->mib[ROUNDS - 2], *last = all->mib[ROUNDS - 1];
    REQUIRE(before_last[measure_index] <= early + SLACK_MIB ||
                last[measure_index] <= early + SLACK_MIB,
            "%s grew from %.1f to %.1f MiB", name, early, last[measure_index]);
}

static void run_rounds(soak *all)
{
    printf("%10s %12s %12s %12s %12s\n", "decodes", "resident MiB", "working set", "pinned",
           settings.gauge ? "gauge" : "");
    for (size_t round = 0; round < ROUNDS; round++) {
        double *mib = all->mib[round];
        parallel_for(CALLERS, all->per_round / all->per_step, run_step, all);
        measure(all, mib);
        printf("%10zu %12.1f %12.1f %12.1f", (round + 1) * all->per_round, mib[RESIDENT],
               mib[WORKING_SET], mib[PINNED]);
        if (settings.gauge)
            printf(" %12.1f", mib[GAUGE]);
        putchar('\n');
    }
}

static void test_soak(void)
{
    const size_t count = settings.count > QUICK_COUNT ? (size_t)settings.count : QUICK_COUNT;
    soak all = {.samples = mixed_samples(SAMPLES, MAX_SIDE)};
    all.per_step = count >= 10 * ROUNDS * LARGEST_BATCH ? LARGEST_BATCH : LARGEST_BATCH / 10;
    all.per_round = (count / ROUNDS + all.per_step - 1) / all.per_step * all.per_step;
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device_memory = DEVICE_MEMORY;
    params.pinned_memory = PINNED_MEMORY;
    for (int route = ODCT_ROUTE_AUTO; route <= ODCT_ROUTE_HOST; route++) {
        params.route = (odct_route)route;
        all.decoders[route] = need_decoder(&params);
    }
    print_device(all.decoders[ODCT_ROUTE_DEVICE]);

    run_rounds(&all);
    printf("device %zu, hybrid %zu, host %zu; %zu damaged, %zu cancelled; no differences\n",
           all.by_route[ODCT_ROUTE_DEVICE], all.by_route[ODCT_ROUTE_HYBRID],
           all.by_route[ODCT_ROUTE_HOST], all.damaged, all.cancelled);
    for (int route = ODCT_ROUTE_DEVICE; route <= ODCT_ROUTE_HOST; route++)
        REQUIRE(all.by_route[route] > count / 20, "too few images took the %s route",
                route_text((odct_route)route));
    require_flat(&all, RESIDENT, "resident memory");
    require_flat(&all, WORKING_SET, "the working set");
    require_flat(&all, PINNED, "pinned memory");
    require_flat(&all, GAUGE, "memory on the device");

    for (size_t i = 0; i < COUNT_OF(all.decoders); i++)
        odct_decoder_destroy(all.decoders[i]);
    samples_free(all.samples, SAMPLES);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"soak", test_soak, false}, {0}};
    return run_cases(cases, argc, argv);
}
