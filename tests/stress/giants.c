/* Images and batches at the far ends of size. The cases that need gigabytes run on request. */
#include <stdlib.h>

#include "internal.h"
#include "runner.h"
#include "tools/diagnostics/support.h"
#include "trial.h"

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

static odct_decoder *decoder_with(uint64_t device_memory, uint64_t pinned_memory)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    params.device_memory = device_memory;
    params.pinned_memory = pinned_memory;
    return need_decoder(&params);
}

/* Requires an exact result, prints how it came about, and returns its route. */
static odct_route decode_one(odct_decoder *decoder, attempt one, const char *remark)
{
    static const char *const places[] = {"lent memory", "caller's memory", "buffer"};
    trial run = trial_create(1);
    run.attempts[0] = one;
    trial_prepare(&run, need_queue(decoder));
    trial_submit(&run, decoder);
    trial_require(&run);
    const odct_result result = run.attempts[0].result;
    printf("%ux%u %s, %s: identical by the %s route%s%s\n", one.sample->spec.width,
           one.sample->spec.height, remark, places[one.to], route_text(result.route),
           result.reason[0] ? ", " : "", result.reason);
    trial_clear(&run);
    return result.route;
}

static void require_on_device(odct_decoder *decoder, attempt one, const char *remark)
{
    REQUIRE(decode_one(decoder, one, remark) == ODCT_ROUTE_DEVICE, "not by the device route");
}

static void test_strips(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    for (int i = 0; i < 4; i++) {
        const bool tall = i & 1, progressive = i & 2;
        image_spec spec = photo_spec(settings.seed, tall ? 16 : 65500, tall ? 65500 : 16);
        spec.coding = progressive ? CODING_PROGRESSIVE : CODING_BASELINE;
        sample strip = sample_of(spec, NULL);
        require_on_device(decoder, (attempt){.sample = &strip, .to = (destination)(i % 3)},
                          progressive ? "progressive" : "baseline");
        sample_clear(&strip);
    }
    odct_decoder_destroy(decoder);
}

/* An image that does not fit goes to the host, and the many that do fit take turns. */
static void test_small_working_set(void)
{
    enum { COUNT = 40, LARGE_ONE_IN = 10 };
    const uint64_t budget = 2 * MIB;
    odct_decoder *decoder = decoder_with(budget, budget);
    sample small = sample_of(photo_spec(settings.seed, 240, 160), NULL);
    sample large = sample_of(photo_spec(settings.seed, 1200, 1200), NULL);
    trial run = trial_create(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        run.attempts[i] =
            (attempt){.sample = i % LARGE_ONE_IN ? &small : &large, .to = (destination)(i % 3)};
    trial_prepare(&run, need_queue(decoder));
    trial_submit(&run, decoder);
    trial_require(&run);
    for (const attempt *one = run.attempts; one < run.attempts + COUNT; one++)
        REQUIRE(one->result.route == (one->sample == &large ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE),
                "a %u pixel wide image took the %s route", one->sample->spec.width,
                route_text(one->result.route));

    const odct_profile profile = odct_decoder_take_profile(decoder);
    REQUIRE(profile.device_bytes <= budget && profile.pinned_bytes <= budget,
            "the working set was exceeded");
    trial_clear(&run);
    sample_clear(&small);
    sample_clear(&large);
    odct_decoder_destroy(decoder);
}

static void test_200_megapixels(void)
{
    sample giant = sample_of(photo_spec(settings.seed, 16384, 12288), NULL);
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    print_device(decoder);
    for (int to = TO_LENT; to <= TO_BUFFER; to++)
        decode_one(decoder, (attempt){.sample = &giant, .to = (destination)to},
                   "with the default working set");
    odct_decoder_destroy(decoder);

    decoder = decoder_with(4 * GIB, GIB);
    require_on_device(decoder, (attempt){.sample = &giant, .to = TO_CALLER},
                      "with 4 GiB on the device and 1 GiB pinned");
    odct_decoder_destroy(decoder);
    sample_clear(&giant);
}

/* Each route writes on both sides of the 4 GiB mark. */
static void decode_large_batch(destination to)
{
    enum { WIDTH = 2048, HEIGHT = 1536, COUNT = 500, CYCLE = 25 };
    static const odct_route routes[] = {ODCT_ROUTE_DEVICE, ODCT_ROUTE_HYBRID, ODCT_ROUTE_HOST,
                                        ODCT_ROUTE_DEVICE, ODCT_ROUTE_DEVICE};
    image_spec progressive = photo_spec(1, WIDTH, HEIGHT),
               arithmetic = photo_spec(2, WIDTH, HEIGHT);
    progressive.coding = CODING_PROGRESSIVE;
    arithmetic.coding = CODING_ARITHMETIC;
    sample samples[] = {sample_of(progressive, NULL), sample_of(arithmetic, NULL),
                        truncated_sample(3, WIDTH, HEIGHT),
                        sample_of(photo_spec(4, WIDTH, HEIGHT), NULL),
                        sample_of(photo_spec(5, WIDTH, HEIGHT), NULL)};
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    trial run = trial_create(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        run.attempts[i] =
            (attempt){.sample = &samples[i % CYCLE < 3 ? i % CYCLE : 3 + i % 2], .to = to};
    trial_prepare(&run, need_queue(decoder));
    trial_submit(&run, decoder);
    trial_require(&run);

    uint64_t bytes = 0;
    for (const attempt *one = run.attempts; one < run.attempts + COUNT; one++) {
        REQUIRE(one->result.route == routes[one->sample - samples], "%s took the %s route (%s)",
                describe_spec(&one->sample->spec).text, route_text(one->result.route),
                one->result.reason);
        bytes += one->result.shape.size;
    }
    printf("%d images, %.2f GiB: identical by all three routes\n", COUNT, (double)bytes / GIB);
    trial_clear(&run);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        sample_clear(&samples[i]);
    odct_decoder_destroy(decoder);
}

static void test_large_buffer(void)
{
    decode_large_batch(TO_BUFFER);
}

static void test_large_loan(void)
{
    decode_large_batch(TO_LENT);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"strips", test_strips, false},
        {"small-working-set", test_small_working_set, false},
        {"200-megapixels", test_200_megapixels, true},
        {"4-gib-buffer", test_large_buffer, true},
        {"4-gib-lent", test_large_loan, true},
        {0},
    };
    return run_cases(cases, argc, argv);
}
