/* The reasons for a lower route that need a GPU, a failure or a fork. The injection harness
 * presents any device as a GPU. tests/lib/sched/route.c has those that lie in a file. */
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "injection.h"
#include "runner.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

#define NOT_STARTED "too little work so far to repay starting a device"
#define HELD_BACK "the process's limits leave no room for a device"

enum { COPIES = 24, SIDE = 200 };

typedef struct ending {
    odct_route route;
    const char *reason;
} ending;

static odct_decoder *automatic_decoder(uint32_t threads)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = "auto";
    params.threads = threads;
    return need_decoder(&params);
}

/* The cost model takes a resize for more work than it is, so the tests soon get to a start. */
static sample photo(uint32_t side, image_coding coding)
{
    image_spec spec = photo_spec(settings.seed, side, side);
    spec.coding = coding;
    odct_options options = ODCT_OPTIONS_INIT;
    options.resize = ODCT_RESIZE_EXACT;
    options.filter = ODCT_FILTER_BOX;
    options.width = side;
    options.height = 4;
    return sample_of(spec, &options);
}

/* Requires exact results, and tells how the last copy came about. */
static ending decode_copies(odct_decoder *decoder, const sample *one, size_t count)
{
    trial run = trial_create(count);
    for (size_t i = 0; i < count; i++)
        run.attempts[i] = (attempt){.sample = one, .to = TO_CALLER};
    trial_prepare(&run, NULL);
    trial_submit(&run, decoder);
    trial_require(&run);
    const odct_result *last = &run.attempts[count - 1].result;
    const ending found = {last->route, last->reason};
    trial_clear(&run);
    return found;
}

static void require_ending(ending found, odct_route route, const char *reason)
{
    REQUIRE(found.route == route && strcmp(found.reason, reason) == 0,
            "the %s route (%s) instead of the %s route (%s)", route_text(found.route), found.reason,
            route_text(route), reason);
}

static void require_for_photos(odct_decoder *decoder, uint32_t side, image_coding coding,
                               size_t count, odct_route route, const char *reason)
{
    sample one = photo(side, coding);
    require_ending(decode_copies(decoder, &one, count), route, reason);
    sample_clear(&one);
}

static ending work_until_tried(odct_decoder *decoder)
{
    sample one = photo(SIDE, CODING_BASELINE);
    ending found;
    do
        found = decode_copies(decoder, &one, COPIES);
    while (strcmp(found.reason, NOT_STARTED) == 0);
    sample_clear(&one);
    return found;
}

static void test_speed(void)
{
    odct_decoder *decoder = automatic_decoder(2);
    print_device(decoder);
    require_for_photos(decoder, 16, CODING_BASELINE, 1, ODCT_ROUTE_HOST, "faster on the host");
    require_for_photos(decoder, SIDE, CODING_BASELINE, COPIES, ODCT_ROUTE_DEVICE, "");
    require_for_photos(decoder, SIDE, CODING_PROGRESSIVE, 1, ODCT_ROUTE_HYBRID,
                       "too few progressive files in the batch");
    require_for_photos(decoder, SIDE, CODING_PROGRESSIVE, COPIES, ODCT_ROUTE_DEVICE, "");
    odct_decoder_destroy(decoder);
}

static void test_lost_device(void)
{
    odct_decoder *decoder = automatic_decoder(2);
    print_device(decoder);
    fault_arm((fault){FAULT_OPENCL, 1, true});
    for (int batch = 0; batch < 2; batch++) /* One in flight, and one that comes later. */
        require_for_photos(decoder, SIDE, CODING_BASELINE, COPIES, ODCT_ROUTE_HOST,
                           "OpenCL is unavailable");
    odct_decoder_destroy(decoder);
    fault_disarm();
}

static void decode_in_child(void *inherited)
{
    odct_decoder *decoders[] = {inherited, automatic_decoder(2)};
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        require_for_photos(decoders[i], SIDE, CODING_BASELINE, COPIES, ODCT_ROUTE_HOST,
                           "OpenCL cannot be used after fork()");
}

static void test_fork(void)
{
    odct_decoder *decoder = automatic_decoder(2);
    print_device(decoder);
    REQUIRE(child_passed(start_child(decode_in_child, decoder)), "the child has failed");
    odct_decoder_destroy(decoder);
}

/* Each allocation fails in turn. Some are the device's alone, and then the host takes over. */
static void test_no_host_memory(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_HYBRID);
    sample one = photo(16, CODING_BASELINE);
    const odct_request request = request_for(&one);
    unsigned stepped_down = 0;
    for (long nth = 1; nth; nth++) {
        odct_result result = ODCT_RESULT_INIT;
        fault_arm((fault){FAULT_MEMORY, nth, false});
        const odct_status status = odct_decode(decoder, &request, &result);
        nth = fault_disarm() ? nth : -1;
        if (status == ODCT_OK && result.route != ODCT_ROUTE_HYBRID) {
            require_ending((ending){result.route, result.reason}, ODCT_ROUTE_HOST,
                           "out of host memory");
            const difference first = reference_check(&request, &result);
            REQUIRE(!first.found, "%s", first.text);
            stepped_down++;
        }
        free(result.pixels);
    }
    REQUIRE(stepped_down, "no image has stepped down");
    sample_clear(&one);
    odct_decoder_destroy(decoder);
}

static void test_held_back(void)
{
    const struct rlimit few_files = {32, 32};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &few_files) == 0, "cannot limit the files");
    odct_decoder *decoder = automatic_decoder(1);
    fault_arm((fault){FAULT_OPENCL, 1, true});
    require_ending(work_until_tried(decoder), ODCT_ROUTE_HOST, HELD_BACK);
    odct_decoder_destroy(decoder);
    REQUIRE(!fault_disarm(), "OpenCL has been called");
}

static sem_t search_begun, search_allowed;

static void stall_search(const char *call)
{
    (void)call;
    observe_opencl(NULL);
    sem_post(&search_begun);
    while (sem_wait(&search_allowed) != 0)
        continue;
}

/* This hangs if the search for a GPU holds the only thread, or a lock that batches need. */
static void test_slow_start_with_one_thread(void)
{
    REQUIRE(sem_init(&search_begun, 0, 0) == 0 && sem_init(&search_allowed, 0, 0) == 0,
            "no semaphores");
    observe_opencl(stall_search);
    odct_decoder *decoder = automatic_decoder(1);
    sample one = photo(SIDE, CODING_BASELINE);
    while (sem_trywait(&search_begun) != 0)
        require_ending(decode_copies(decoder, &one, COPIES), ODCT_ROUTE_HOST, NOT_STARTED);
    for (int batch = 0; batch < 3; batch++)
        require_ending(decode_copies(decoder, &one, COPIES), ODCT_ROUTE_HOST, NOT_STARTED);
    sem_post(&search_allowed);
    require_ending(work_until_tried(decoder), ODCT_ROUTE_DEVICE, "");
    sample_clear(&one);
    odct_decoder_destroy(decoder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"speed", test_speed, false},
        {"lost-device", test_lost_device, false},
        {"fork", test_fork, false},
        {"no-host-memory", test_no_host_memory, false},
        {"held-back", test_held_back, false},
        {"slow-start-with-one-thread", test_slow_start_with_one_thread, false},
        {0},
    };
    return run_cases(cases, argc, argv);
}
