/* Converts pixels that bring a generated profile, and compares with Little CMS. */
#include "selftest_srgb.h"

#include <stdlib.h>

#include "steps/surface.h"
#include "tools/text.h"

static uint8_t *make_colors(size_t count, uint32_t channels, uint64_t seed)
{
    const bool has_all = channels == 3 && count == 1 << 24;
    uint8_t *pixels = cli_need(malloc(count * channels));
    rng random = {seed};
    for (size_t i = 0; i < count; i++) {
        /* The first are the corners. */
        const uint32_t corner = (uint32_t)(i * 0x204081 & 0x01010101) * 255;
        const uint32_t color = has_all ? (uint32_t)i : i < 16 ? corner : rng_next(&random);
        for (uint32_t c = 0; c < channels; c++)
            pixels[i * channels + c] = (uint8_t)(color >> 8 * c);
    }
    return pixels;
}

static char *compare(const odct_result *result, const uint8_t *expected, profile_kind kind)
{
    /* Grey stays grey. */
    const size_t step = result->shape.channels == 1 ? 3 : 1;
    for (size_t i = 0; i < result->shape.size; i++)
        if (result->pixels[i] != expected[i * step])
            return cli_format("profile %d: sample %zu is %d, but Little CMS gives %d", (int)kind, i,
                              result->pixels[i], expected[i * step]);
    return NULL;
}

char *check_profile(odct_decoder *decoder, profile_kind kind, uint32_t side, odct_route route)
{
    const image_file profile = generate_profile(kind);
    const odct_format format = profile_format(kind);
    const size_t count = (size_t)side * side;
    uint8_t *colors = make_colors(count, odct_format_channels(format), kind);
    const odct_pixels pixels = {.struct_size = sizeof pixels,
                                .format = format,
                                .width = side,
                                .height = side,
                                .data = colors,
                                .size = count * odct_format_channels(format),
                                .icc = profile.data,
                                .icc_size = profile.size};
    const odct_options options = {.struct_size = sizeof options, .srgb = 1};
    const odct_request request = {.struct_size = sizeof request,
                                  .source = ODCT_SOURCE_PIXELS,
                                  .source_pixels = &pixels,
                                  .options = &options};
    odct_result result = ODCT_RESULT_INIT;
    uint8_t *expected = reference_srgb(profile, colors, count);
    char *problem;
    if (odct_decode(decoder, &request, &result) != ODCT_OK)
        problem = cli_format("profile %d: %s", (int)kind, result.message);
    else if (result.route != route)
        problem = cli_format("profile %d took another route: %s", (int)kind, result.reason);
    else
        problem = compare(&result, expected, kind);
    free(result.pixels);
    free(expected);
    free(colors);
    free(profile.data);
    return problem;
}

char *check_srgb(odct_decoder *decoder, uint32_t side)
{
    static const profile_kind kinds[] = {PROFILE_DISPLAY_P3, PROFILE_GRAY, PROFILE_RGB_TABLE,
                                         PROFILE_CMYK};
    char *problem = NULL;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !problem; i++)
        problem = check_profile(decoder, kinds[i], side, ODCT_ROUTE_DEVICE);
    return problem;
}
