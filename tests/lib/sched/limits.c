/* Sizes that a file's data cannot back. */
#include "sched/limits.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

static const odct_options deep = {
    .struct_size = sizeof deep, .format = ODCT_FORMAT_AUTO, .deep = 1};

/* A small file whose header claims this size. */
static image_file claiming(image_spec spec, uint32_t width, uint32_t height)
{
    const image_file file = make_jpeg(&spec);
    odct_bytes rest = {file.data, file.size};
    odct_marker marker;
    while (odct_next_header_marker(&rest, &marker))
        if ((marker.code & 0xF4) == MARKER_SOF0)
            memcpy(file.data + (marker.body.data - file.data) + 1,
                   (uint8_t[]){(uint8_t)(height >> 8), (uint8_t)height, (uint8_t)(width >> 8),
                               (uint8_t)width},
                   4);
    return file;
}

static image_spec small_spec(image_coding coding)
{
    image_spec spec = photo_spec(1, 16, 16);
    spec.coding = coding;
    return spec;
}

static odct_status check(image_file file, uint64_t max_pixels)
{
    const odct_decoder_params limits = {.max_pixels = max_pixels, .max_scans = 500};
    odct_header header;
    odct_error error;
    EXPECT_OK(odct_header_read((odct_bytes){file.data, file.size}, NULL, false, &header, &error));
    return odct_check_scans(&header, 0, &limits, &error);
}

static odct_status refuse_all(odct_request *request, odct_options *options, const odct_info *info,
                              odct_error *error)
{
    (void)request, (void)options, (void)info, (void)error;
    return ODCT_ERR_ARGUMENT;
}

static const struct {
    image_coding coding;
    uint32_t precision, predictor;
} kinds[] = {
    {CODING_BASELINE, 8, 0},    {CODING_MULTI_SCAN, 8, 0},
    {CODING_PROGRESSIVE, 8, 0}, {CODING_PROGRESSIVE, 12, 0},
    {CODING_BASELINE, 16, 1},   {CODING_MULTI_SCAN, 8, 1},
    {CODING_ARITHMETIC, 8, 0},  {CODING_ARITHMETIC_PROGRESSIVE, 8, 0},
};

/* The caller's `prepare` is not asked, since it might allocate the image. */
START_TEST(a_few_bytes_cannot_claim_a_giant)
{
    image_spec spec = small_spec(kinds[_i].coding);
    spec.precision = kinds[_i].precision;
    spec.predictor = kinds[_i].predictor;
    spec.colorspace = ODCT_COLORSPACE_RGB;
    const image_file file = claiming(spec, 23170, 23170);
    odct_request request = request_for(file, &deep);
    request.prepare = refuse_all;
    for (way how = 0; how < WAY_COUNT; how++)
        expect_refusal(shared_decoder(how), &request, ODCT_ERR_LIMIT, "claims 23170x23170 pixels");
    free(file.data);
}
END_TEST

START_TEST(metadata_and_trailers_back_nothing)
{
    static uint8_t comment[60000] = {0xFF, MARKER_COM, 59998 >> 8, 59998 & 255};
    image_file file = claiming(small_spec(CODING_PROGRESSIVE), 6000, 6000);
    const size_t places[] = {2, find_marker(file, MARKER_SOS, 1), file.size - 2, file.size};
    for (int i = 0; i < 3; i++)
        insert_bytes(&file, places[_i], comment, sizeof comment);
    ck_assert_int_eq(check(file, ODCT_DEFAULT_MAX_PIXELS), ODCT_ERR_LIMIT);
    free(file.data);
}
END_TEST

/* Zeros stand for the codes of one bit that the flattest file has. */
START_TEST(the_shortest_valid_scan_is_enough)
{
    enum { SIDE = 16384, SAMPLES = SIDE * SIDE };
    static const struct {
        image_coding coding;
        uint32_t predictor;
        size_t bits;
    } flattest[] = {{CODING_PROGRESSIVE, 0, SAMPLES / 64},
                    {CODING_BASELINE, 0, SAMPLES / 64 * 2},
                    {CODING_BASELINE, 1, SAMPLES}};
    const image_spec spec = {.width = 8,
                             .height = 8,
                             .quality = 90,
                             .coding = flattest[_i].coding,
                             .predictor = flattest[_i].predictor};
    const image_file small = claiming(spec, SIDE, SIDE);
    const size_t header = find_marker(small, MARKER_SOS, 0) + 10, coded = flattest[_i].bits / 8;
    image_file file = {calloc(header + coded, 1), header + coded};
    ck_assert_ptr_nonnull(file.data);
    memcpy(file.data, small.data, header);
    ck_assert_int_eq(check(file, ODCT_DEFAULT_MAX_PIXELS), ODCT_OK);
    file.size = header + coded / 2;
    ck_assert_int_eq(check(file, ODCT_DEFAULT_MAX_PIXELS), ODCT_ERR_LIMIT);
    free(file.data);
    free(small.data);
}
END_TEST

START_TEST(a_photo_may_end_almost_at_once)
{
    image_file file = claiming(small_spec(CODING_BASELINE), 4032, 3024);
    file.size -= 10;
    const odct_result result =
        expect_decode(shared_decoder(WAY_HOST), file, NULL, ODCT_ROUTE_HOST, "");
    ck_assert_int_eq(result.status, ODCT_WARNING);
    free(file.data);
}
END_TEST

START_TEST(a_whole_arithmetic_file_may_be_flat)
{
    image_file large = claiming(small_spec(CODING_ARITHMETIC), 16384, 8192);
    const image_file giant = claiming(small_spec(CODING_ARITHMETIC), 16384, 8193);
    ck_assert_int_eq(check(large, ODCT_DEFAULT_MAX_PIXELS), ODCT_OK);
    ck_assert_int_eq(check(giant, ODCT_DEFAULT_MAX_PIXELS), ODCT_ERR_LIMIT);
    ck_assert_int_eq(check(giant, ODCT_DEFAULT_MAX_PIXELS + 1), ODCT_OK);
    large.size -= 2;
    ck_assert_int_eq(check(large, ODCT_DEFAULT_MAX_PIXELS), ODCT_ERR_LIMIT);
    free(large.data);
    free(giant.data);
}
END_TEST

void add_limit_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, a_few_bytes_cannot_claim_a_giant, kinds);
    tcase_add_loop_test(tests, metadata_and_trailers_back_nothing, 0, 4);
    tcase_add_loop_test(tests, the_shortest_valid_scan_is_enough, 0, 3);
    tcase_add_test(tests, a_photo_may_end_almost_at_once);
    tcase_add_test(tests, a_whole_arithmetic_file_may_be_flat);
}
