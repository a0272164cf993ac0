/* The host's bands against the oracle, which decodes the whole image and cuts afterwards. The
 * images are several bands and MCUs larger than their crops, so that libjpeg-turbo leaves blocks
 * out. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

enum { WIDTH = 261, HEIGHT = 203 };

/* The factors of the first two components: horizontal, then vertical. */
static const uint8_t samplings[][4] = {{1, 1, 1, 1}, {2, 1, 1, 1}, {1, 1, 2, 1}, {2, 1, 2, 1},
                                       {4, 1, 1, 1}, {4, 1, 2, 1}, {1, 1, 4, 1}, {3, 1, 1, 1},
                                       {1, 2, 1, 2}, {2, 2, 2, 1}};

/* libjpeg-turbo smooths a file whose later scans are missing, from the blocks around each. */
typedef enum kind { BASELINE, PROGRESSIVE, ONLY_DC, FIRST_SCANS, CUT_SHORT, KINDS } kind;

static image_file make_file(const uint8_t *factors, kind which, uint64_t seed)
{
    image_spec spec = photo_spec(seed, WIDTH, HEIGHT);
    memcpy(spec.h_sampling, factors, 2);
    memcpy(spec.v_sampling, factors + 2, 2);
    spec.content = CONTENT_NOISE;
    spec.quality = 30;
    spec.orientation = 1 + seed % 8;
    spec.coding = which == BASELINE || which == CUT_SHORT ? CODING_BASELINE : CODING_PROGRESSIVE;
    image_file file = make_jpeg(&spec);
    if (which == ONLY_DC || which == FIRST_SCANS) {
        file.size = find_marker(file, MARKER_SOS, which == ONLY_DC ? 1 : 4) + 2;
        file.data[file.size - 1] = MARKER_EOI;
    }
    file.size -= which == CUT_SHORT ? 20 : 0;
    return file;
}

static odct_options draw_options(rng *random, uint32_t scale)
{
    static const odct_format formats[] = {ODCT_FORMAT_RGB, ODCT_FORMAT_BGRA, ODCT_FORMAT_GRAY,
                                          ODCT_FORMAT_RGB_PLANAR};
    const uint32_t side = ODCT_DIV_UP(HEIGHT * scale, 8);
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = formats[rng_between(random, 0, ODCT_COUNT(formats) - 1)];
    options.scale_num = scale;
    options.scale_denom = 8;
    options.no_smooth = rng_one_in(random, 3);
    options.orient = rng_one_in(random, 2);
    options.mirror = rng_one_in(random, 3);
    options.crop_width = rng_between(random, 1, rng_one_in(random, 4) ? side : side / 8);
    options.crop_height = rng_between(random, 1, rng_one_in(random, 4) ? side : side / 8);
    options.crop_x = rng_between(random, 0, side - options.crop_width);
    options.crop_y = rng_between(random, 0, side - options.crop_height);
    if (rng_one_in(random, 3)) {
        options.resize = ODCT_RESIZE_EXACT;
        options.filter = (odct_filter)rng_between(random, 0, 3);
        options.width = rng_between(random, 1, 90);
        options.height = rng_between(random, 1, 90);
    }
    return options;
}

START_TEST(crops_and_resizes_at_every_scale)
{
    rng random = {(uint64_t)_i};
    const kind which = (kind)(_i % KINDS);
    const image_file file = make_file(samplings[_i / KINDS], which, (uint64_t)_i);
    for (uint32_t scale = 1; scale <= 16; scale++) {
        const odct_options options = draw_options(&random, scale);
        const odct_result result =
            expect_decode(shared_decoder(WAY_HOST), file, &options, ODCT_ROUTE_HOST, "");
        ck_assert_int_eq(result.status, which == CUT_SHORT ? ODCT_WARNING : ODCT_OK);
    }
    free(file.data);
}
END_TEST

void add_band_tests(TCase *tests)
{
    tcase_add_loop_test(tests, crops_and_resizes_at_every_scale, 0, ODCT_COUNT(samplings) * KINDS);
}
