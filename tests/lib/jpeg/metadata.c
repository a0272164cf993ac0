/* EXIF blocks and ICC profiles, well formed and not. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

static odct_info probe(image_file file)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    EXPECT_OK(odct_probe(file.data, file.size, NULL, &info, &error));
    return info;
}

#define LITTLE "Exif\0\0II*\0\10\0\0\0"
#define BIG "Exif\0\0MM\0*\0\0\0\10"

/* After the TIFF header come the count of entries, and for each its tag, type, count and value. */
static const struct {
    const char *body;
    size_t size;
    uint32_t orientation;
    size_t offset;
} blocks[] = {
    /* clang-format off */
    {BYTES(LITTLE "\1\0" "\22\1" "\3\0" "\1\0\0\0" "\6\0\0\0"), 6, 18},
    {BYTES(BIG    "\0\1" "\1\22" "\0\3" "\0\0\0\1" "\0\10\0\0"), 8, 19},
    {BYTES(LITTLE "\1\0" "\22\1" "\4\0" "\1\0\0\0" "\3\0\0\0"), 3, 18},   /* A LONG. */
    {BYTES(BIG    "\0\1" "\1\22" "\0\4" "\0\0\0\1" "\0\0\0\3"), 3, 21},
    {BYTES(LITTLE "\1\0" "\22\1" "\10\0" "\1\0\0\0" "\6\0\0\0"), 6, 18},  /* Signed. */
    {BYTES(LITTLE "\2\0" "\0\1"  "\3\0" "\1\0\0\0" "\7\0\0\0"             /* After another tag. */
                         "\22\1" "\3\0" "\1\0\0\0" "\5\0\0\0"), 5, 30},
    {BYTES(LITTLE "\1\0" "\0\1"  "\3\0" "\1\0\0\0" "\7\0\0\0"             /* Past the count. */
                         "\22\1" "\3\0" "\1\0\0\0" "\5\0\0\0"), 1, 0},
    {BYTES(LITTLE "\1\0" "\22\1" "\3\0" "\1\0\0\0" "\0\0\0\0"), 1, 0},    /* Out of range. */
    {BYTES(LITTLE "\1\0" "\22\1" "\3\0" "\1\0\0\0" "\11\0\0\0"), 1, 0},
    {BYTES(LITTLE "\1\0" "\22\1" "\2\0" "\1\0\0\0" "\6\0\0\0"), 1, 0},    /* Text. */
    {BYTES(LITTLE "\1\0" "\22\1" "\3\0" "\1\0\0\0" "\6"), 1, 0},          /* Cut short. */
    {BYTES(LITTLE "\377\377"), 1, 0},
    {BYTES("Exif\0\0II*\0\377\377\377\377"), 1, 0},
    {BYTES("Exif\0\0"), 1, 0},
    /* clang-format on */
};

START_TEST(the_orientation_is_found_and_can_be_reset)
{
    image_file file = make_photo(20, 10);
    insert_segment(&file, MARKER_APP0 + 1, blocks[_i].body, blocks[_i].size);
    insert_segment(&file, MARKER_APP0 + 1, BYTES("XMP, which also uses APP1"));
    const odct_info info = probe(file);
    ck_assert_uint_eq(info.orientation, blocks[_i].orientation);
    ck_assert_uint_eq(info.orientation_offset, blocks[_i].offset);
    ck_assert_uint_eq(info.exif_size, blocks[_i].size - 6);
    ck_assert(info.exif > file.data && info.exif + info.exif_size < file.data + file.size);
    expect_bytes(info.exif, blocks[_i].body + 6, info.exif_size, "the EXIF block");
    if (info.orientation_offset) {
        file.data[(size_t)(info.exif - file.data) + info.orientation_offset] = 1;
        ck_assert_uint_eq(probe(file).orientation, 1);
    }
    free(file.data);
}
END_TEST

START_TEST(a_file_without_metadata)
{
    const image_file file = make_photo(20, 10);
    const odct_info info = probe(file);
    ck_assert(info.orientation == 1 && !info.exif && !info.exif_size && !info.icc_size);
    ck_assert_uint_eq(odct_read_icc(NULL, 0, NULL, 0), 0);
    free(file.data);
}
END_TEST

/* Each chunk is written as its number, the count, and one byte of the profile. */
static const struct {
    const char *chunks, *profile;
} profiles[] = {
    {"11a", "a"},      {"13a23b33c", "abc"},   {"33c13a23b", "abc"}, {"13a33c", ""},
    {"12a12a22b", ""}, {"12a23b", ""},         {"01a", ""},          {"11a21b", ""},
    {"10a", ""},       {"12a22b12c22d", "ab"},
};

static void insert_chunk(image_file *file, int number, int count, const void *part, size_t size)
{
    uint8_t *body = memcpy(filled_memory(14 + size), "ICC_PROFILE", 12);
    body[12] = (uint8_t)number;
    body[13] = (uint8_t)count;
    memcpy(body + 14, part, size);
    insert_segment(file, MARKER_APP0 + 2, body, 14 + size);
    free(body);
}

START_TEST(chunks_are_joined_by_number_or_not_at_all)
{
    image_file file = make_photo(20, 10);
    const char *chunks = profiles[_i].chunks;
    for (size_t end = strlen(chunks); end > 0; end -= 3)
        insert_chunk(&file, chunks[end - 3] - '0', chunks[end - 2] - '0', &chunks[end - 1], 1);
    insert_segment(&file, MARKER_APP0 + 2, BYTES("MPF, which also uses APP2"));

    char joined[8] = "";
    const size_t size = strlen(profiles[_i].profile);
    ck_assert_uint_eq(odct_read_icc(file.data, file.size, joined, sizeof joined), size);
    ck_assert_str_eq(joined, profiles[_i].profile);
    ck_assert_uint_eq(probe(file).icc_size, size);
    free(file.data);
}
END_TEST

START_TEST(a_long_profile_is_written_only_if_it_fits)
{
    enum { LONGEST_CHUNK = 65535 - 16, SIZE = LONGEST_CHUNK + 1000 };
    uint8_t *profile = filled_memory(SIZE), *joined = filled_memory(SIZE);
    rng random = {1};
    for (size_t i = 0; i < SIZE; i++)
        profile[i] = (uint8_t)rng_next(&random);
    image_file file = make_photo(20, 10);
    insert_chunk(&file, 2, 2, profile + LONGEST_CHUNK, SIZE - LONGEST_CHUNK);
    insert_chunk(&file, 1, 2, profile, LONGEST_CHUNK);

    ck_assert_uint_eq(odct_read_icc(file.data, file.size, joined, SIZE - 1), SIZE);
    expect_filled(joined, SIZE, "too little room");
    ck_assert_uint_eq(odct_read_icc(file.data, file.size, joined, SIZE), SIZE);
    expect_bytes(joined, profile, SIZE, "the profile");
    free(file.data);
    free(joined);
    free(profile);
}
END_TEST

START_TEST(read_metadata_gives_what_is_kept_as_the_options_leave_it)
{
    image_file file = make_photo(20, 10);
    insert_segment(&file, MARKER_APP0 + 1, blocks[0].body, blocks[0].size);
    insert_chunk(&file, 1, 1, "p", 1);
    odct_options options = {.struct_size = sizeof options, .orient = _i};
    odct_encoding kept = {.struct_size = sizeof kept, .quality = 7, .keep = ODCT_KEEP_EXIF};
    void *memory;
    odct_error error;
    ck_assert_int_eq(odct_read_metadata(file.data, file.size, &options, &kept, &memory, &error),
                     ODCT_WARNING);
    EXPECT_TEXT(error.message, "the ICC profile is incomplete");
    ck_assert(kept.quality == 7 && !kept.keep && !kept.icc_size);
    ck_assert_uint_gt(kept.exif_size, blocks[0].offset);
    ck_assert_uint_eq(((const uint8_t *)kept.exif)[blocks[0].offset], options.orient ? 1 : 6);
    free(memory);

    options.crop_width = options.crop_height = 21;
    ck_assert_int_eq(odct_read_metadata(file.data, file.size, &options, &kept, &memory, &error),
                     ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "crop 21x21");
    ck_assert_ptr_null(memory);
    ck_assert_int_eq(odct_read_metadata(BYTES("text"), NULL, &kept, &memory, NULL),
                     ODCT_ERR_NOT_JPEG);
    free(file.data);
}
END_TEST

START_TEST(the_orientation_is_carried_unless_nothing_is_wanted)
{
    image_file file = make_photo(20, 10);
    insert_segment(&file, MARKER_APP0 + 1, blocks[1].body, blocks[1].size);
    odct_encoding kept = {.struct_size = sizeof kept, .keep = _i ? ODCT_KEEP_NONE : 0};
    void *memory;
    odct_error error;
    EXPECT_OK(odct_read_metadata(file.data, file.size, NULL, &kept, &memory, &error));
    ck_assert_uint_eq(kept.exif_size, _i ? 0 : 26);
    if (kept.exif_size)
        ck_assert_uint_eq(((const uint8_t *)kept.exif)[18], blocks[1].orientation);
    free(memory);
    free(file.data);
}
END_TEST

void add_metadata_tests(TCase *tests)
{
    tcase_add_loop_test(tests, read_metadata_gives_what_is_kept_as_the_options_leave_it, 0, 2);
    ADD_TEST_FOR_EACH(tests, the_orientation_is_found_and_can_be_reset, blocks);
    tcase_add_loop_test(tests, the_orientation_is_carried_unless_nothing_is_wanted, 0, 2);
    tcase_add_test(tests, a_file_without_metadata);
    ADD_TEST_FOR_EACH(tests, chunks_are_joined_by_number_or_not_at_all, profiles);
    tcase_add_test(tests, a_long_profile_is_written_only_if_it_fits);
}
