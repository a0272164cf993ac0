/* Random sources, sizes and settings through the encoder on the device route. Each file must be
 * libjpeg-turbo's. */
#include "runner.h"
#include "tools/diagnostics/encode_case.h"

enum { QUICK_CASES = 400, SMALL_SIDE = 70, LARGE_SIDE = 700 };

static void test_random(void)
{
    const size_t count = settings.count ? (size_t)settings.count : QUICK_CASES, large = count / 10;
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    print_device(decoder);
    difference first = encode_cases_run_drawn(decoder, settings.seed, count - large, SMALL_SIDE,
                                              ODCT_ROUTE_DEVICE);
    REQUIRE(!first.found, "%s", first.text);
    first = encode_cases_run_drawn(decoder, settings.seed + count, large, LARGE_SIDE,
                                   ODCT_ROUTE_DEVICE);
    REQUIRE(!first.found, "%s", first.text);
    printf("%zu files identical to libjpeg-turbo's, all on the device route\n", count);
    odct_decoder_destroy(decoder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {{"random", test_random, false}, {0}};
    return run_cases(cases, argc, argv);
}
