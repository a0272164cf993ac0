/* The colours and the credits of the files that are written, and the profiles that are made. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/profiled.h"

#include <math.h>

static bool holds(const odct_result *file, const void *bytes, size_t size)
{
    return memmem(file->pixels, file->size, bytes, size);
}

#define SAYS(file, text) holds(&(file), BYTES(text))

static size_t profile_size(const odct_result *file)
{
    return odct_read_icc(file->pixels, file->size, NULL, 0);
}

static odct_result encode_pixels(const odct_pixels *pixels, uint64_t keep)
{
    const odct_encoding encoding = {.struct_size = sizeof encoding, .keep = keep};
    const odct_request request = {.struct_size = sizeof request,
                                  .source = ODCT_SOURCE_PIXELS,
                                  .source_pixels = pixels,
                                  .encoding = &encoding};
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(WAY_FUSED), &request, &result), ODCT_OK);
    return result;
}

static odct_pixels pixels_of(const odct_result *image)
{
    return (odct_pixels){.struct_size = sizeof(odct_pixels),
                         .format = image->shape.format,
                         .width = image->shape.width,
                         .height = image->shape.height,
                         .data = image->pixels,
                         .size = image->size};
}

/* Expects the scan of a file to be that of these pixels. */
static void expect_scan_of(const odct_result *file, const odct_result *image)
{
    const odct_pixels pixels = pixels_of(image);
    const odct_result bare = encode_pixels(&pixels, 0);
    const size_t scan = find_marker((image_file){bare.pixels, bare.size}, MARKER_SOS, 0);
    ck_assert(holds(file, bare.pixels + scan, bare.size - scan));
    free(bare.pixels);
}

static const struct {
    profile_kind kind;
    odct_format format;
    uint64_t keep;
    bool is_converted, is_carried;
} defaults[] = {
    {PROFILE_DISPLAY_P3, ODCT_FORMAT_RGB, 0, false, true},
    {PROFILE_DISPLAY_P3, ODCT_FORMAT_RGB, ODCT_KEEP_ALL, false, true},
    {PROFILE_DISPLAY_P3, ODCT_FORMAT_RGB, ODCT_KEEP_NONE, true, false},
    {PROFILE_DISPLAY_P3, ODCT_FORMAT_RGB, ODCT_KEEP_COPYRIGHT, true, false},
    {PROFILE_DISPLAY_P3, ODCT_FORMAT_GRAY, ODCT_KEEP_NONE, false, false},
    {PROFILE_GRAY, ODCT_FORMAT_GRAY, 0, false, true},
    {PROFILE_GRAY, ODCT_FORMAT_GRAY, ODCT_KEEP_NONE, true, false},
    {PROFILE_GRAY, ODCT_FORMAT_RGB, 0, true, false},
    {PROFILE_CMYK, ODCT_FORMAT_AUTO, ODCT_KEEP_ICC, true, false},
    {PROFILE_CMYK, ODCT_FORMAT_CMYK, 0, false, true},
    {PROFILE_CMYK, ODCT_FORMAT_CMYK, ODCT_KEEP_NONE, false, false},
};

START_TEST(a_profile_is_carried_or_else_applied)
{
    image_file file = photo_for(defaults[_i].kind), profile = generate_profile(defaults[_i].kind);
    insert_profile(&file, profile);
    odct_options options = {.struct_size = sizeof options, .format = defaults[_i].format};
    const odct_encoding encoding = {.struct_size = sizeof encoding, .keep = defaults[_i].keep};
    const odct_result written = run_on_host(file, &options, &encoding, ODCT_OK);
    ck_assert_uint_eq(profile_size(&written), defaults[_i].is_carried ? profile.size : 0);
    ck_assert_int_eq(holds(&written, profile.data, profile.size), defaults[_i].is_carried);

    options.srgb = odct_needs_srgb(file.data, file.size, &options, &encoding);
    ck_assert_int_eq(options.srgb, defaults[_i].is_converted);
    const odct_result image = run_on_host(file, &options, NULL, ODCT_OK);
    expect_scan_of(&written, &image);
    free(image.pixels);
    free(written.pixels);
    free(profile.data);
    free(file.data);
}
END_TEST

START_TEST(pixels_bring_their_profile)
{
    image_file file = photo_for(PROFILE_ROMM_RGB), profile = generate_profile(PROFILE_ROMM_RGB);
    odct_result image = run_on_host(file, NULL, NULL, ODCT_OK);
    odct_pixels pixels = pixels_of(&image);
    pixels.icc = profile.data;
    pixels.icc_size = profile.size;
    const odct_result carried = encode_pixels(&pixels, 0);
    const odct_result converted = encode_pixels(&pixels, ODCT_KEEP_NONE);
    ck_assert(holds(&carried, profile.data, profile.size) && !profile_size(&converted));
    expect_scan_of(&carried, &image);
    free(image.pixels);
    image.pixels = expected_srgb(file, (odct_options)ODCT_OPTIONS_INIT, PROFILE_ROMM_RGB);
    expect_scan_of(&converted, &image);
    free(image.pixels);
    free(carried.pixels);
    free(converted.pixels);
    free(profile.data);
    free(file.data);
}
END_TEST

/* clang-format off */
#define UNCALIBRATED "\1\240" "\3\0" "\1\0\0\0" "\377\377\0\0"
#define CALIBRATED "\1\240" "\3\0" "\1\0\0\0" "\1\0\0\0"
#define CAMERA_EXIF(color_space) \
    "Exif\0\0II*\0\10\0\0\0" \
    "\4\0" "\17\1"    "\2\0" "\4\0\0\0" "Mak\0" \
           "\73\1"    "\2\0" "\4\0\0\0" "Ann\0" \
           "\230\202" "\2\0" "\4\0\0\0" "(c)\0" \
           "\151\207" "\4\0" "\1\0\0\0" "\76\0\0\0" "\0\0\0\0" \
    "\2\0" color_space \
           "\5\240"   "\4\0" "\1\0\0\0" "\134\0\0\0" "\0\0\0\0" \
    "\1\0" "\1\0"     "\2\0" "\4\0\0\0" "R03\0" "\0\0\0\0"

#define XMP(properties) \
    "http://ns.adobe.com/xap/1.0/\0<?xpacket begin='' id='W5M0MpCehiHzreSzNTczkc9d'?>" \
    "<x:xmpmeta xmlns:x='adobe:ns:meta/' x:xmptk='Toolkit'>" \
    "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>" \
    "<rdf:Description rdf:about='uuid:1' xmlns:dc='http://purl.org/dc/elements/1.1/'" \
    " xmlns:ps='http://ns.adobe.com/photoshop/1.0/' ps:ICCProfile='Wide' ps:Headline='News'>" \
    "<ps:History><dc:creator>Other</dc:creator></ps:History>" properties \
    "</rdf:Description></rdf:RDF></x:xmpmeta><!-- remark -->   <?xpacket end='w'?>"
#define XMP_CREDITS \
    "<dc:creator><rdf:Seq><rdf:li>Bea</rdf:li></rdf:Seq></dc:creator>" \
    "<dc:rights><rdf:Alt><rdf:li xml:lang='x-default'>Mine</rdf:li></rdf:Alt></dc:rights>"
#define IPTC(size, sets) "Photoshop 3.0\0" "8BIM\4\4\0\0\0\0\0" size "\34\2\0\0\2\0\4" "\34\2\170\0\4Text" sets
#define IPTC_CREDITS "\34\2\120\0\3Cal" "\34\2\164\0\3Own"
/* clang-format on */

static image_file camera_photo(void)
{
    image_file file = photo_for(PROFILE_ADOBE_RGB);
    insert_segment(&file, MARKER_APP0 + 13, BYTES(IPTC("\40", IPTC_CREDITS)));
    insert_segment(&file, MARKER_APP0 + 1, BYTES(XMP(XMP_CREDITS)));
    insert_segment(&file, MARKER_APP0 + 1, BYTES(CAMERA_EXIF(UNCALIBRATED)));
    return file;
}

START_TEST(adobe_rgb_in_exif_becomes_a_profile)
{
    image_file file = camera_photo(), edited = photo_for(PROFILE_ADOBE_RGB);
    insert_segment(&edited, MARKER_APP0 + 1, BYTES(CAMERA_EXIF(CALIBRATED)));
    const odct_encoding encoding = ODCT_ENCODING_INIT;
    const odct_result written = run_on_host(file, NULL, &encoding, ODCT_OK);
    const odct_result plain = run_on_host(edited, NULL, &encoding, ODCT_OK);
    ck_assert_uint_eq(profile_size(&plain), 0);

    uint8_t bytes[1000];
    const image_file made = {bytes, odct_read_icc(written.pixels, written.size, bytes, 1000)};
    ck_assert(made.size && made.size <= sizeof bytes);
    const odct_result stored = run_on_host(file, NULL, NULL, ODCT_OK);
    const odct_options options = {.struct_size = sizeof options, .srgb = 1};
    const odct_result converted = run_on_host(file, &options, NULL, ODCT_OK);
    uint8_t *expected = expected_srgb(file, options, PROFILE_ADOBE_RGB);
    uint8_t *shown = reference_srgb(made, stored.pixels, stored.size / 3);
    expect_bytes(converted.pixels, expected, stored.size, "the converted pixels");
    expect_bytes(shown, expected, stored.size, "the pixels as their profile shows them");
    void *all[] = {shown,        expected,       converted.pixels, stored.pixels,
                   plain.pixels, written.pixels, edited.data,      file.data};
    for (size_t i = 0; i < ODCT_COUNT(all); i++)
        free(all[i]);
}
END_TEST

START_TEST(after_a_conversion_nothing_claims_the_old_space)
{
    const image_file file = camera_photo();
    const odct_options options = {.struct_size = sizeof options, .srgb = _i};
    const odct_encoding encoding = {.struct_size = sizeof encoding, .keep = ODCT_KEEP_ALL};
    const odct_result written = run_on_host(file, &options, &encoding, ODCT_OK);
    ck_assert(SAYS(written, "Mak") && SAYS(written, "News"));
    ck_assert_int_eq(SAYS(written, CALIBRATED), options.srgb);
    ck_assert_int_eq(SAYS(written, "R03"), !options.srgb);
    ck_assert_int_eq(SAYS(written, "Wide"), !options.srgb);
    ck_assert_int_eq(profile_size(&written) > 0, !options.srgb);
    free(written.pixels);
    free(file.data);
}
END_TEST

START_TEST(copyright_keeps_the_credits_and_nothing_else)
{
    image_file file = camera_photo(), anonymous = photo_for(PROFILE_SRGB);
    odct_encoding kept = {.struct_size = sizeof kept, .keep = ODCT_KEEP_COPYRIGHT};
    const odct_encoding asked = kept;
    void *memory;
    odct_error error;
    EXPECT_OK(odct_read_metadata(file.data, file.size, NULL, &kept, &memory, &error));
    static const char exif[] = "II*\0\10\0\0\0\2\0\73\1\2\0\4\0\0\0Ann\0"
                               "\230\202\2\0\4\0\0\0(c)\0\0\0\0\0";
    static const char xmp[] =
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        "<rdf:Description rdf:about='' xmlns:dc='http://purl.org/dc/elements/1.1/'>" XMP_CREDITS
        "</rdf:Description></rdf:RDF></x:xmpmeta>";
    static const char iptc[] = "\34\2\0\0\2\0\4" IPTC_CREDITS;
    ck_assert_uint_eq(kept.exif_size, sizeof exif - 1);
    expect_bytes(kept.exif, exif, kept.exif_size, "the EXIF block");
    ck_assert_uint_eq(kept.xmp_size, sizeof xmp - 1);
    expect_bytes(kept.xmp, xmp, kept.xmp_size, "the XMP packet");
    ck_assert_uint_eq(kept.iptc_size, sizeof iptc - 1);
    expect_bytes(kept.iptc, iptc, kept.iptc_size, "the IPTC block");
    free(memory);

    insert_segment(&anonymous, MARKER_APP0 + 13, BYTES(IPTC("\20", "")));
    insert_segment(&anonymous, MARKER_APP0 + 1, BYTES(XMP("")));
    kept = asked;
    EXPECT_OK(odct_read_metadata(anonymous.data, anonymous.size, NULL, &kept, &memory, &error));
    ck_assert(!kept.exif_size && !kept.xmp_size && !kept.iptc_size);
    free(memory);
    free(anonymous.data);
    free(file.data);
}
END_TEST

static const struct {
    profile_kind like;
    odct_colorimetry space;
} spaces[] = {
    {PROFILE_SRGB, {.gamma = 0}},
    {PROFILE_SRGB_PRIMARIES, {.gamma = 1.8}},
    {PROFILE_GRAY, {.gamma = 1.8, .gray = 1}},
    {PROFILE_DISPLAY_P3,
     {.white = {0.3127, 0.329}, .red = {0.68, 0.32}, .green = {0.265, 0.69}, .blue = {0.15, 0.06}}},
};

START_TEST(a_profile_is_made_of_gamma_and_chromaticities)
{
    odct_colorimetry space = spaces[_i].space;
    space.struct_size = sizeof space;
    void *icc;
    size_t size;
    odct_error error;
    EXPECT_OK(odct_make_icc(&space, &icc, &size, &error));
    expect_bytes((uint8_t *)icc + 24, (uint8_t[12]){0}, 12, "the date");
    const image_file file = photo_for(spaces[_i].like);
    const odct_options options = {.struct_size = sizeof options, .format = ODCT_FORMAT_AUTO};
    const odct_result stored = run_on_host(file, &options, NULL, ODCT_OK);
    const size_t count = stored.size / stored.shape.channels;
    uint8_t *shown = reference_srgb((image_file){icc, size}, stored.pixels, count);
    uint8_t *expected = expected_srgb(file, options, spaces[_i].like);
    expect_bytes(shown, expected, 3 * count, "the pixels as the profile shows them");
    free(expected);
    free(shown);
    free(stored.pixels);
    free(file.data);
    free(icc);
}
END_TEST

static const odct_colorimetry no_spaces[] = {
    {.gamma = -1},
    {.gamma = NAN},
    {.white = {0.3127, 0.329}},
    {.white = {0.3127, 0.329}, .red = {0.6, 0.3}, .green = {0.6, 0.3}, .blue = {0.15, 0.06}},
    {.white = {0.05, 0.9}, .red = {0.64, 0.33}, .green = {0.3, 0.6}, .blue = {0.15, 0.06}},
    {.white = {0.3127, 0.329}, .red = {NAN, 0.33}, .green = {0.3, 0.6}, .blue = {0.15, 0.06}},
};

START_TEST(numbers_that_describe_no_space_are_refused)
{
    odct_colorimetry space = no_spaces[_i];
    space.struct_size = sizeof space;
    void *icc;
    size_t size;
    ck_assert_int_eq(odct_make_icc(&space, &icc, &size, NULL), ODCT_ERR_ARGUMENT);
    ck_assert_ptr_null(icc);
}
END_TEST

void add_color_file_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, a_profile_is_carried_or_else_applied, defaults);
    tcase_add_test(tests, pixels_bring_their_profile);
    tcase_add_test(tests, adobe_rgb_in_exif_becomes_a_profile);
    tcase_add_loop_test(tests, after_a_conversion_nothing_claims_the_old_space, 0, 2);
    tcase_add_test(tests, copyright_keeps_the_credits_and_nothing_else);
    ADD_TEST_FOR_EACH(tests, a_profile_is_made_of_gamma_and_chromaticities, spaces);
    ADD_TEST_FOR_EACH(tests, numbers_that_describe_no_space_are_refused, no_spaces);
}
