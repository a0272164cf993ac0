/* Runs short lists of steps on the device, and compares with the host route. The amounts are round,
 * since a compiler that fuses or reorders floating-point operations shows most there. */
#include "selftest_steps.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "tools/text.h"

#define BY(KIND, number)                                                                           \
    {                                                                                              \
        ODCT_STEP_##KIND, .as.amount = (number)                                                    \
    }
#define AFFINE(FILTER, ...)                                                                        \
    {                                                                                              \
        ODCT_STEP_AFFINE, .as.affine = {                                                           \
            {__VA_ARGS__},                                                                         \
            .filter = ODCT_FILTER_##FILTER,                                                        \
            .fill = {7, 9}                                                                         \
        }                                                                                          \
    }
#define RESIZE(FILTER, LIKE, width, height)                                                        \
    {                                                                                              \
        ODCT_STEP_RESIZE, .as.resize = {                                                           \
            ODCT_RESIZE_EXACT,                                                                     \
            width,                                                                                 \
            height,                                                                                \
            .filter = ODCT_FILTER_##FILTER,                                                        \
            .like = ODCT_RESIZE_LIKE_##LIKE                                                        \
        }                                                                                          \
    }
#define WIDEN(bits)                                                                                \
    {                                                                                              \
        ODCT_STEP_LOOKUP, .as.lookup = { table, bits, 0 }                                          \
    }
#define ERASE(...)                                                                                 \
    {                                                                                              \
        ODCT_STEP_ERASE, .as.erase = { 3, 2, 19, 13, __VA_ARGS__ }                                 \
    }
#define PAD(MODE)                                                                                  \
    {                                                                                              \
        ODCT_STEP_CROP, .as.crop = { -5, -3, 41, 23, .pad = 1, .pad_mode = ODCT_PAD_##MODE }       \
    }

enum { MOST_STEPS = 4 };

static uint32_t table[3 * 256];

static const struct {
    const char *name;
    odct_step steps[MOST_STEPS];
} lists[] = {
    {"invert and equalize", {BY(INVERT, 0), BY(EQUALIZE, 0), BY(SOLARIZE_ADD, 40)}},
    {"autocontrast", {BY(BRIGHTNESS, 0.7), BY(AUTOCONTRAST, 0), BY(SOLARIZE, 200)}},
    {"contrast", {BY(CONTRAST, 1.1)}},
    {"saturation", {BY(SATURATION, 1.6), BY(SATURATION, 0.1)}},
    {"hue", {BY(HUE, -0.1)}},
    {"grey", {BY(POSTERIZE, 6), BY(GRAY, 0), WIDEN(16)}},
    {"sharpness", {BY(SHARPNESS, 1.9)}},
    {"blur", {BY(BLUR, 1.5)}},
    {"wide blur", {BY(BLUR, 6)}},
    {"nearest affine", {AFFINE(NEAREST, 0.8, 0.6, -4, -0.6, 0.8, 9)}},
    {"bilinear affine", {AFFINE(BILINEAR, 1, 0.3, 0, 0, 1, 0)}},
    {"bicubic affine", {AFFINE(BICUBIC, 1, 0, 0.45 * 24, 0.3, 1, 0)}},
    {"nearest resize and padding", {RESIZE(NEAREST, PILLOW, 31, 9), WIDEN(32), PAD(REFLECT)}},
    {"OpenCV's bilinear resize", {RESIZE(BILINEAR, OPENCV, 45, 11)}},
    {"OpenCV's area resize", {RESIZE(AREA, OPENCV, 21, 15), RESIZE(AREA, OPENCV, 7, 5)}},
    {"erasing", {ERASE(.fill = {1, 2, 3}), PAD(EDGE)}},
    {"float32 noise", {WIDEN(32), ERASE(.noise = ODCT_NOISE_PER_PIXEL, .seed = 1)}},
    {"float16 noise", {WIDEN(16), PAD(SYMMETRIC), ERASE(.noise = ODCT_NOISE_PER_PIXEL)}},
};

static char *compare(const char *name, const odct_result *ours, const odct_result *hosts)
{
    if (ours->status != ODCT_OK || hosts->status != ODCT_OK)
        return cli_format("%s: %s", name, (ours->status != ODCT_OK ? ours : hosts)->message);
    /* A device need not have double precision. */
    if (ours->route != ODCT_ROUTE_DEVICE && !strstr(ours->reason, "double precision"))
        return cli_format("%s took another route: %s", name, ours->reason);
    for (size_t i = 0; i < ours->size; i++)
        if (ours->pixels[i] != hosts->pixels[i])
            return cli_format("%s: byte %zu is %d, but the host gives %d", name, i, ours->pixels[i],
                              hosts->pixels[i]);
    return NULL;
}

static char *check_list(odct_decoder *decoder, odct_decoder *host, image_file file, size_t number,
                        odct_format format)
{
    odct_options options = {
        .struct_size = sizeof options, .format = format, .steps = lists[number].steps};
    while (options.step_count < MOST_STEPS && options.steps[options.step_count].kind)
        options.step_count++;
    const odct_request request = {
        .struct_size = sizeof request, .data = file.data, .size = file.size, .options = &options};
    odct_result ours = ODCT_RESULT_INIT, hosts = ODCT_RESULT_INIT;
    odct_decode(decoder, &request, &ours);
    odct_decode(host, &request, &hosts);
    char *problem = compare(lists[number].name, &ours, &hosts);
    free(ours.pixels);
    free(hosts.pixels);
    return problem;
}

char *check_steps(odct_decoder *decoder, uint32_t width, uint32_t height)
{
    rng random = {1};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        table[i] = rng_next(&random);
    odct_decoder *host = need_decoder(&(odct_decoder_params){
        .struct_size = sizeof(odct_decoder_params), .threads = 1, .route = ODCT_ROUTE_HOST});
    const image_spec spec = photo_spec(1, width, height);
    const image_file file = need_jpeg(&spec);
    char *problem = NULL;
    for (size_t i = 0; i < sizeof lists / sizeof *lists && !problem; i++) {
        problem =
            check_list(decoder, host, file, i, i % 2 ? ODCT_FORMAT_RGB_PLANAR : ODCT_FORMAT_BGR);
        if (!problem)
            problem = check_list(decoder, host, file, i, ODCT_FORMAT_GRAY);
    }
    free(file.data);
    odct_decoder_destroy(host);
    return problem;
}
