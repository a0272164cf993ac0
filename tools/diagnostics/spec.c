/* Chooses and describes the files that generate.c encodes, and options to decode them with. */
#include "generate.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_BLOCKS_PER_MCU = 10 };

static int component_count(odct_colorspace colorspace)
{
    if (colorspace == ODCT_COLORSPACE_GRAY)
        return 1;
    return colorspace == ODCT_COLORSPACE_CMYK || colorspace == ODCT_COLORSPACE_YCCK ? 4 : 3;
}

image_spec photo_spec(uint64_t seed, uint32_t width, uint32_t height)
{
    return (image_spec){
        .seed = seed,
        .width = width,
        .height = height,
        .colorspace = ODCT_COLORSPACE_YCBCR,
        .h_sampling = {2, 1, 1, 1},
        .v_sampling = {2, 1, 1, 1},
        .quality = 90,
    };
}

/* One side in four is tiny, because upsampling has special cases there. */
static uint32_t draw_side(rng *random, uint32_t max_side)
{
    const uint32_t tiny = max_side < 9 ? max_side : 9;
    return rng_between(random, 1, rng_one_in(random, 4) ? tiny : max_side);
}

static uint8_t draw_divisor(rng *random, uint32_t of)
{
    const uint32_t divisor = rng_between(random, 1, of);
    return (uint8_t)(of % divisor == 0 ? divisor : 1);
}

/* Two layouts in three are the everyday 4:4:4, 4:2:2, 4:4:0 and 4:2:0. */
static void draw_sampling(rng *random, image_spec *spec)
{
    if (!rng_one_in(random, 3)) {
        spec->h_sampling[0] = (uint8_t)rng_between(random, 1, 2);
        spec->v_sampling[0] = (uint8_t)rng_between(random, 1, 2);
        return;
    }
    int blocks = 0;
    do {
        const uint32_t widest = rng_between(random, 1, 4);
        const uint32_t tallest = rng_between(random, 1, 4);
        blocks = 0;
        for (int c = 0; c < component_count(spec->colorspace); c++) {
            spec->h_sampling[c] = draw_divisor(random, widest);
            spec->v_sampling[c] = draw_divisor(random, tallest);
            blocks += spec->h_sampling[c] * spec->v_sampling[c];
        }
    } while (blocks > MOST_BLOCKS_PER_MCU);
}

image_spec random_spec(uint64_t seed, uint32_t max_side)
{
    rng random = {~seed};
    image_spec spec = photo_spec(seed, 0, 0);
    spec.width = draw_side(&random, max_side);
    spec.height = draw_side(&random, max_side);
    if (rng_one_in(&random, 2))
        spec.colorspace = (odct_colorspace)rng_between(&random, 0, ODCT_COLORSPACE_YCCK);
    draw_sampling(&random, &spec);
    spec.quality = rng_one_in(&random, 10) ? 100 : rng_between(&random, 1, 100);
    spec.wide_quantizers = rng_one_in(&random, 8);
    spec.tables = (image_tables)rng_between(&random, 0, TABLES_OMITTED);
    if (rng_one_in(&random, 3))
        spec.restart_interval = rng_between(&random, 1, rng_one_in(&random, 2) ? 4 : 60);
    if (rng_one_in(&random, 2))
        spec.coding = (image_coding)rng_between(&random, 1, CODING_ARITHMETIC_PROGRESSIVE);
    if (rng_one_in(&random, 2))
        spec.content = (image_content)rng_between(&random, 0, CONTENT_SCREENSHOT);
    spec.orientation = rng_between(&random, 0, 8);
    return spec;
}

image_spec random_12_bit_spec(uint64_t seed, uint32_t max_side)
{
    image_spec spec = random_spec(seed, max_side);
    spec.precision = 12;
    if (spec.coding >= CODING_ARITHMETIC)
        spec.coding = spec.coding == CODING_ARITHMETIC ? CODING_BASELINE : CODING_PROGRESSIVE;
    return spec;
}

image_spec random_lossless_spec(uint64_t seed, uint32_t max_side)
{
    rng random = {seed};
    image_spec spec = random_spec(seed, max_side);
    if (spec.colorspace == ODCT_COLORSPACE_YCCK)
        spec.colorspace = ODCT_COLORSPACE_CMYK;
    if (spec.colorspace == ODCT_COLORSPACE_YCBCR)
        spec.colorspace = rng_one_in(&random, 2) ? ODCT_COLORSPACE_GRAY : ODCT_COLORSPACE_RGB;
    for (int c = rng_one_in(&random, 3) ? 4 : 0; c < 4; c++)
        spec.h_sampling[c] = spec.v_sampling[c] = 1;
    spec.coding = rng_one_in(&random, 3) ? CODING_MULTI_SCAN : CODING_BASELINE;
    if (spec.restart_interval)
        spec.restart_interval = spec.width <= 2048 ? rng_between(&random, 1, 7) : 0;
    spec.precision = rng_one_in(&random, 4) ? 16 : rng_between(&random, 2, 16);
    spec.predictor = rng_between(&random, 1, 7);
    if (rng_one_in(&random, 3))
        spec.point_transform = rng_between(&random, 0, spec.precision - 1);
    return spec;
}

uint32_t spec_precision(const image_spec *spec)
{
    return spec->precision ? spec->precision : 8;
}

/* A lossless file has only its own colour space to give. */
static odct_format draw_own_format(rng *random, odct_colorspace colorspace)
{
    static const odct_format orders[] = {ODCT_FORMAT_RGB,  ODCT_FORMAT_BGR,
                                         ODCT_FORMAT_RGBA, ODCT_FORMAT_BGRA,
                                         ODCT_FORMAT_AUTO, ODCT_FORMAT_RGB_PLANAR};
    if (colorspace == ODCT_COLORSPACE_GRAY)
        return rng_one_in(random, 2) ? ODCT_FORMAT_GRAY : ODCT_FORMAT_AUTO;
    return colorspace == ODCT_COLORSPACE_CMYK ? ODCT_FORMAT_CMYK
                                              : orders[rng_between(random, 0, 5)];
}

static odct_format draw_format(rng *random, odct_colorspace colorspace)
{
    const odct_format format = (odct_format)rng_between(random, 0, ODCT_FORMAT_AUTO);
    if (format == ODCT_FORMAT_CMYK && component_count(colorspace) != 4)
        return ODCT_FORMAT_RGB;
    if (format == ODCT_FORMAT_YCBCR_PLANES && colorspace != ODCT_COLORSPACE_YCBCR &&
        colorspace != ODCT_COLORSPACE_GRAY)
        return ODCT_FORMAT_RGB;
    return format;
}

static void draw_crop(rng *random, uint32_t width, uint32_t height, odct_options *options)
{
    options->crop_width = rng_between(random, 1, width);
    options->crop_height = rng_between(random, 1, height);
    options->crop_x = rng_between(random, 0, width - options->crop_width);
    options->crop_y = rng_between(random, 0, height - options->crop_height);
}

static void draw_resize(rng *random, odct_options *options)
{
    options->resize = (odct_resize)rng_between(random, ODCT_RESIZE_EXACT, ODCT_RESIZE_CENTER);
    options->filter = (odct_filter)rng_between(random, 0, ODCT_FILTER_LANCZOS);
    const uint32_t side = rng_between(random, 1, 100);
    options->width = rng_between(random, 1, side);
    options->height = rng_between(random, 1, side);
    if (options->resize == ODCT_RESIZE_CENTER)
        options->shorter_side = side;
    static const uint32_t pillow_releases[] = {0, 1201, 1202};
    options->pillow = pillow_releases[rng_between(random, 0, 2)];
}

odct_options random_options(uint64_t seed, const image_spec *spec)
{
    rng random = {seed};
    odct_options options = ODCT_OPTIONS_INIT;
    options.deep = spec_precision(spec) != 8;
    options.format = (spec->predictor ? draw_own_format : draw_format)(&random, spec->colorspace);
    if (options.deep && options.format == ODCT_FORMAT_YCBCR_PLANES)
        options.format = ODCT_FORMAT_AUTO;
    options.scale_num = spec->predictor || rng_one_in(&random, 2) ? 8 : rng_between(&random, 1, 16);
    options.scale_denom = 8;
    options.no_smooth = rng_one_in(&random, 4);
    if (options.format == ODCT_FORMAT_YCBCR_PLANES)
        return options;

    options.orient = rng_one_in(&random, 2);
    if (rng_one_in(&random, 3)) {
        const uint32_t width = (spec->width * options.scale_num + 7) / 8;
        const uint32_t height = (spec->height * options.scale_num + 7) / 8;
        const int transposed = options.orient && spec->orientation >= 5;
        draw_crop(&random, transposed ? height : width, transposed ? width : height, &options);
    }
    if (rng_one_in(&random, 3) && !options.deep)
        draw_resize(&random, &options);
    options.mirror = rng_one_in(&random, 4);
    return options;
}

spec_text describe_spec(const image_spec *spec)
{
    static const char *const spaces[] = {"grey", "YCbCr", "RGB", "CMYK", "YCCK"};
    static const char *const contents[] = {"photo", "noise", "flat", "screenshot"};
    static const char *const tables[] = {"standard", "optimised", "shared", "per-component",
                                         "omitted"};
    static const char *const codings[] = {"baseline",    "multi-scan",
                                          "progressive", "progressive (random script)",
                                          "arithmetic",  "arithmetic progressive"};
    char sampling[40];
    size_t used = 0;
    for (int c = 0; c < component_count(spec->colorspace); c++) {
        used += (size_t)snprintf(sampling + used, sizeof sampling - used, " %dx%d",
                                 spec->h_sampling[c] ? spec->h_sampling[c] : 1,
                                 spec->v_sampling[c] ? spec->v_sampling[c] : 1);
    }
    char depth[80] = "";
    if (spec->predictor)
        snprintf(depth, sizeof depth, ", lossless, %u bits, predictor %u, point transform %u",
                 spec_precision(spec), spec->predictor, spec->point_transform);
    else if (spec->precision == 12)
        snprintf(depth, sizeof depth, ", 12 bits");
    spec_text line;
    snprintf(line.text, sizeof line.text,
             "seed %" PRIu64 ", %ux%u %s, %s%s, %s, quality %u%s, %s tables, restart %u, "
             "orientation %u%s",
             spec->seed, spec->width, spec->height, contents[spec->content],
             spaces[spec->colorspace], sampling, codings[spec->coding], spec->quality,
             spec->wide_quantizers ? " (16-bit)" : "", tables[spec->tables], spec->restart_interval,
             spec->orientation, depth);
    return line;
}
