/* The part of the self-test that covers the encoder. */
#include "selftest_encode.h"

#include <stdlib.h>

#include "encode_case.h"
#include "tools/text.h"

/* The last two images are large, so that their scans span work-groups. */
enum { IMAGES = 40, SMALL_SIDE = 120 };

char *check_encoding(odct_decoder *decoder, encode_check kind)
{
    encode_case *cases = cli_need(calloc(IMAGES, sizeof *cases));
    for (uint32_t i = 0; i < IMAGES; i++)
        encode_case_draw(&cases[i], (uint64_t)kind * IMAGES + i, SMALL_SIDE);
    encode_case *photo = &cases[IMAGES - 2], *noise = &cases[IMAGES - 1];
    encode_case_plain(photo, kind, 1001, 603);
    encode_case_plain(noise, kind, 301, 203);
    noise->spec.content = CONTENT_NOISE;
    noise->encoding.quality = 100;
    for (uint32_t i = 0; i < IMAGES; i++) {
        cases[i].encoding.optimize = kind == ENCODE_OPTIMIZED;
        cases[i].encoding.progressive = kind == ENCODE_PROGRESSIVE;
    }
    const difference first = encode_cases_run(decoder, cases, IMAGES, ODCT_ROUTE_DEVICE);
    free(cases);
    return first.found ? cli_format("%s", first.text) : NULL;
}
