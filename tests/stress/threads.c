/* Decoders and batches shared among threads, and destroyed in awkward orders. */
#include <stdatomic.h>
#include <stdlib.h>

#include "runner.h"
#include "steer.h"
#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { SAMPLES = 96, MAX_SIDE = 80, CALLERS = 6, BATCH_SIZE = 16 };

typedef struct shared {
    sample *samples;
    odct_decoder *decoder;
    trial runs[CALLERS];
    atomic_size_t cancelled;
} shared;

/* More threads than a small machine has processors, so that all lanes are in use. */
static odct_decoder *decoder_with_threads(odct_route route)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = route;
    params.threads = 5;
    return need_decoder(&params);
}

static const sample *some_samples(const shared *all, size_t step)
{
    return all->samples + step * 7 % (SAMPLES - BATCH_SIZE);
}

static void use_decoder(odct_decoder *decoder, const sample *samples, bool with_buffer, size_t step)
{
    require_exact(decoder, samples, 1 + step % BATCH_SIZE, with_buffer ? need_queue(decoder) : NULL,
                  settings.seed + step);
    require_exact_alone(decoder, samples);
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    odct_decoder_device(decoder, &device);
    REQUIRE(!odct_decoder_notice(decoder), "%s", odct_decoder_notice(decoder));
}

static void use_shared_decoder(void *context, size_t step)
{
    const shared *all = context;
    use_decoder(all->decoder, some_samples(all, step), step % 2, step);
}

/* Under "auto", the threads also race to start the device. */
static void test_one_decoder(void)
{
    shared all = {.samples = mixed_samples(SAMPLES, MAX_SIDE)};
    for (odct_route route = ODCT_ROUTE_AUTO; route <= ODCT_ROUTE_HOST; route++) {
        all.decoder = decoder_with_threads(route);
        parallel_for(CALLERS, settings.count ? (size_t)settings.count : 100, use_shared_decoder,
                     &all);
        odct_decoder_destroy(all.decoder);
    }
    samples_free(all.samples, SAMPLES);
}

static void steer_batch(void *context, size_t step)
{
    shared *all = context;
    trial run = trial_of(some_samples(all, step), BATCH_SIZE,
                         step % 2 ? need_queue(all->decoder) : NULL, settings.seed + step);
    all->cancelled += steer(&run, all->decoder, settings.seed + step, ODCT_OK);
    trial_clear(&run);
}

static void test_steering(void)
{
    shared all = {.samples = mixed_samples(SAMPLES, MAX_SIDE)};
    const size_t count = settings.count ? (size_t)settings.count : 60;
    for (odct_route route = ODCT_ROUTE_DEVICE; route <= ODCT_ROUTE_HOST; route++) {
        all.decoder = decoder_with_threads(route);
        parallel_for(CALLERS, count, steer_batch, &all);
        odct_decoder_destroy(all.decoder);
    }
    printf("%zu of %zu images were cancelled\n", all.cancelled, 3 * count * BATCH_SIZE);
    REQUIRE(all.cancelled > 0, "that puts cancelling to no test");
    samples_free(all.samples, SAMPLES);
}

/* Its slabs are decoded side by side. */
static void test_one_image(void)
{
    image_spec spec = photo_spec(settings.seed, 800, 800);
    spec.restart_interval = 25;
    sample large = sample_of(spec, NULL);
    odct_decoder *decoder = decoder_with_threads(ODCT_ROUTE_HOST);
    require_exact_alone(decoder, &large);
    odct_decoder_destroy(decoder);
    sample_clear(&large);
}

static void use_own_decoder(void *context, size_t step)
{
    const shared *all = context;
    odct_decoder *decoder = decoder_with_threads(step % 2 ? ODCT_ROUTE_HYBRID : ODCT_ROUTE_DEVICE);
    for (size_t i = 0; i < 4; i++)
        use_decoder(decoder, some_samples(all, step + i), true, step * 4 + i);
    odct_decoder_destroy(decoder);
}

/* These are the first OpenCL calls of the process, and they come all at once. */
static void test_many_decoders(void)
{
    shared all = {.samples = mixed_samples(SAMPLES, MAX_SIDE)};
    parallel_for(CALLERS, 2 * (size_t)CALLERS, use_own_decoder, &all);
    samples_free(all.samples, SAMPLES);
}

static void submit_all(shared *all, odct_route route)
{
    all->decoder = decoder_with_threads(route);
    for (size_t i = 0; i < CALLERS; i++)
        all->runs[i] = trial_of(all->samples, SAMPLES, need_queue(all->decoder), settings.seed + i);
    for (size_t i = 0; i < CALLERS; i++)
        trial_submit(&all->runs[i], all->decoder);
}

static void finish_batch(void *context, size_t i)
{
    trial *run = &((shared *)context)->runs[i];
    if (i % 3) /* The others are released without having been waited for. */
        trial_require(run);
    trial_clear(run);
}

static void destroy_or_finish(void *context, size_t i)
{
    if (i == 0)
        odct_decoder_destroy(((shared *)context)->decoder);
    else
        finish_batch(context, i - 1);
}

static void test_destroy_in_flight(void)
{
    shared all = {.samples = mixed_samples(SAMPLES, MAX_SIDE)};
    for (odct_route route = ODCT_ROUTE_DEVICE; route <= ODCT_ROUTE_HOST; route++) {
        submit_all(&all, route);
        odct_decoder_destroy(all.decoder);
        parallel_for(CALLERS, CALLERS, finish_batch, &all);

        submit_all(&all, route);
        parallel_for(CALLERS + 1, CALLERS + 1, destroy_or_finish, &all);
    }
    samples_free(all.samples, SAMPLES);
}

static void check_one_result(void *context, size_t i)
{
    const trial *run = context;
    odct_result result = ODCT_RESULT_INIT;
    odct_batch_wait(run->batch);
    odct_batch_result(run->batch, i, &result);
    const difference first = reference_check(&run->requests[i], &result);
    REQUIRE(!first.found, "image %zu: %s", i, first.text);
}

static void test_one_batch(void)
{
    sample *samples = mixed_samples(SAMPLES, MAX_SIDE);
    odct_decoder *decoder = decoder_with_threads(ODCT_ROUTE_DEVICE);
    trial run = trial_of(samples, SAMPLES, NULL, settings.seed);
    trial_submit(&run, decoder);
    parallel_for(CALLERS, SAMPLES, check_one_result, &run);
    trial_clear(&run);
    odct_decoder_destroy(decoder);
    samples_free(samples, SAMPLES);
}

/* Transforms more blocks than any step before it. A block with only a DC term comes out flat. */
static void transform_more_blocks(void *decoders, size_t step)
{
    odct_decoder *decoder = ((odct_decoder **)decoders)[step % 2];
    const size_t count = 4096 + 64 * step;
    int16_t *blocks = cli_need(calloc(count, 64 * sizeof *blocks));
    uint8_t *values = cli_need(calloc(count, 64));
    for (size_t b = 0; b < count; b++)
        blocks[64 * b] = (int16_t)(8 * ((b + step) % 128));
    const odct_idct_params params = ODCT_IDCT_PARAMS_INIT;
    odct_error error;
    REQUIRE(odct_idct(decoder, &params, blocks, count, values, &error) == ODCT_OK, "%s",
            error.message);
    for (size_t i = 0; i < 64 * count; i++)
        REQUIRE(values[i] == 128 + (i / 64 + step) % 128, "step %zu: value %zu differs", step, i);
    free(values);
    free(blocks);
}

/* Launches of one kernel overlap, each the widest so far: see odct_launches_may_overlap(). */
static void test_growing_launches(void)
{
    REQUIRE(setenv("POCL_MAX_PTHREAD_COUNT", "16", 1) == 0, "setenv failed");
    odct_decoder *decoders[] = {decoder_for(ODCT_ROUTE_DEVICE), decoder_for(ODCT_ROUTE_DEVICE)};
    parallel_for(16, 200, transform_more_blocks, decoders);
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        odct_decoder_destroy(decoders[i]);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"one-decoder", test_one_decoder, false},
        {"many-decoders", test_many_decoders, false},
        {"destroy-in-flight", test_destroy_in_flight, false},
        {"steering", test_steering, false},
        {"one-image", test_one_image, false},
        {"one-batch", test_one_batch, false},
        {"growing-launches", test_growing_launches, false},
        {0},
    };
    return run_cases(cases, argc, argv);
}
