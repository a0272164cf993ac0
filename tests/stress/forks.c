/* Children forked before and after their parent has used OpenCL, with old decoders and new ones. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "injection.h"
#include "runner.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { SAMPLES = 24, MAX_SIDE = 64 };

typedef struct inheritance {
    sample *samples;
    odct_decoder *automatic, *named;
    cl_command_queue queue;
    trial in_flight;
    void *borrowed;
} inheritance;

static odct_decoder *automatic_decoder(void)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "auto";
    return need_decoder(&params);
}

/* A sanitizer's allocator, unlike the C library's, stays locked in the child if another thread was
 * inside it. */
static void let_threads_rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

static void require_advice(odct_status status, const char *message)
{
    REQUIRE(status == ODCT_ERR_NO_DEVICE && strstr(message, "spawn"),
            "expected the advice to spawn, but got \"%s\" (%d)", message, status);
}

/* The samples come by turns from descriptors and from borrowed memory. */
static void require_other_sources(odct_decoder *decoder, const sample *samples)
{
    FILE *shard = cli_need(tmpfile());
    void *loans[SAMPLES] = {0};
    trial run = trial_of(samples, SAMPLES, NULL, settings.seed);
    for (size_t i = 0; i < SAMPLES; i++) {
        odct_request *request = &run.requests[i];
        if (i % 2) {
            REQUIRE(odct_borrow(decoder, request->size, &loans[i], NULL) == ODCT_OK, "no loan");
            request->data = memcpy(loans[i], request->data, request->size);
            continue;
        }
        request->source = ODCT_SOURCE_DESCRIPTOR;
        request->descriptor = fileno(shard);
        request->position = (uint64_t)ftell(shard);
        REQUIRE(fwrite(request->data, 1, request->size, shard) == request->size &&
                    fflush(shard) == 0,
                "cannot write a temporary file");
        request->data = NULL;
    }
    trial_submit(&run, decoder);
    trial_require(&run);
    trial_require_route(&run, ODCT_ROUTE_HOST);
    trial_clear(&run);
    for (size_t i = 0; i < SAMPLES; i++)
        odct_give_back(loans[i]);
    fclose(shard);

    odct_request request = ODCT_REQUEST_INIT;
    request.source = ODCT_SOURCE_PATH;
    request.path = "/";
    odct_result result = ODCT_RESULT_INIT;
    REQUIRE(odct_decode(decoder, &request, &result) == ODCT_ERR_FILE &&
                result.error_number == EISDIR,
            "a folder gives \"%s\"", result.message);
}

static void require_host(odct_decoder *decoder, const sample *samples)
{
    trial run = trial_of(samples, SAMPLES, NULL, settings.seed);
    trial_submit(&run, decoder);
    trial_require(&run);
    trial_require_route(&run, ODCT_ROUTE_HOST);
    trial_clear(&run);
    require_exact_alone(decoder, samples);
    require_other_sources(decoder, samples);

    const int16_t block[64] = {80};
    uint8_t values[64] = {0};
    REQUIRE(odct_idct(decoder, NULL, block, 1, values, NULL) == ODCT_OK && values[63] == 138,
            "the IDCT does not work on the host");
}

static void use_old_decoders(inheritance *old)
{
    require_host(old->automatic, old->samples);
    cl_command_queue queue;
    odct_error error = {""};
    require_advice(odct_decoder_queue(old->automatic, &queue, &error), error.message);

    const odct_request request = request_for(old->samples);
    odct_result result = ODCT_RESULT_INIT;
    require_advice(odct_decode(old->named, &request, &result), result.message);
    REQUIRE(odct_batch_wait(old->in_flight.batch) == ODCT_ERR_NO_DEVICE,
            "the parent's batch seems to be the child's");
    odct_batch_release(old->in_flight.batch);
    odct_give_back(old->borrowed);
    odct_decoder_destroy(old->named);
    odct_decoder_destroy(old->automatic);
}

static void use_new_decoders(const inheritance *old)
{
    odct_decoder *decoder = automatic_decoder();
    require_host(decoder, old->samples);
    cl_command_queue queue;
    odct_error error = {""};
    require_advice(odct_decoder_queue(decoder, &queue, &error), error.message);
    require_host(decoder, old->samples);
    odct_decoder_destroy(decoder);

    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "0";
    require_advice(odct_decoder_create(&params, &decoder, &error), error.message);
    require_advice(odct_decoder_create_cl(NULL, old->queue, &decoder, &error), error.message);
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    require_advice(odct_device_describe(0, &device, &error), error.message);
}

static void live_without_opencl(void *argument)
{
    fault_arm((fault){FAULT_OPENCL, 1, true});
    use_old_decoders(argument);
    use_new_decoders(argument);
    const char *call = fault_disarm();
    REQUIRE(!call, "the child called %s", call);
}

static void test_after_opencl(void)
{
    inheritance old = {.samples = mixed_samples(SAMPLES, MAX_SIDE),
                       .automatic = automatic_decoder(),
                       .named = decoder_for(ODCT_ROUTE_DEVICE)};
    old.queue = need_queue(old.named);
    REQUIRE(odct_borrow(old.named, 1, &old.borrowed, NULL) == ODCT_OK, "no loan");
    require_exact(old.automatic, old.samples, SAMPLES, need_queue(old.automatic), settings.seed);
    require_exact(old.named, old.samples, SAMPLES, old.queue, settings.seed);

    /* A fence in the application's queue keeps a batch in flight for as long as the child lives. */
    cl_context context;
    cl_int code;
    need_cl(clGetCommandQueueInfo(old.queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL),
            "clGetCommandQueueInfo");
    cl_event fence = clCreateUserEvent(context, &code);
    need_cl(code, "clCreateUserEvent");
    old.in_flight = trial_of(old.samples, SAMPLES, old.queue, settings.seed);
    need_cl(clEnqueueBarrierWithWaitList(old.queue, 1, &fence, NULL),
            "clEnqueueBarrierWithWaitList");
    trial_submit(&old.in_flight, old.named);
    let_threads_rest();
    REQUIRE(child_passed(start_child(live_without_opencl, &old)), "the child failed");

    need_cl(clSetUserEventStatus(fence, CL_COMPLETE), "clSetUserEventStatus");
    trial_require(&old.in_flight);
    trial_clear(&old.in_flight);
    need_cl(clReleaseEvent(fence), "clReleaseEvent");
    odct_give_back(old.borrowed);
    odct_decoder_destroy(old.named);
    odct_decoder_destroy(old.automatic);
    samples_free(old.samples, SAMPLES);
}

static void live_with_opencl(void *argument)
{
    const inheritance *old = argument;
    require_host(old->automatic, old->samples);
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    sample photo = sample_of(photo_spec(settings.seed, MAX_SIDE, MAX_SIDE), NULL);
    REQUIRE(require_exact_alone(decoder, &photo) == ODCT_ROUTE_DEVICE, "not by the device route");
    sample_clear(&photo);
    odct_decoder_destroy(decoder);
}

/* A parent that has decoded only on the host leaves OpenCL to its children. */
static void test_before_opencl(void)
{
    inheritance old = {.samples = mixed_samples(SAMPLES, MAX_SIDE),
                       .automatic = automatic_decoder()};
    require_host(old.automatic, old.samples);
    let_threads_rest();
    REQUIRE(child_passed(start_child(live_with_opencl, &old)), "the child failed");
    require_host(old.automatic, old.samples);
    odct_decoder_destroy(old.automatic);
    samples_free(old.samples, SAMPLES);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"after-opencl", test_after_opencl, false},
                                        {"before-opencl", test_before_opencl, false},
                                        {0}};
    return run_cases(cases, argc, argv);
}
