/* What "auto" does when its GPU starts in the background, is missing, cannot build the kernels or
 * is lost, and what a named device does instead. */
#include <stdlib.h>
#include <string.h>

#include "injection.h"
#include "runner.h"
#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { SAMPLES = 24, SIDE = 200, THREADS = 2 };

static sample *photos(void)
{
    sample *samples = cli_need(calloc(SAMPLES, sizeof *samples));
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = sample_of(photo_spec(settings.seed + i, SIDE, SIDE), NULL);
    return samples;
}

static odct_decoder *automatic_decoder(void)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "auto";
    params.threads = THREADS;
    return need_decoder(&params);
}

/* Decodes a batch into host memory, requires it to be exact, and returns its last route. */
static odct_route decode_batch(odct_decoder *decoder, const sample *samples)
{
    trial run = trial_of(samples, SAMPLES, NULL, settings.seed);
    trial_submit(&run, decoder);
    trial_require(&run);
    const odct_route route = run.attempts[SAMPLES - 1].result.route;
    trial_clear(&run);
    return route;
}

static void require_named_device_fails(odct_status expected, const char *words)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "gpu";
    odct_decoder *decoder = NULL;
    odct_error error = {""};
    const odct_status status = odct_decoder_create(&params, &decoder, &error);
    REQUIRE(status == expected && !decoder && strstr(error.message, words),
            "expected \"%s\", but got \"%s\" (%d)", words, error.message, status);
}

/* Works until the decoder tries its GPU and gives up, which must cost no image. */
static void require_auto_gives_up(const char *words)
{
    sample *samples = photos();
    odct_decoder *decoder = automatic_decoder();
    while (!odct_decoder_notice(decoder))
        REQUIRE(decode_batch(decoder, samples) == ODCT_ROUTE_HOST, "the GPU has started");
    const char *notice = odct_decoder_notice(decoder);
    REQUIRE(strstr(notice, words), "the notice lacks \"%s\": %s", words, notice);
    REQUIRE(decode_batch(decoder, samples) == ODCT_ROUTE_HOST, "the GPU has started");

    cl_command_queue queue;
    odct_error error;
    REQUIRE(odct_decoder_queue(decoder, &queue, &error) < ODCT_OK && strstr(error.message, words),
            "there is a queue, or no reason why not");
    odct_decoder_destroy(decoder);
    samples_free(samples, SAMPLES);
}

static void test_no_driver(void)
{
    setenv("OCL_ICD_VENDORS", scratch_folder(), 1);
    unsetenv("OCL_ICD_FILENAMES");
    require_named_device_fails(ODCT_ERR_NO_DEVICE, "install");
    require_auto_gives_up("install");
}

static void test_failed_build(void)
{
    substitute_source = "#error words for the log\n";
    require_named_device_fails(ODCT_ERR_DEVICE, "words for the log");
    require_auto_gives_up("words for the log");
    REQUIRE(live_opencl_objects() == 0, "an OpenCL object has leaked");
}

typedef struct shared {
    odct_decoder *decoder;
    sample *samples;
} shared;

static void decode_until_on_device(void *context, size_t thread)
{
    const shared *all = context;
    (void)thread;
    while (decode_batch(all->decoder, all->samples) != ODCT_ROUTE_DEVICE)
        REQUIRE(!odct_decoder_notice(all->decoder), "%s", odct_decoder_notice(all->decoder));
}

static void decode_until_given_up(void *context, size_t thread)
{
    const shared *all = context;
    (void)thread;
    while (!odct_decoder_notice(all->decoder))
        decode_batch(all->decoder, all->samples);
    REQUIRE(decode_batch(all->decoder, all->samples) == ODCT_ROUTE_HOST, "the GPU is still used");
}

/* Both changes come while several threads have batches in flight. */
static void test_gpu_found_then_lost(void)
{
    enum { CALLERS = 3, CALLS_BEFORE_LOSS = 500 };
    shared all = {automatic_decoder(), photos()};
    REQUIRE(decode_batch(all.decoder, all.samples) == ODCT_ROUTE_HOST && !live_opencl_objects(),
            "a small job has started the GPU");
    parallel_for(CALLERS, CALLERS, decode_until_on_device, &all);

    fault_arm((fault){FAULT_OPENCL, CALLS_BEFORE_LOSS, true});
    parallel_for(CALLERS, CALLERS, decode_until_given_up, &all);
    const char *notice = odct_decoder_notice(all.decoder);
    REQUIRE(strstr(notice, "CL_OUT_OF_RESOURCES"), "the notice does not say why: %s", notice);
    odct_decoder_destroy(all.decoder);
    fault_disarm();
    REQUIRE(live_opencl_objects() == 0 && live_allocations() == 0, "something has leaked");
    samples_free(all.samples, SAMPLES);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"no-driver", test_no_driver, false},
        {"failed-build", test_failed_build, false},
        {"gpu-found-then-lost", test_gpu_found_then_lost, false},
        {0},
    };
    return run_cases(cases, argc, argv);
}
