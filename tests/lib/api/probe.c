/* Probing: what a header says, the shape that options give, and options that make no sense. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

static odct_info probe(image_file file, const odct_options *options)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    EXPECT_OK(odct_probe(file.data, file.size, options, &info, &error));
    return info;
}

static odct_process process_of(const image_spec *spec)
{
    if (spec->coding == CODING_BASELINE || spec->coding == CODING_MULTI_SCAN) {
        const bool has_many_tables =
            spec->tables == TABLES_PER_COMPONENT && spec->colorspace != ODCT_COLORSPACE_GRAY;
        return spec->wide_quantizers || has_many_tables ? ODCT_PROCESS_EXTENDED
                                                        : ODCT_PROCESS_BASELINE;
    }
    return spec->coding == CODING_ARITHMETIC ? ODCT_PROCESS_EXTENDED : ODCT_PROCESS_PROGRESSIVE;
}

START_TEST(it_reports_what_was_encoded)
{
    const image_spec spec = random_spec(7000 + (uint64_t)_i, 40);
    const odct_options options = random_options(spec.seed, &spec);
    const image_file file = make_jpeg(&spec);
    const odct_info info = probe(file, &options);
    ck_assert(info.width == spec.width && info.height == spec.height);
    ck_assert_int_eq(info.colorspace, spec.colorspace);
    ck_assert_uint_eq(info.components, ((uint32_t[]){1, 3, 3, 4, 4})[spec.colorspace]);
    expect_bytes(info.h_sampling, spec.h_sampling, info.components, "h_sampling");
    expect_bytes(info.v_sampling, spec.v_sampling, info.components, "v_sampling");
    ck_assert_int_eq(info.process, process_of(&spec));
    ck_assert_int_eq(info.arithmetic, spec.coding >= CODING_ARITHMETIC);
    ck_assert_uint_eq(info.restart_interval, spec.restart_interval);
    ck_assert_uint_eq(info.orientation, ODCT_MAX(spec.orientation, 1));

    const reference_image expected = reference_decode(file.data, file.size, &options);
    const odct_result claimed = {.shape = info.shape};
    const difference first = reference_compare(&expected, &claimed, expected.pixels, 0);
    ck_assert_msg(!first.found, "%s", first.text);
    free(expected.pixels);
    free(file.data);
}
END_TEST

START_TEST(it_reports_the_density)
{
    const image_file file = make_photo(20, 10);
    memcpy(file.data + find_marker(file, MARKER_APP0, 0) + 11, (uint8_t[]){2, 1, 44, 0, 72}, 5);
    const odct_info info = probe(file, NULL);
    ck_assert(info.density_unit == 2 && info.x_density == 300 && info.y_density == 72);
    free(file.data);
}
END_TEST

START_TEST(a_warning_still_gives_the_header)
{
    image_file file = make_photo(20, 10);
    insert_bytes(&file, find_marker(file, MARKER_SOF0, 0), BYTES("junk"));
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    ck_assert_int_eq(odct_probe(file.data, file.size, NULL, &info, &error), ODCT_WARNING);
    EXPECT_TEXT(error.message, "4 extraneous bytes");
    ck_assert_uint_eq(info.shape.size, 600);

    odct_options options = ODCT_OPTIONS_INIT;
    options.strict = 1;
    expect_bad_header(file, &options, ODCT_ERR_CORRUPT, "4 extraneous bytes");
    free(file.data);
}
END_TEST

#define FIT(w, h) .resize = ODCT_RESIZE_FIT, .width = (w), .height = (h)
#define EXACT(w, h) .resize = ODCT_RESIZE_EXACT, .width = (w), .height = (h)
#define CENTER(side, w, h)                                                                         \
    .resize = ODCT_RESIZE_CENTER, .shorter_side = (side), .width = (w), .height = (h)

/* Both tables are for a 100x50 photo with orientation 6. */
static image_file turned_photo(void)
{
    image_spec spec = photo_spec(1, 100, 50);
    spec.orientation = 6;
    return make_jpeg(&spec);
}

static const struct {
    odct_options options;
    uint32_t width, height;
} shapes[] = {
    {{.orient = 1}, 50, 100},
    {{.scale_num = 1, .scale_denom = 3}, 38, 19}, /* Rounded up to 3/8. */
    {{.scale_num = 1, .scale_denom = UINT32_MAX}, 13, 7},
    {{.scale_num = UINT32_MAX, .scale_denom = 1}, 200, 100},
    {{.orient = 1, .crop_y = 99, .crop_width = 50, .crop_height = 1}, 50, 1},
    {{FIT(500, 500)}, 100, 50},
    {{FIT(500, 20)}, 40, 20},
    {{FIT(5, 50)}, 5, 2}, /* Halves round to even, as in Python. */
    {{FIT(7, 50)}, 7, 4},
    {{FIT(1, 1)}, 1, 1},
    {{CENTER(25, 50, 25)}, 50, 25},
};

START_TEST(options_give_this_shape)
{
    const image_file file = turned_photo();
    odct_options options = shapes[_i].options;
    options.struct_size = sizeof options;
    const odct_shape shape = probe(file, &options).shape;
    ck_assert_uint_eq(shape.width, shapes[_i].width);
    ck_assert_uint_eq(shape.height, shapes[_i].height);
    free(file.data);
}
END_TEST

static const struct {
    odct_options options;
    const char *words;
} mistakes[] = {
    {{.format = (odct_format)99}, "unknown format 99"},
    {{.format = (odct_format)-1}, "unknown format -1"},
    {{.scale_num = 1}, "scale 1/0"},
    {{.scale_denom = 2}, "scale 0/2"},
    {{.crop_x = 1, .crop_width = 100, .crop_height = 50}, "crop 100x50+1+0"},
    {{.crop_y = 50, .crop_width = 1, .crop_height = 1}, "inside the 100x50 image"},
    {{.orient = 1, .crop_width = 100, .crop_height = 50}, "inside the 50x100 image"},
    {{.scale_num = 1, .scale_denom = 2, .crop_width = 51, .crop_height = 1}, "the 50x25 image"},
    {{.crop_x = UINT32_MAX, .crop_width = 2, .crop_height = 1}, "must lie inside"},
    {{.crop_x = 5}, "each side must be from 1"},
    {{.crop_width = 5}, "each side must be from 1"},
    {{.width = 9, .height = 9}, "does not use it"},
    {{EXACT(9, 9), .shorter_side = 9}, "does not use it"},
    {{EXACT(9, 9), .pillow = 13}, "Pillow release 13"},
    {{EXACT(0, 10)}, "size 0x10"},
    {{FIT(10, 0)}, "size 10x0"},
    {{EXACT(UINT32_MAX, 1)}, "size 4294967295x1"},
    {{.resize = (odct_resize)9, .width = 1, .height = 1}, "unknown resize 9"},
    {{.window_x = -1, .window_width = 2, .window_height = 2}, "crop 2x2-1+0 must lie inside"},
    {{.window_x = -2, .window_width = 2, .window_height = 2, .pad = 1}, "must overlap"},
    {{.window_x = 1}, "crop 0x0"},
    {{.anchor = (odct_anchor)3, .window_width = 2, .window_height = 2}, "unknown anchor 3"},
    {{.lookup = ""}, "lookup_bits is 0"},
    {{.lookup_length = 256}, "no lookup"},
    {{.fill = {0, 1}, .window_width = 2, .window_height = 2}, "`fill` needs `pad`"},
    {{.pad = 1}, "need a window"},
    {{EXACT(9, 9), .anchor = ODCT_ANCHOR_CENTER}, "need a window"},
    {{.resize = ODCT_RESIZE_THUMBNAIL, .width = 9, .height = 9, .window_x = 1},
     "a thumbnail takes no"},
    {{.resize = ODCT_RESIZE_THUMBNAIL_COVER, .width = 9, .height = 9, .anchor = ODCT_ANCHOR_CENTER},
     "need a window"},
    {{.fill = {0, 256}, .pad = 1, .window_width = 2, .window_height = 2}, "fill 256"},
    {{.resize_like = (odct_resize_like)3}, "unknown resize_like 3"},
    {{.resize_like = ODCT_RESIZE_LIKE_TORCH, .filter = ODCT_FILTER_BOX}, "bicubic or Lanczos"},
    {{.longer_side = 5}, "does not use it"},
    {{EXACT(9, 9), .filter = (odct_filter)6}, "filter 6"},
    {{EXACT(9, 9), .filter = ODCT_FILTER_AREA}, "only OpenCV's resize has"},
    {{EXACT(9, 9), .resize_like = ODCT_RESIZE_LIKE_OPENCV}, "bilinear or area"},
    {{CENTER(0, 1, 1)}, "shorter side 0"},
    {{CENTER(UINT32_MAX, 1, 1)}, "shorter side 4294967295"},
    {{CENTER(25, 26, 26)}, "centre crop 26x26+0+0 must lie inside the 50x25"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, .orient = 1}, "YCbCr planes take"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, .mirror = 1}, "YCbCr planes take"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, .crop_width = 1, .crop_height = 1}, "YCbCr planes take"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, EXACT(9, 9)}, "YCbCr planes take"},
};

START_TEST(a_bad_option_is_named)
{
    const image_file file = turned_photo();
    odct_options options = mistakes[_i].options;
    options.struct_size = sizeof options;
    expect_bad_header(file, &options, ODCT_ERR_ARGUMENT, mistakes[_i].words);
    free(file.data);
}
END_TEST

START_TEST(conversions_that_do_not_exist)
{
    image_spec spec = photo_spec(1, 20, 10);
    spec.colorspace = ODCT_COLORSPACE_RGB;
    const image_file file = make_jpeg(&spec);
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_CMYK;
    expect_bad_header(file, &options, ODCT_ERR_UNSUPPORTED, "only CMYK and YCCK files");
    options.format = ODCT_FORMAT_YCBCR_PLANES;
    expect_bad_header(file, &options, ODCT_ERR_UNSUPPORTED, "only YCbCr and grey files");
    free(file.data);
}
END_TEST

void add_probe_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_reports_what_was_encoded, 0, 200);
    tcase_add_test(tests, it_reports_the_density);
    tcase_add_test(tests, a_warning_still_gives_the_header);
    ADD_TEST_FOR_EACH(tests, options_give_this_shape, shapes);
    ADD_TEST_FOR_EACH(tests, a_bad_option_is_named, mistakes);
    tcase_add_test(tests, conversions_that_do_not_exist);
}
