/* Random sources, sizes and settings through the encoder on the device route. Each file must be
 * libjpeg-turbo's. */
#include <stdlib.h>

#include "runner.h"
#include "tools/diagnostics/encode_case.h"
#include "tools/diagnostics/support.h"

enum { QUICK_CASES = 200, SMALL_SIDE = 70, LARGE_SIDE = 700 };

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

/* From host memory, its pixels are more than the pinned memory holds by default. */
static void test_200_megapixels(void)
{
    odct_decoder *decoder = decoder_for(ODCT_ROUTE_DEVICE);
    print_device(decoder);
    encode_case giant;
    encode_case_plain(&giant, settings.seed, 16384, 12288);
    giant.spec.content = CONTENT_SCREENSHOT;
    giant.from = CASE_BUFFER_PIXELS;
    REQUIRE(encode_case_prepare(&giant, need_queue(decoder)), "the image could not be made");
    odct_pixels on_host = giant.pixels;
    on_host.buffer = NULL;
    on_host.data = giant.source.data;
    for (int from_host = 0; from_host < 2; from_host++) {
        odct_result result = ODCT_RESULT_INIT;
        giant.request.source_pixels = from_host ? &on_host : &giant.pixels;
        odct_decode(decoder, &giant.request, &result);
        const difference first =
            encode_case_check(&giant, &result, from_host ? ODCT_ROUTE_HOST : ODCT_ROUTE_DEVICE);
        REQUIRE(!first.found, "%s", first.text);
        printf("200 MP from %s: identical by the %s route\n",
               from_host ? "host memory" : "a buffer", from_host ? "host" : "device");
        free(result.pixels);
    }
    encode_case_clear(&giant);
    odct_decoder_destroy(decoder);
}

int main(int argc, char **argv)
{
    static const stress_case cases[] = {
        {"random", test_random, false}, {"200-megapixels", test_200_megapixels, true}, {0}};
    return run_cases(cases, argc, argv);
}
