/* Fault injection for the encoder: a started decoder encodes a batch with its Nth OpenCL call or
 * allocation failing, for every N. Nothing may crash or leak, and each file is exact or an error.
 */
#include <stdlib.h>
#include <string.h>

#include "injection.h"
#include "runner.h"
#include "tools/diagnostics/encode_case.h"
#include "tools/diagnostics/profiles.h"
#include "tools/diagnostics/support.h"

enum { CASES = 4, ALONE = 0 };

typedef struct sweep {
    encode_case cases[CASES];
    odct_decoder_params params;
    fault fault;
    odct_result results[CASES + 1]; /* The last is from odct_decode(). */
    difference problems[CASES + 1];
    long errors;
} sweep;

static odct_status change_nothing(odct_request *request, odct_options *options,
                                  const odct_info *info, odct_error *error)
{
    (void)request;
    (void)options;
    (void)info;
    (void)error;
    return ODCT_OK;
}

/* Between them they take every step that allocates, and enough time for "auto" to use a GPU. */
static void make_cases(encode_case cases[CASES], cl_command_queue queue)
{
    encode_case_plain(&cases[0], 1, 17, 9);
    cases[0].format = ODCT_FORMAT_RGB_PLANAR;
    encode_case_plain(&cases[1], 2, 96, 80);
    cases[1].from = CASE_BUFFER_PIXELS;
    cases[1].format = ODCT_FORMAT_GRAY;
    cases[1].encoding.progressive = cases[1].to_caller = true;
    encode_case_plain(&cases[2], 3, 24, 16);
    cases[2].from = CASE_JPEG;
    cases[2].spec.orientation = 6;
    cases[2].options.orient = 1;
    encode_case_plain(&cases[3], 4, 64, 64); /* It outgrows its first room on both routes. */
    cases[3].spec.content = CONTENT_NOISE;
    cases[3].encoding.quality = 100;
    for (size_t i = 0; i < CASES; i++)
        REQUIRE(encode_case_prepare(&cases[i], queue), "case %zu could not be made", i);
    cases[2].request.prepare = change_nothing;
}

static void encode_all(sweep *all, odct_decoder *decoder)
{
    odct_request requests[CASES];
    for (size_t i = 0; i < CASES; i++)
        requests[i] = all->cases[i].request;
    odct_batch *batch;
    const odct_status submitted = odct_submit(decoder, requests, CASES, &batch, NULL);
    for (size_t i = 0; i <= CASES; i++) {
        odct_result *result = &all->results[i];
        *result = (odct_result){.struct_size = sizeof *result, .status = submitted, .message = "-"};
        if (i == CASES)
            odct_decode(decoder, &requests[ALONE], result);
        else if (batch)
            odct_batch_result(batch, i, result);
        all->problems[i] =
            encode_case_check(&all->cases[i < CASES ? i : ALONE], result, ODCT_ROUTE_AUTO);
    }
    free(all->results[CASES].pixels);
    odct_batch_release(batch);
}

static void judge(sweep *all, const char *struck)
{
    const bool automatic = all->params.route == ODCT_ROUTE_AUTO;
    for (size_t i = 0; i <= CASES; i++) {
        const odct_result *result = &all->results[i];
        const bool needs_device = !automatic || (i < CASES && all->cases[i].pixels.buffer);
        const bool is_excused = struck && (all->fault.kind == FAULT_MEMORY
                                               ? result->status == ODCT_ERR_MEMORY
                                               : result->status == ODCT_ERR_DEVICE && needs_device);
        all->errors += is_excused;
        REQUIRE(is_excused ? result->message[0] && !result->pixels : !all->problems[i].found,
                "after a failure of %s, call %ld: %s", struck ? struck : "none", all->fault.nth,
                all->problems[i].text);
        REQUIRE(struck || i == CASES ||
                    result->route == (automatic ? ODCT_ROUTE_DEVICE : all->params.route),
                "without a fault, case %zu left its route: %s", i, result->reason);
    }
}

/* Returns whether the fault was reached. */
static bool try_fault(sweep *all)
{
    const long objects = live_opencl_objects();
    odct_decoder *decoder = need_decoder(&all->params);
    need_queue(decoder);
    fault_arm(all->fault);
    encode_all(all, decoder);
    const char *struck = fault_disarm();
    odct_decoder_destroy(decoder);
    judge(all, struck);
    REQUIRE(live_allocations() == 0 && live_opencl_objects() == objects,
            "something has leaked after a failure of %s, call %ld", struck ? struck : "none",
            all->fault.nth);
    return struck != NULL;
}

static void sweep_all(fault_kind kind)
{
    static const odct_route routes[] = {ODCT_ROUTE_DEVICE, ODCT_ROUTE_AUTO, ODCT_ROUTE_HOST};
    static sweep all = {.params = ODCT_DECODER_PARAMS_INIT};
    reuse_context_and_program(true);
    all.params.device = "auto";
    all.params.route = ODCT_ROUTE_DEVICE;
    all.params.threads = 1; /* That keeps the calls in order. */
    odct_decoder *healthy = need_decoder(&all.params);
    make_cases(all.cases, need_queue(healthy));
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        all.params.route = routes[i];
        all.errors = 0;
        all.fault = (fault){kind, 1, routes[i] == ODCT_ROUTE_AUTO};
        while (try_fault(&all))
            all.fault.nth++;
        printf("route %d: %ld faults, %ld errors\n", (int)routes[i], all.fault.nth - 1, all.errors);
        REQUIRE(all.errors > 0, "no fault had an effect");
    }
    for (size_t i = 0; i < CASES; i++)
        encode_case_clear(&all.cases[i]);
    odct_decoder_destroy(healthy);
    reuse_context_and_program(false);
}

static void test_opencl(void)
{
    sweep_all(FAULT_OPENCL);
}

static void test_memory(void)
{
    sweep_all(FAULT_MEMORY);
}

/* Without memory for a chunk of metadata, libpng would go on and leave it out. */
static void test_png_memory(void)
{
    const image_spec spec = photo_spec(1, 24, 16);
    const image_file file = need_jpeg(&spec), icc = generate_profile(PROFILE_DISPLAY_P3);
    const odct_encoding encoding = {sizeof encoding,   .icc = icc.data,       .icc_size = icc.size,
                                    .exif = "II*",     .exif_size = 4,        .comment = "a",
                                    .comment_size = 1, .type = ODCT_FILE_PNG, .png_level = 2};
    const odct_request request = {sizeof request, file.data, file.size, .encoding = &encoding};
    const odct_decoder_params params = {sizeof params, .threads = 1, .route = ODCT_ROUTE_HOST};
    odct_result whole = ODCT_RESULT_INIT, result = ODCT_RESULT_INIT;
    odct_decoder *decoder = need_decoder(&params);
    REQUIRE(odct_decode(decoder, &request, &whole) == ODCT_OK, "%s", whole.message);
    odct_decoder_destroy(decoder);
    const char *struck = "";
    for (long nth = 1; struck; nth++) {
        decoder = need_decoder(&params);
        fault_arm((fault){FAULT_MEMORY, nth, false});
        odct_decode(decoder, &request, &result);
        struck = fault_disarm();
        odct_decoder_destroy(decoder);
        REQUIRE(result.status == ODCT_OK
                    ? result.size == whole.size && !memcmp(result.pixels, whole.pixels, whole.size)
                    : result.status == ODCT_ERR_MEMORY && struck,
                "allocation %ld spoils the file: %s", nth, result.message);
        free(result.pixels);
        REQUIRE(live_allocations() == 0, "something has leaked after allocation %ld", nth);
    }
    free(whole.pixels);
    free(icc.data);
    free(file.data);
}

static int builds;

static void count_builds(const char *call)
{
    builds += strcmp(call, "clBuildProgram") == 0;
}

/* The second program is built once, and only for a decoder that encodes. */
static void test_lazy_build(void)
{
    observe_opencl(count_builds);
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    params.threads = 1;
    odct_decoder *decoder = need_decoder(&params);
    encode_case one;
    encode_case_plain(&one, 1, 24, 16);
    one.from = CASE_JPEG;
    REQUIRE(encode_case_prepare(&one, NULL), "the case could not be made");
    for (int round = 0; round < 3; round++) {
        odct_result result = ODCT_RESULT_INIT;
        one.request.encoding = round ? &one.encoding : NULL;
        REQUIRE(odct_decode(decoder, &one.request, &result) == ODCT_OK &&
                    result.route == ODCT_ROUTE_DEVICE,
                "%s%s", result.message, result.reason);
        REQUIRE(builds == (round ? 2 : 1), "%d programs were built by round %d", builds, round);
        free(result.pixels);
    }
    encode_case_clear(&one);
    odct_decoder_destroy(decoder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"lazy-build", test_lazy_build, false},
                                        {"opencl", test_opencl, false},
                                        {"memory", test_memory, false},
                                        {"png-memory", test_png_memory, false},
                                        {0}};
    return run_cases(cases, argc, argv);
}
