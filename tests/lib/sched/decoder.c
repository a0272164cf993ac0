/* A decoder's parameters: choosing the device, and the limits on files. */
#include "cl/devices.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

#include <ctype.h>

static odct_device_info select_device(const char *name)
{
    cl_device_id device;
    odct_device_info info;
    odct_error error;
    EXPECT_OK(odct_cl_select(name, &device, &error));
    EXPECT_OK(odct_cl_describe(device, &info, &error));
    return info;
}

START_TEST(each_device_is_found_by_index_kind_and_name)
{
    odct_device_info info = ODCT_DEVICE_INFO_INIT;
    odct_error error;
    uint32_t count = 0, defaults = 0;
    const odct_device_info best = select_device("auto");
    for (; odct_device_describe(count, &info, &error) == ODCT_OK; count++) {
        char name[sizeof info.name];
        snprintf(name, sizeof name, "%u", count);
        ck_assert_uint_eq(select_device(name).index, count);
        for (size_t i = 0; i < sizeof name; i++)
            name[i] = (char)toupper((unsigned char)info.name[i]);
        ck_assert_ptr_nonnull(strcasestr(select_device(name + 1).name, name + 1));
        if (info.type != ODCT_DEVICE_OTHER)
            ck_assert_int_eq(select_device(info.type == ODCT_DEVICE_GPU ? "gpu" : "cpu").type,
                             info.type);
        ck_assert(info.type != ODCT_DEVICE_GPU || best.type == ODCT_DEVICE_GPU);
        defaults += info.is_default != 0;
    }
    ck_assert(defaults == 1 && best.is_default);
    ck_assert_int_eq(odct_device_describe(count, &info, &error), ODCT_ERR_NO_DEVICE);
    EXPECT_TEXT(error.message, "there is no OpenCL device");
}
END_TEST

static const struct {
    odct_decoder_params params;
    odct_status status;
    const char *words;
} mistakes[] = {
    {{.route = (odct_route)4}, ODCT_ERR_ARGUMENT, "route 4"},
    {{.idct = (odct_idct_mode)3}, ODCT_ERR_ARGUMENT, "IDCT mode 3"},
    {{.threads = 100000}, ODCT_ERR_ARGUMENT, "100000 threads"},
    {{.device = "no such thing"}, ODCT_ERR_NO_DEVICE, "\"no such thing\""},
    {{.device = "99"}, ODCT_ERR_NO_DEVICE, "an index below"},
    {{.device = NULL}, ODCT_ERR_NO_DEVICE, "\"from the environment\""},
};

START_TEST(a_bad_parameter_is_named)
{
    set_variable("OCTODCT_DEVICE", "from the environment");
    odct_decoder_params params = mistakes[_i].params;
    params.struct_size = sizeof params;
    odct_decoder *decoder;
    odct_error error;
    ck_assert_int_eq(odct_decoder_create(&params, &decoder, NULL), mistakes[_i].status);
    ck_assert_int_eq(odct_decoder_create(&params, &decoder, &error), mistakes[_i].status);
    EXPECT_TEXT(error.message, mistakes[_i].words);
    ck_assert_ptr_null(decoder);
}
END_TEST

/* Decodes the file with `words` as the refusal, or without one for NULL. */
static void try_limit(odct_decoder_params params, image_file file, const odct_options *options,
                      const char *words)
{
    params.struct_size = sizeof params;
    params.route = ODCT_ROUTE_HOST;
    odct_decoder *decoder = new_decoder(&params);
    const odct_request request = request_for(file, options);
    if (words)
        expect_refusal(decoder, &request, ODCT_ERR_LIMIT, words);
    else
        expect_decode(decoder, file, options, ODCT_ROUTE_HOST, "");
    odct_decoder_destroy(decoder);
}

START_TEST(limits_are_exact_and_name_their_option)
{
    image_spec spec = photo_spec(1, 20, 10);
    spec.coding = CODING_PROGRESSIVE; /* In ten scans. */
    const image_file file = make_jpeg(&spec);
    try_limit((odct_decoder_params){.max_scans = 10}, file, NULL, NULL);
    try_limit((odct_decoder_params){.max_scans = 9}, file, NULL, "9 (max_scans");
    try_limit((odct_decoder_params){.max_file_size = file.size}, file, NULL, NULL);
    try_limit((odct_decoder_params){.max_file_size = file.size - 1}, file, NULL, "(max_file_size");
    try_limit((odct_decoder_params){.max_pixels = 200}, file, NULL, NULL);
    try_limit((odct_decoder_params){.max_pixels = 199}, file, NULL, "199 (max_pixels");
    free(file.data);
}
END_TEST

START_TEST(the_pixel_limit_holds_for_every_step)
{
    const odct_decoder_params limit = {.max_pixels = 200};
    image_file file = make_photo(20, 10);
    odct_options options = {.struct_size = sizeof options, .scale_num = 2, .scale_denom = 1};
    try_limit(limit, file, &options, "800 pixels");
    options = (odct_options){.struct_size = sizeof options, .resize = ODCT_RESIZE_EXACT};
    options.width = options.height = 15;
    try_limit(limit, file, &options, "225 pixels");
    options.width = 100;
    options.height = 1;
    options.pillow = 1202;
    try_limit(limit, file, &options, "1000 pixels"); /* Between the two passes. */

    memcpy(file.data + find_marker(file, MARKER_SOF0, 0) + 5, (uint8_t[]){128, 0, 64, 1}, 4);
    options = (odct_options){.struct_size = sizeof options, .scale_num = 1, .scale_denom = 8};
    try_limit((odct_decoder_params){0}, file, &options, "limit of 536870912");
    free(file.data);
}
END_TEST

void add_decoder_tests(TCase *tests)
{
    tcase_add_test(tests, each_device_is_found_by_index_kind_and_name);
    ADD_TEST_FOR_EACH(tests, a_bad_parameter_is_named, mistakes);
    tcase_add_test(tests, limits_are_exact_and_name_their_option);
    tcase_add_test(tests, the_pixel_limit_holds_for_every_step);
}
