/* What the library does at its OpenCL calls, seen from there instead of by its own accounts. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sched/decoder.h" /* Before runner.h, whose `settings` it would shadow. */

#include "injection.h"
#include "runner.h"
#include "tools/diagnostics/support.h"
#include "trial.h"
#include "util/numbers.h"

static odct_decoder *decoder_with(uint32_t threads, uint64_t device_memory, uint64_t pinned_memory)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    params.threads = threads;
    params.device_memory = device_memory;
    params.pinned_memory = pinned_memory;
    return need_decoder(&params);
}

/* The same sample `count` times. The caller clears the trial. */
static trial decode_copies(odct_decoder *decoder, const sample *one, size_t count, destination to)
{
    trial run = trial_create(count);
    for (size_t i = 0; i < count; i++)
        run.attempts[i] = (attempt){.sample = one, .to = to};
    trial_prepare(&run, NULL);
    trial_submit(&run, decoder);
    trial_require(&run);
    trial_require_route(&run, ODCT_ROUTE_DEVICE);
    return run;
}

static char *write_file(const sample *one)
{
    char *path = cli_format("%s/%" PRIu64 ".jpg", scratch_folder(), one->spec.seed);
    FILE *stream = fopen(path, "wb");
    REQUIRE(stream && fwrite(one->file.data, one->file.size, 1, stream) == 1 && fclose(stream) == 0,
            "%s: %s", path, strerror(errno));
    return path;
}

/* Some images are too large for a lane's share, so that lanes take memory from each other. Some
 * come from files, which are read into pinned memory. No output is lent, as that comes on top. */
static void crowd_the_lanes(odct_decoder *decoder)
{
    enum { COUNT = 120, KINDS = 6 };
    static const uint32_t widths[KINDS] = {40, 620, 90, 200, 64, 500};
    sample samples[KINDS];
    char *paths[KINDS];
    for (size_t i = 0; i < KINDS; i++) {
        image_spec spec = photo_spec(settings.seed + i, widths[i], widths[i] * 3 / 4);
        spec.coding = i % 3 == 2 ? CODING_PROGRESSIVE : CODING_BASELINE;
        samples[i] = sample_of(spec, NULL);
        paths[i] = write_file(&samples[i]);
    }
    rng random = {settings.seed};
    trial run = trial_create(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        run.attempts[i] =
            (attempt){.sample = &samples[rng_between(&random, 0, KINDS - 1)], .to = TO_CALLER};
    trial_prepare(&run, NULL);
    for (size_t i = 0; i < COUNT; i += 3) {
        run.requests[i].source = ODCT_SOURCE_PATH;
        run.requests[i].path = paths[run.attempts[i].sample - samples];
        run.requests[i].data = NULL;
        run.requests[i].size = 0;
    }
    trial_submit(&run, decoder);
    trial_require(&run);
    trial_require_route(&run, ODCT_ROUTE_DEVICE);
    trial_clear(&run);
    for (size_t i = 0; i < KINDS; i++) {
        sample_clear(&samples[i]);
        free(paths[i]);
    }
}

static const buffer_bytes budget = {3 * ODCT_MIB, 3 * ODCT_MIB};

static void test_working_set(void)
{
    odct_decoder *decoder = decoder_with(4, budget.device, budget.pinned);
    crowd_the_lanes(decoder);
    odct_decoder_destroy(decoder);
    const buffer_bytes peak = peak_buffer_bytes(), left = live_buffer_bytes();
    printf("at most %" PRIu64 " bytes on the device, %" PRIu64 " pinned\n", peak.device,
           peak.pinned);
    REQUIRE(peak.device <= budget.device && peak.pinned <= budget.pinned, "that is too much");
    REQUIRE(peak.device > budget.device / 2 && peak.pinned > budget.pinned / 2,
            "that puts the budget to no test");
    REQUIRE(!left.device && !left.pinned, "a buffer has leaked");
}

static odct_engine *observed_engine;
static atomic_uint waits;

/* This hangs if the calling thread holds the engine's lock. */
static void take_the_lock(const char *call)
{
    odct_engine_take_back(observed_engine, 0);
    waits += strcmp(call, "clFinish") == 0 || strcmp(call, "clEnqueueUnmapMemObject") == 0;
}

static void test_no_call_under_the_lock(void)
{
    odct_decoder *decoder = decoder_with(4, budget.device, budget.pinned);
    observed_engine = decoder->engine;
    observe_opencl(take_the_lock);
    crowd_the_lanes(decoder);
    observe_opencl(NULL);
    REQUIRE(waits > 0, "no lane has had to give up its memory");
    odct_decoder_destroy(decoder);
}

static bool follows_write;
static unsigned writes, flushed_writes;

static void count_flushed_writes(const char *call)
{
    flushed_writes += follows_write && strcmp(call, "clFlush") == 0;
    follows_write = strcmp(call, "clEnqueueWriteBuffer") == 0;
    writes += follows_write;
}

/* Only the last write, which the kernels follow at once, may wait in the queue. */
static void test_early_slices_are_flushed(void)
{
    image_spec spec = photo_spec(settings.seed, 1200, 1200);
    spec.content = CONTENT_NOISE;
    spec.quality = 100;
    sample noise = sample_of(spec, NULL);
    odct_decoder *decoder = decoder_with(1, 0, 0);
    observe_opencl(count_flushed_writes);
    trial run = decode_copies(decoder, &noise, 1, TO_CALLER);
    observe_opencl(NULL);
    trial_clear(&run);
    odct_decoder_destroy(decoder);
    REQUIRE(writes > 2 && flushed_writes == writes - 1, "%u of %u writes were flushed",
            flushed_writes, writes);
    sample_clear(&noise);
}

static _Thread_local time_t seconds_behind;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    const int code = __real_clock_gettime(clock, now);
    now->tv_sec -= seconds_behind;
    return code;
}
/* NOLINTEND(bugprone-reserved-identifier) */

enum { LENT_COPIES = 20, LENT_SIDE = 512, LENT_BYTES = LENT_COPIES * LENT_SIDE * LENT_SIDE * 3 };

static bool holds_the_loan(void)
{
    return live_buffer_bytes().pinned >= LENT_BYTES;
}

/* Releases a batch of lent images as if this many seconds ago, and returns its decoder. */
static odct_decoder *lend_and_release(time_t seconds_ago)
{
    odct_decoder *decoder = decoder_with(2, 0, 8 * ODCT_MIB);
    sample large = sample_of(photo_spec(settings.seed, LENT_SIDE, LENT_SIDE), NULL);
    trial run = decode_copies(decoder, &large, LENT_COPIES, TO_LENT);
    REQUIRE(holds_the_loan(), "the lent memory is not pinned");
    seconds_behind = seconds_ago;
    trial_clear(&run);
    seconds_behind = 0;
    sample_clear(&large);
    return decoder;
}

/* It is released in the future, so that no time ages it, however slow the machine. */
static void test_loans_decay_with_batches(void)
{
    odct_decoder *decoder = lend_and_release(-1000);
    sample tiny = sample_of(photo_spec(settings.seed, 8, 8), NULL);
    for (int batch = 0; batch <= ODCT_SPARE_BATCHES; batch++) {
        REQUIRE(holds_the_loan() || batch >= ODCT_SPARE_BATCHES - 1,
                "the memory was kept for only %d batches", batch);
        trial run = decode_copies(decoder, &tiny, 1, TO_LENT);
        trial_clear(&run);
    }
    REQUIRE(!holds_the_loan(), "the memory is still there");
    sample_clear(&tiny);
    odct_decoder_destroy(decoder);
}

static void test_loans_decay_while_idle(void)
{
    odct_decoder *decoder = lend_and_release(ODCT_SPARE_SECONDS);
    for (int tries = 0; holds_the_loan() && tries < 60000; tries++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    REQUIRE(!holds_the_loan(), "the memory is still there");
    odct_decoder_destroy(decoder);
}

static void test_a_loan_keeps_only_itself(void)
{
    odct_decoder *decoder = lend_and_release(0);
    void *memory;
    odct_error error;
    need_ok(odct_borrow(decoder, 1, &memory, &error), &error);
    odct_decoder_destroy(decoder);
    const buffer_bytes left = live_buffer_bytes();
    REQUIRE(!left.device && left.pinned && left.pinned < ODCT_MIB,
            "%" PRIu64 " bytes are left on the device, and %" PRIu64 " pinned", left.device,
            left.pinned);
    odct_give_back(memory);
    REQUIRE(!live_buffer_bytes().pinned, "the loan has leaked");
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"working-set", test_working_set, false},
        {"no-call-under-the-lock", test_no_call_under_the_lock, false},
        {"early-slices-are-flushed", test_early_slices_are_flushed, false},
        {"loans-decay-with-batches", test_loans_decay_with_batches, false},
        {"loans-decay-while-idle", test_loans_decay_while_idle, false},
        {"a-loan-keeps-only-itself", test_a_loan_keeps_only_itself, false},
        {0},
    };
    return run_cases(cases, argc, argv);
}
