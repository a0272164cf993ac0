/* Unusual and damaged files: which route each ends on, and the reason that it gives. */
#include "sched/decoder.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

static image_file coded_photo(image_coding coding, uint32_t restart_interval)
{
    image_spec spec = photo_spec(1, 120, 90);
    spec.coding = coding;
    spec.restart_interval = restart_interval;
    return make_jpeg(&spec);
}

static image_file with_data_after_the_end(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    const image_file second = make_photo(9, 9);
    insert_bytes(&file, file.size, second.data, second.size);
    free(second.data);
    return file;
}

static image_file with_a_thumbnail(void)
{
    image_file file = coded_photo(CODING_PROGRESSIVE, 0);
    const image_file thumbnail = make_photo(9, 9);
    insert_segment(&file, MARKER_APP0 + 13, thumbnail.data, thumbnail.size);
    free(thumbnail.data);
    return file;
}

static image_file with_fill_bytes(void)
{
    image_file file = coded_photo(CODING_BASELINE, 3);
    insert_bytes(&file, find_marker(file, MARKER_SOS, 0), BYTES("\xFF\xFF"));
    insert_bytes(&file, find_marker(file, MARKER_RST0 + 2, 0), BYTES("\xFF\xFF"));
    insert_bytes(&file, file.size - 2, BYTES("\xFF"));
    return file;
}

/* The components have all started by then, so they keep the first table. */
static image_file with_a_late_quantizer(void)
{
    image_file file = coded_photo(CODING_PROGRESSIVE, 0);
    uint8_t segment[5 + 64] = {0xFF, MARKER_DQT, 0, 3 + 64, 0};
    memset(segment + 5, 2, 64);
    insert_bytes(&file, find_marker(file, MARKER_SOS, 1), segment, sizeof segment);
    return file;
}

static image_file with_a_comment_after_the_scan(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    insert_bytes(&file, file.size - 2, BYTES("\xFF\xFE\0\4hi"));
    return file;
}

/* libjpeg-turbo smooths the blocks of such a file. */
static image_file with_only_the_first_scans(void)
{
    image_file file = coded_photo(CODING_PROGRESSIVE, 0);
    file.size = find_marker(file, MARKER_SOS, 2) + 2;
    file.data[file.size - 1] = MARKER_EOI;
    return file;
}

static void draw_overshoot(rng *random, int16_t block[64])
{
    if (rng_one_in(random, 20))
        block[1] = block[8] = block[9] = 1023;
}

static image_file with_huge_coefficients(void)
{
    image_spec spec = photo_spec(1, 120, 90);
    spec.quality = 50;
    return craft_jpeg(&spec, draw_overshoot);
}

static image_file with_junk_in_the_header(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    insert_bytes(&file, find_marker(file, MARKER_SOF0, 0), BYTES("junk"));
    return file;
}

static image_file with_a_wrong_restart_marker(void)
{
    image_file file = coded_photo(CODING_BASELINE, 3);
    file.data[find_marker(file, MARKER_RST0 + 2, 0) + 1]++;
    return file;
}

static image_file with_too_few_bits(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    memcpy(file.data + file.size - 500, (uint8_t[]){0xFF, MARKER_EOI}, 2);
    return file;
}

static image_file with_too_many_bits(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    insert_bytes(&file, file.size - 2, BYTES("more bytes than a reader looks ahead"));
    return file;
}

static image_file cut_short(void)
{
    image_file file = coded_photo(CODING_BASELINE, 0);
    file.size /= 2;
    return file;
}

static image_file progressive_cut_short(void)
{
    image_file file = coded_photo(CODING_PROGRESSIVE, 0);
    file.size = find_marker(file, MARKER_SOS, 4) + 40;
    return file;
}

static const struct {
    image_file (*make)(void);
    const char *reason;
    const char *warning;
    odct_route route;
    odct_status when_strict;
} files[] = {
    {with_data_after_the_end, "", "", ODCT_ROUTE_DEVICE, ODCT_OK},
    {with_a_thumbnail, "", "", ODCT_ROUTE_DEVICE, ODCT_OK},
    {with_fill_bytes, "", "", ODCT_ROUTE_DEVICE, ODCT_OK},
    {with_a_late_quantizer, "", "", ODCT_ROUTE_DEVICE, ODCT_OK},
    {with_a_comment_after_the_scan, "irregular scan", "", ODCT_ROUTE_HYBRID, ODCT_OK},
    {with_only_the_first_scans, "incomplete scans", "", ODCT_ROUTE_HOST, ODCT_OK},
    {with_huge_coefficients, "coefficients outside the exact range", "", ODCT_ROUTE_HOST, ODCT_OK},
    {with_junk_in_the_header, "damaged file", "extraneous", ODCT_ROUTE_HOST, ODCT_ERR_CORRUPT},
    {with_a_wrong_restart_marker, "damaged file", "RST2", ODCT_ROUTE_HOST, ODCT_ERR_CORRUPT},
    {with_too_few_bits, "damaged file", "premature end", ODCT_ROUTE_HOST, ODCT_ERR_CORRUPT},
    {with_too_many_bits, "damaged file", "extraneous", ODCT_ROUTE_HOST, ODCT_ERR_CORRUPT},
    {cut_short, "damaged file", "Premature end", ODCT_ROUTE_HOST, ODCT_ERR_TRUNCATED},
    {progressive_cut_short, "damaged file", "Premature end", ODCT_ROUTE_HOST, ODCT_ERR_TRUNCATED},
};

START_TEST(each_file_ends_on_its_route)
{
    const image_file file = files[_i].make();
    odct_options strict = ODCT_OPTIONS_INIT;
    strict.strict = 1;
    for (way how = 0; how < WAY_COUNT; how++) {
        odct_route route = files[_i].route;
        const char *reason = files[_i].reason;
        if (how == WAY_HOST || (how == WAY_HYBRID && route != ODCT_ROUTE_HOST)) {
            route = params_for(how).route;
            reason = "";
        }
        const odct_result result = expect_decode(shared_decoder(how), file, NULL, route, reason);
        const odct_request request = request_for(file, &strict);
        if (files[_i].when_strict == ODCT_OK) {
            ck_assert_str_eq(result.message, "");
            expect_decode(shared_decoder(how), file, &strict, route, reason);
        } else {
            ck_assert_int_eq(result.status, ODCT_WARNING);
            EXPECT_TEXT(result.message, files[_i].warning);
            expect_refusal(shared_decoder(how), &request, files[_i].when_strict, files[_i].warning);
        }
    }
    free(file.data);
}
END_TEST

START_TEST(a_fatal_error_after_the_header_is_reported)
{
    const image_file file = coded_photo(CODING_BASELINE, 0);
    file.data[find_marker(file, MARKER_SOF0, 0) + 12] = 3; /* Luma's quantiser. */
    const odct_request request = request_for(file, NULL);
    expect_refusal(shared_decoder((way)_i), &request, ODCT_ERR_CORRUPT, "table 0x03");
    free(file.data);
}
END_TEST

static const struct {
    size_t images;
    uint32_t to_come;
    bool starts;
} prospects[] = {{8, 0, false}, {8, 100, false}, {8, 10000000, true}, {2, 10000000, false}};

START_TEST(a_long_job_looks_for_a_gpu_at_once)
{
    set_variable("OCTODCT_DEVICE", NULL);
    odct_decoder *decoder = new_decoder(NULL);
    const image_file file = make_photo(120, 90);
    odct_request requests[8];
    for (size_t i = 0; i < ODCT_COUNT(requests); i++)
        requests[i] = (odct_request){sizeof *requests, .data = file.data, .size = file.size};
    const odct_batch_params params = {sizeof params, .to_come = prospects[_i].to_come};
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit_with(decoder, requests, prospects[_i].images, &params, &batch, &error));
    ck_assert_int_eq(odct_batch_wait(batch), ODCT_OK);
    ck_assert(decoder->has_starter == prospects[_i].starts);
    odct_batch_release(batch);
    odct_decoder_destroy(decoder);
    free(file.data);
}
END_TEST

START_TEST(a_small_job_starts_no_device_by_default)
{
    set_variable("OCTODCT_DEVICE", NULL);
    odct_decoder *decoder = new_decoder(NULL);
    const image_file file = make_photo(120, 90);
    expect_decode(decoder, file, NULL, ODCT_ROUTE_HOST,
                  "too little work so far to repay starting a device");
    odct_device_info info = ODCT_DEVICE_INFO_INIT;
    ck_assert_int_eq(odct_decoder_device(decoder, &info), ODCT_ERR_NO_DEVICE);
    ck_assert_ptr_null(odct_decoder_notice(decoder));
    odct_decoder_destroy(decoder);
    free(file.data);
}
END_TEST

START_TEST(naming_a_device_means_opencl)
{
    const odct_device_info info = device_of(shared_decoder(WAY_FUSED));
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.device = info.name;
    odct_decoder *decoder = new_decoder(&params);
    const image_file file = make_photo(120, 90);
    if (info.type == ODCT_DEVICE_GPU)
        expect_decode(decoder, file, NULL, ODCT_ROUTE_DEVICE, "");
    else
        expect_decode(decoder, file, NULL, ODCT_ROUTE_HYBRID, "no GPU");
    odct_decoder_destroy(decoder);
    free(file.data);
}
END_TEST

void add_route_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, each_file_ends_on_its_route, files);
    tcase_add_loop_test(tests, a_fatal_error_after_the_header_is_reported, 0, WAY_COUNT);
    ADD_TEST_FOR_EACH(tests, a_long_job_looks_for_a_gpu_at_once, prospects);
    tcase_add_test(tests, a_small_job_starts_no_device_by_default);
    tcase_add_test(tests, naming_a_device_means_opencl);
}
