/* Fault injection: a decoder's whole life with its Nth OpenCL call or allocation failing, for
 * every N. Nothing may crash or leak, and each image is either exact or a clear error. */
#include <stdlib.h>
#include <string.h>

#include "injection.h"
#include "runner.h"
#include "steer.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

enum { SAMPLES = 8, ALONE = 0 };

/* Enough to make "auto" believe that a batch repays the trip to a GPU, and for a slice of an
 * upload. */
enum { TRAILING_BYTES = 1200000 };

typedef struct sweep {
    sample samples[SAMPLES];
    odct_decoder *healthy; /* It holds the context that all decoders share. */
    odct_decoder_params params;
    bool automatic;
    bool cold; /* Each decoder finds the cache empty. */
    fault fault;
    long errors, notices;
} sweep;

/* What one decoder reported. */
typedef struct life {
    odct_status started, submitted;
    odct_error start_error;
    odct_result alone;
    bool has_notice;
    const char *struck;
} life;

static void append_zeros(sample *one)
{
    one->file.data = cli_need(realloc(one->file.data, one->file.size + TRAILING_BYTES));
    memset(one->file.data + one->file.size, 0, TRAILING_BYTES);
    one->file.size += TRAILING_BYTES;
}

/* Between them they take every route, and every step that allocates. */
static void make_samples(sample samples[SAMPLES])
{
    odct_options turned = ODCT_OPTIONS_INIT;
    turned.orient = 1;
    turned.resize = ODCT_RESIZE_EXACT;
    turned.width = 11;
    turned.height = 13;
    image_spec baseline = photo_spec(1, 24, 16), progressive = baseline, arithmetic = baseline;
    baseline.orientation = 6;
    baseline.tables = TABLES_OMITTED;
    progressive.coding = CODING_PROGRESSIVE;
    arithmetic.coding = CODING_ARITHMETIC;

    samples[0] = sample_of(baseline, &turned);
    samples[1] = sample_of(photo_spec(2, 17, 9), NULL);
    samples[2] = sample_of(photo_spec(3, 9, 17), NULL);
    samples[3] = sample_of(progressive, NULL);
    samples[4] = sample_of(arithmetic, NULL);
    samples[5] = truncated_sample(4, 64, 64);
    samples[6] = truncated_sample(5, 64, 64);
    samples[6].options = turned;
    sample_update(&samples[6]);
    samples[7] = sample_of(photo_spec(6, 8, 8), NULL);
    append_zeros(&samples[2]);
    append_zeros(&samples[7]);
}

static trial prepare(const sweep *all)
{
    trial run = trial_create(SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        run.attempts[i] =
            (attempt){.sample = &all->samples[i], .to = (destination)(i % 3), .padding = i % 2};
    trial_prepare(&run, need_queue(all->healthy));
    need_cl(clFinish(run.queue), "clFinish"); /* The decoder under test has another queue. */
    return run;
}

/* The fault stays armed throughout, so lent pixels are copied while they are there. */
static void keep_results(trial *run, uint8_t *const copies[SAMPLES])
{
    for (size_t i = 0; i < SAMPLES; i++) {
        odct_result *result = &run->attempts[i].result;
        *result = (odct_result)ODCT_RESULT_INIT;
        odct_batch_result(run->batch, i, result);
        if (run->attempts[i].to == TO_LENT && result->pixels)
            result->pixels = memcpy(copies[i], result->pixels, result->shape.size);
    }
    odct_batch_release(run->batch);
    run->batch = NULL;
}

static life live(const sweep *all, trial *run, uint8_t *const copies[SAMPLES])
{
    life told = {.alone = ODCT_RESULT_INIT};
    odct_decoder *decoder = NULL;
    fault_arm(all->fault);
    told.started = odct_decoder_create(&all->params, &decoder, &told.start_error);
    if (told.started == ODCT_OK) {
        cl_command_queue queue;
        odct_decoder_queue(decoder, &queue, NULL); /* Under "auto", this starts the device. */
        told.submitted = odct_submit(decoder, run->requests, SAMPLES, &run->batch, NULL);
        if (told.submitted == ODCT_OK)
            keep_results(run, copies);
        const odct_request request = request_for(&all->samples[ALONE]);
        odct_decode(decoder, &request, &told.alone);
        told.has_notice = odct_decoder_notice(decoder) != NULL;
        odct_decoder_destroy(decoder);
    }
    told.struck = fault_disarm();
    return told;
}

#define REQUIRE_AFTER(condition, what)                                                             \
    REQUIRE(condition, "after a failure of %s, call %ld: %s",                                      \
            told->struck ? told->struck : "none", all->fault.nth, what)

/* Whether the fault may surface as this status. */
static bool is_excused(const sweep *all, const life *told, odct_status status, bool into_buffer)
{
    if (!told->struck)
        return false;
    if (all->fault.kind == FAULT_MEMORY)
        return status == ODCT_ERR_MEMORY;
    return status == ODCT_ERR_DEVICE && (into_buffer || !all->automatic);
}

static void judge_attempt(sweep *all, const life *told, trial *run, size_t i)
{
    attempt *one = &run->attempts[i];
    odct_result *result = &one->result;
    if (is_excused(all, told, result->status, one->to == TO_BUFFER)) {
        REQUIRE_AFTER(all->fault.kind == FAULT_MEMORY || strstr(result->message, told->struck) ||
                          all->fault.lasting,
                      result->message);
        REQUIRE_AFTER(result->message[0] && !result->pixels, "a failure is not clear");
        REQUIRE_AFTER(trial_guards_hold(run, i), "bytes outside an image were overwritten");
        all->errors++;
        return;
    }
    /* Without memory, the text of a warning may be lost, but not the warning. */
    if (all->fault.kind == FAULT_MEMORY && told->struck && strstr(result->message, "was lost"))
        snprintf(result->message, sizeof result->message, "%s", one->sample->expected.message);
    const difference first = trial_check(run, i);
    REQUIRE_AFTER(!first.found, first.text);
    const bool stood_in = result->route == ODCT_ROUTE_HOST && strstr(result->reason, "OpenCL");
    REQUIRE_AFTER(!stood_in || told->has_notice, "the host stood in without a notice");
}

static void judge(sweep *all, const life *told, trial *run)
{
    if (told->started != ODCT_OK) {
        REQUIRE_AFTER(is_excused(all, told, told->started, false), told->start_error.message);
        all->errors++;
        return;
    }
    REQUIRE_AFTER(told->submitted == ODCT_OK || is_excused(all, told, told->submitted, false),
                  "the batch was refused");
    trial_read_back(run);
    const long errors = all->errors;
    for (size_t i = 0; told->submitted == ODCT_OK && i < SAMPLES; i++)
        judge_attempt(all, told, run, i);
    if (!is_excused(all, told, told->alone.status, false)) {
        const difference first =
            reference_compare(&all->samples[ALONE].expected, &told->alone, told->alone.pixels, 0);
        REQUIRE_AFTER(!first.found, first.text);
    }
    /* Kernels that run on what never arrived may flag it, and so end with the right bytes. */
    if (told->struck && strcmp(told->struck, "clEnqueueWriteBuffer") == 0)
        REQUIRE_AFTER(all->errors > errors || told->alone.status != ODCT_OK || told->has_notice,
                      "a failed upload went unnoticed");
    all->notices += told->has_notice;
}

/* The last life has no fault, and shows what the others would have done. */
static void require_every_route(const trial *run)
{
    for (odct_route route = ODCT_ROUTE_DEVICE; route <= ODCT_ROUTE_HOST; route++) {
        size_t taken = 0;
        for (size_t i = 0; i < SAMPLES; i++)
            taken += run->attempts[i].result.route == route;
        REQUIRE(taken, "no image took the %s route", route_text(route));
    }
}

/* Returns whether the fault was reached. */
static bool try_fault(sweep *all)
{
    if (all->cold)
        remove_tree(scratch_folder());
    const long objects = live_opencl_objects();
    uint8_t *copies[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        copies[i] = cli_need(malloc(all->samples[i].expected.shape.size));
    trial run = prepare(all);
    const life outcome = live(all, &run, copies), *told = &outcome;
    judge(all, told, &run);
    if (!told->struck)
        require_every_route(&run);

    trial_clear(&run);
    free(told->alone.pixels);
    for (size_t i = 0; i < SAMPLES; i++)
        free(copies[i]);
    REQUIRE_AFTER(live_allocations() == 0, "host memory has leaked");
    REQUIRE_AFTER(live_opencl_objects() == objects, "an OpenCL object has leaked");
    return told->struck != NULL;
}

static void run_sweep(sweep *all, fault_kind kind, bool lasting)
{
    all->errors = all->notices = 0;
    all->fault = (fault){kind, 1, lasting};
    while (try_fault(all))
        all->fault.nth++;
    printf("%-5s %s, %s: %ld faults, %ld errors, %ld notices\n", all->automatic ? "auto" : "named",
           kind == FAULT_OPENCL ? "OpenCL" : "memory", lasting ? "lasting" : "once",
           all->fault.nth - 1, all->errors, all->notices);
    REQUIRE(all->errors > 0, "no fault had an effect");
    REQUIRE(kind == FAULT_MEMORY || (all->notices > 0) == all->automatic,
            "only \"auto\" gives up with a notice");
}

static void sweep_all(fault_kind kind)
{
    sweep all = {.params = ODCT_DECODER_PARAMS_INIT};
    make_samples(all.samples);
    reuse_context_and_program(true);
    all.params.device = "auto";
    all.params.route = ODCT_ROUTE_DEVICE;
    all.healthy = need_decoder(&all.params);
    char index[16];
    snprintf(index, sizeof index, "%u", need_device(all.healthy).index);
    /* By now the driver has found its own cache, and keeps to it. */
    setenv("XDG_CACHE_HOME", scratch_folder(), 1);

    for (int automatic = 0; automatic < 2; automatic++) {
        all.automatic = automatic;
        all.params.device = automatic ? "auto" : index;
        all.params.route = automatic ? ODCT_ROUTE_AUTO : ODCT_ROUTE_DEVICE;
        /* One thread keeps the calls in order, and with two a second one can fail to start. */
        all.params.threads = automatic && kind == FAULT_MEMORY ? 2 : 1;
        all.cold = automatic;
        run_sweep(&all, kind, false);
        all.cold = false;
        run_sweep(&all, kind, true);
    }
    odct_decoder_destroy(all.healthy);
    reuse_context_and_program(false);
    for (size_t i = 0; i < SAMPLES; i++)
        sample_clear(&all.samples[i]);
}

static void test_opencl(void)
{
    sweep_all(FAULT_OPENCL);
}

static void test_memory(void)
{
    sweep_all(FAULT_MEMORY);
}

/* Returns whether the fault was reached. The images have a container, which is copied. */
static bool steer_with_fault(const sweep *all, size_t *cancelled)
{
    odct_container container = ODCT_CONTAINER_INIT;
    container.tables = "\xFF\xD8\xFF\xD9";
    container.tables_size = 4;
    const long objects = live_opencl_objects();
    trial run = trial_of(all->samples, SAMPLES, NULL, settings.seed);
    odct_options options[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        options[i] = *run.requests[i].options;
        options[i].container = &container;
        run.requests[i].options = &options[i];
    }
    odct_decoder *decoder = need_decoder(&all->params);
    fault_arm(all->fault);
    *cancelled += steer(&run, decoder, settings.seed + (uint64_t)all->fault.nth,
                        all->fault.kind == FAULT_MEMORY ? ODCT_ERR_MEMORY : ODCT_ERR_DEVICE);
    odct_decoder_destroy(decoder);
    const bool was_reached = fault_disarm() != NULL;
    trial_clear(&run);
    REQUIRE(live_allocations() == 0 && live_opencl_objects() == objects,
            "something has leaked after a failure of call %ld", all->fault.nth);
    return was_reached;
}

/* A cancelled batch makes fewer calls, so the sweep ends only after many misses in a row. */
static void test_steering(void)
{
    sweep all = {.params = ODCT_DECODER_PARAMS_INIT};
    make_samples(all.samples);
    reuse_context_and_program(true);
    all.params.route = ODCT_ROUTE_DEVICE;
    all.params.threads = 2;
    all.healthy = need_decoder(&all.params);
    for (fault_kind kind = FAULT_OPENCL; kind <= FAULT_MEMORY; kind++) {
        size_t cancelled = 0, reached = 0;
        all.fault = (fault){kind, 1, false};
        for (int misses = 0; misses < 8; all.fault.nth += kind == FAULT_OPENCL ? 3 : 1) {
            misses = steer_with_fault(&all, &cancelled) ? 0 : misses + 1;
            reached += !misses;
        }
        printf("%zu faults, %zu images cancelled\n", reached, cancelled);
        REQUIRE(reached > 0 && cancelled > 0, "that puts nothing to the test");
    }
    odct_decoder_destroy(all.healthy);
    reuse_context_and_program(false);
    for (size_t i = 0; i < SAMPLES; i++)
        sample_clear(&all.samples[i]);
}

static void count_call(void *calls, size_t index, const odct_result *result)
{
    (void)result;
    ((uint8_t *)calls)[index]++;
}

/* Returns whether a batch of empty files was started, and ran out of memory before its last. */
static bool runs_out_midway(const odct_request *requests, size_t count, long nth)
{
    uint8_t *calls = cli_need(calloc(count, 1));
    const odct_batch_params params = {sizeof params, .finished = count_call, .context = calls};
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_HOST);
    odct_batch *batch;
    odct_result result = ODCT_RESULT_INIT;
    fault_arm((fault){FAULT_MEMORY, nth, true});
    odct_submit_with(decoder, requests, count, &params, &batch, NULL);
    for (size_t i = 0; batch && i < count; i++) {
        const odct_status status = odct_batch_result(batch, i, &result);
        REQUIRE((status == ODCT_ERR_NOT_JPEG || status == ODCT_ERR_MEMORY) && calls[i] == 1,
                "request %zu has status %d, and was finished %d times", i, status, calls[i]);
    }
    odct_batch_release(batch);
    odct_decoder_destroy(decoder);
    fault_disarm();
    free(calls);
    REQUIRE(live_allocations() == 0, "something has leaked after a failure of call %ld", nth);
    return result.status == ODCT_ERR_MEMORY;
}

/* The jobs of a batch's later waves get their memory only when their turn comes. */
static void test_waves(void)
{
    enum { COUNT = 4096 + 100 };
    odct_request *requests = cli_need(calloc(COUNT, sizeof *requests));
    for (size_t i = 0; i < COUNT; i++)
        requests[i].struct_size = sizeof *requests;
    int midway = 0;
    for (long nth = 1; nth <= 6; nth++)
        midway += runs_out_midway(requests, COUNT, nth);
    REQUIRE(midway > 0, "no batch ran out of memory after its start");
    free(requests);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"opencl", test_opencl, false},
                                        {"memory", test_memory, false},
                                        {"steering", test_steering, false},
                                        {"waves", test_waves, false},
                                        {0}};
    return run_cases(cases, argc, argv);
}
