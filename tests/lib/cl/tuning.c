/* The tuning file: what is saved comes back, and what is stale or damaged is ignored. */
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

#ifndef TEST_DATA
#define TEST_DATA "tests/data"
#endif

/* The device of data/version-1.tuning, and its hash. */
static const odct_device_info device = {.platform = "Example Platform",
                                        .name = "Example GPU",
                                        .version = "OpenCL 1.2",
                                        .driver = "1.0"};
#define HASH "f008361dde8a4937"
#define HEADER "octodct-tuning 1\ndevice " HASH "\n"

static void expect_tuning(odct_tuning actual, odct_tuning expected)
{
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        ck_assert_msg(actual.value[knob] == expected.value[knob], "%s is %u instead of %u",
                      odct_knobs[knob].name, actual.value[knob], expected.value[knob]);
}

static odct_tuning load_text(const odct_device_info *owner, const char *text)
{
    char *name = odct_tuning_path(owner);
    write_file(name, text, strlen(text));
    free(name);
    return odct_tuning_load(owner);
}

START_TEST(every_value_comes_back)
{
    odct_tuning tuning = odct_tuning_default();
    expect_tuning(odct_tuning_load(&device), tuning);
    for (uint32_t value = odct_knobs[_i].min; value <= odct_knobs[_i].max; value *= 2) {
        tuning.value[_i] = value;
        odct_error error;
        EXPECT_OK(odct_tuning_save(&device, &tuning, &error));
        expect_tuning(odct_tuning_load(&device), tuning);
    }
}
END_TEST

START_TEST(defaults_are_not_saved)
{
    odct_tuning tuning = odct_tuning_default();
    tuning.value[ODCT_KNOB_WALK_GROUP] = 64;
    odct_error error;
    EXPECT_OK(odct_tuning_save(&device, &tuning, &error));
    size_t size;
    char *text = read_file(scratch_path("octodct/" HASH ".tuning").text, &size);
    ck_assert_str_eq(text, HEADER "walk_group 64\n");
    free(text);
}
END_TEST

/* Users have such files, so every later version must read this one. */
START_TEST(a_version_1_file_is_read)
{
    size_t size;
    char *text = read_file(TEST_DATA "/version-1.tuning", &size);
    write_file(scratch_path("octodct/" HASH ".tuning").text, text, size);
    odct_tuning expected = odct_tuning_default();
    expected.value[ODCT_KNOB_WALK_GROUP] = 64;
    expected.value[ODCT_KNOB_BLOCK_GROUP] = 32;
    expected.value[ODCT_KNOB_PIXEL_GROUP] = 128;
    expected.value[ODCT_KNOB_PIECE_BYTES] = 512;
    expected.value[ODCT_KNOB_LEAD_BYTES] = 64;
    expected.value[ODCT_KNOB_CHUNK_KIB] = 4096;
    expect_tuning(odct_tuning_load(&device), expected);

    odct_device_info updated = device;
    updated.driver[0] = '2';
    expect_tuning(odct_tuning_load(&updated), odct_tuning_default());
    expect_tuning(load_text(&updated, text), odct_tuning_default());
    free(text);
}
END_TEST

static const char *const readable[] = {
    HEADER "walk_group 64",
    "\xEF\xBB\xBF" HEADER "walk_group 64\n",
    "# Mine.\n" HEADER "walk_group 64 # was 256\n#block_group 32",
    HEADER "knob_of_a_later_version 7\nwalk_group 64\n",
    HEADER "\n  walk_group\t64  \n\n",
    "octodct-tuning 1\r\ndevice " HASH "\r\nwalk_group 64\r\n",
};

START_TEST(an_edited_file_is_read)
{
    odct_tuning expected = odct_tuning_default();
    expected.value[ODCT_KNOB_WALK_GROUP] = 64;
    expect_tuning(load_text(&device, readable[_i]), expected);
}
END_TEST

static const char *const damaged[] = {
    "",
    "\x89PNG\r\n\x1a\n",
    "walk_group 64\n",
    "octodct-tuning 1\nwalk_group 64\n",
    "octodct-tuning 2\ndevice " HASH "\nwalk_group 64\n",
    HEADER "walk_group 64\nblock_group",
    HEADER "walk_group 64\nblock_group 0\n",
    HEADER "walk_group 64\nblock_group 48\n",
    HEADER "walk_group 64\nblock_group -64\n",
    HEADER "walk_group 64\nblock_group 64k\n",
    HEADER "walk_group 64\nblock_group 65536\n",
    HEADER "walk_group 64\nblock_group 4294967360\n",
};

START_TEST(a_damaged_file_is_ignored_whole)
{
    expect_tuning(load_text(&device, damaged[_i]), odct_tuning_default());
}
END_TEST

START_TEST(the_place_follows_xdg)
{
    set_variable("XDG_CONFIG_HOME", "relative/and/so/invalid");
    set_variable("HOME", "/home/someone");
    char *name = odct_tuning_path(&device);
    ck_assert_str_eq(name, "/home/someone/.config/octodct/" HASH ".tuning");
    free(name);
}
END_TEST

START_TEST(a_failure_to_save_names_its_cause)
{
    const odct_tuning tuning = odct_tuning_default();
    odct_error error;
    write_file(scratch_path("octodct").text, "", 0);
    ck_assert_int_lt(odct_tuning_save(&device, &tuning, &error), ODCT_OK);
    EXPECT_TEXT(error.message, HASH ".tuning: Not a directory");

    set_variable("XDG_CONFIG_HOME", NULL);
    set_variable("HOME", NULL);
    ck_assert_int_lt(odct_tuning_save(&device, &tuning, &error), ODCT_OK);
    EXPECT_TEXT(error.message, "set HOME or XDG_CONFIG_HOME");
    expect_tuning(odct_tuning_load(&device), tuning);
}
END_TEST

START_TEST(a_new_decoder_loads_it)
{
    const odct_device_info real = device_of(shared_decoder(WAY_FUSED));
    odct_tuning tuning = odct_decoder_tuning(shared_decoder(WAY_FUSED));
    tuning.value[ODCT_KNOB_WALK_GROUP] = 32;
    odct_error error;
    EXPECT_OK(odct_tuning_save(&real, &tuning, &error));
    const odct_decoder_params params = params_for(WAY_FUSED);
    odct_decoder *decoder = new_decoder(&params);
    expect_tuning(odct_decoder_tuning(decoder), tuning);
    odct_decoder_destroy(decoder);
}
END_TEST

void add_tuning_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_value_comes_back, 0, ODCT_KNOB_COUNT);
    tcase_add_test(tests, defaults_are_not_saved);
    tcase_add_test(tests, a_version_1_file_is_read);
    ADD_TEST_FOR_EACH(tests, an_edited_file_is_read, readable);
    ADD_TEST_FOR_EACH(tests, a_damaged_file_is_ignored_whole, damaged);
    tcase_add_test(tests, the_place_follows_xdg);
    tcase_add_test(tests, a_failure_to_save_names_its_cause);
    tcase_add_test(tests, a_new_decoder_loads_it);
}
