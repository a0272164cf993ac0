/* These outputs are compared with the host route's, where libjpeg-turbo reads and writes the files.
 */
#include "selftest_transform.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "tools/text.h"

enum { LARGEST_MCU = 32 };

/* The first image is the largest, so that its blocks span work-groups. */
static image_spec draw_spec(uint32_t index, bool tiny)
{
    image_spec spec = random_spec(index, tiny ? 9 : 100);
    if (index == 0 && !tiny)
        spec = photo_spec(index, 669, 371);
    /* Every image holds a whole MCU, so that it can be turned. */
    spec.width += LARGEST_MCU;
    spec.height += LARGEST_MCU;
    spec.coding = index % 5 != 1 ? CODING_BASELINE : CODING_PROGRESSIVE;
    return spec;
}

static char *compare(odct_decoder *device, odct_decoder *host, const odct_request *request)
{
    odct_result actual = ODCT_RESULT_INIT, expected = ODCT_RESULT_INIT;
    odct_decode(device, request, &actual);
    odct_decode(host, request, &expected);
    char *problem = NULL;
    if (actual.status != ODCT_OK || expected.status != ODCT_OK)
        problem = cli_format("%s", actual.status != ODCT_OK ? actual.message : expected.message);
    else if (actual.route != ODCT_ROUTE_DEVICE)
        problem = cli_format("it left the device route: %s", actual.reason);
    else if (actual.size != expected.size ||
             memcmp(actual.pixels, expected.pixels, actual.size) != 0)
        problem =
            cli_format("its %zu bytes differ from the host's %zu", actual.size, expected.size);
    free(actual.pixels);
    free(expected.pixels);
    return problem;
}

static char *check_image(odct_decoder *device, odct_decoder *host, transform_check kind,
                         uint32_t index, bool tiny)
{
    const image_spec spec = draw_spec(index, tiny);
    const image_file file = need_jpeg(&spec);
    const odct_step turn = {ODCT_STEP_TURN, .as.turn = (odct_turn)(1 + (index + 5) % 8)};
    odct_options options = {sizeof options, .steps = &turn, .step_count = 1};
    odct_encoding encoding = {sizeof encoding, .restart_rows = index % 7 == 0,
                              .optimize = index % 3 == 1, .progressive = index % 3 == 2};
    if (kind == TRANSFORM_TO_SIZE) {
        encoding.max_bytes = 1500 + spec.width * spec.height / 8;
    } else {
        options.format = ODCT_FORMAT_COEFFICIENTS;
        options.trim = 1;
        options.crop_x = spec.width >= 2 * LARGEST_MCU ? LARGEST_MCU : 0;
        options.crop_y = spec.height >= 2 * LARGEST_MCU ? LARGEST_MCU : 0;
        options.crop_width = spec.width - options.crop_x;
        options.crop_height = spec.height - options.crop_y;
    }
    const odct_request request = {sizeof request, file.data, file.size, &options,
                                  .encoding = kind == TRANSFORM_TO_COEFFICIENTS ? NULL : &encoding};
    char *problem = compare(device, host, &request);
    char *located = problem ? cli_format("%s: %s", describe_spec(&spec).text, problem) : NULL;
    free(problem);
    free(file.data);
    return located;
}

char *check_transforms(odct_decoder *decoder, transform_check kind, uint32_t count, bool tiny)
{
    const odct_decoder_params params = {sizeof params, .threads = 1, .route = ODCT_ROUTE_HOST};
    odct_decoder *host = need_decoder(&params);
    char *problem = NULL;
    for (uint32_t i = 0; i < count && !problem; i++)
        problem = check_image(decoder, host, kind, i, tiny);
    odct_decoder_destroy(host);
    return problem;
}
