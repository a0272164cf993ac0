/* Files that cannot be decoded: each refusal has its own status, and names the cause. */
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/fixtures.h"

static const struct {
    const char *start;
    size_t size;
    const char *words;
} impostors[] = {
    {BYTES(""), "it is empty"},
    {BYTES("\xFF"), "does not start with FF D8"},
    {BYTES("plain text"), "does not start with FF D8"},
    {BYTES("\0\0\0\0\0\0\0\0"), "does not start with FF D8"},
    {BYTES("\x89PNG\r\n\x1A\n"), "a PNG image"},
    {BYTES("RIFF\x24\0\0\0WEBPVP8 "), "a WebP image"},
    {BYTES("GIF89a"), "a GIF image"},
    {BYTES("BM\x36\0\0\0\0\0\0\0"), "a BMP image"},
    {BYTES("II*\0\x08\0\0\0"), "a TIFF image"},
    {BYTES("MM\0*\0\0\0\x08"), "a TIFF image"},
    {BYTES("\0\0\0\030ftypheic"), "a HEIC image"},
    {BYTES("\0\0\0\030ftypmif1"), "a HEIC image"},
    {BYTES("\0\0\0\030ftypavif"), "an AVIF image"},
    {BYTES("\0\0\0\030ftypisom"), "a video"},
    {BYTES("\0\0\0\x0CjP  \r\n"), "a JPEG 2000 image"},
    {BYTES("\0\0\0\x0CJXL \r\n"), "a JPEG XL image"},
    {BYTES("\xFF\x0A"), "a JPEG XL image"},
    {BYTES("%PDF-1.7"), "a PDF document"},
    {BYTES("PK\x03\x04"), "a ZIP archive"},
    {BYTES("\x1F\x8B\x08"), "a gzip archive"},
    {BYTES("version https://git-lfs"), "a Git LFS pointer"},
    {BYTES("<!DOCTYPE html>"), "an HTML page"},
    {BYTES("\xEF\xBB\xBF\r\n <HTML>"), "an HTML page"},
    {BYTES("<?xml version=\"1.0\"?><Error>"), "XML document"},
};

START_TEST(other_kinds_of_file_are_named)
{
    const image_file file = {filled_memory(impostors[_i].size), impostors[_i].size};
    memcpy(file.data, impostors[_i].start, file.size);
    expect_bad_header(file, NULL, ODCT_ERR_NOT_JPEG, impostors[_i].words);
    free(file.data);
}
END_TEST

/* Each changes one byte of the frame header of a 40x30 file in 4:2:0. */
enum { CODE = 1, LENGTH = 3, PRECISION = 4, HEIGHT = 6, WIDTH = 8, CB_SAMPLING = 14 };

static const struct {
    size_t offset;
    uint8_t value;
    odct_status status;
    const char *words;
} edits[] = {
    {PRECISION, 12, ODCT_ERR_UNSUPPORTED, "12-bit samples, unless the option `deep`"},
    {PRECISION, 7, ODCT_ERR_UNSUPPORTED, "precision 7"},
    {CODE, 0xC3, ODCT_ERR_UNSUPPORTED, "a lossless file's YCbCr"},
    {CODE, 0xCB, ODCT_ERR_UNSUPPORTED, "lossless arithmetic"},
    {CODE, 0xC5, ODCT_ERR_UNSUPPORTED, "hierarchical"},
    {CODE, 0xF7, ODCT_ERR_UNSUPPORTED, "JPEG-LS"},
    {HEIGHT, 0, ODCT_ERR_UNSUPPORTED, "DNL"},
    {CB_SAMPLING, 0x31, ODCT_ERR_UNSUPPORTED, "fractional sampling"},
    {CB_SAMPLING, 0x51, ODCT_ERR_CORRUPT, "sampling factors"},
    {WIDTH, 0, ODCT_ERR_CORRUPT, "Empty JPEG image"},
    {LENGTH, 18, ODCT_ERR_CORRUPT, "marker length"},
    {CODE, MARKER_COM, ODCT_ERR_CORRUPT, "SOS before SOF"},
};

START_TEST(unsupported_and_corrupt_frames)
{
    const image_file file = make_photo(40, 30);
    file.data[find_marker(file, MARKER_SOF0, 0) + edits[_i].offset] = edits[_i].value;
    expect_bad_header(file, NULL, edits[_i].status, edits[_i].words);
    free(file.data);
}
END_TEST

START_TEST(two_components_are_in_no_colour_space)
{
    static const char header[] = "\xFF\xD8"
                                 "\xFF\xC0\0\x0E\x08\0\x08\0\x08\x02\x01\x11\0\x02\x11\0"
                                 "\xFF\xDA\0\x0A\x02\x01\0\x02\0\0\x3F\0";
    const image_file file = {(uint8_t *)header, sizeof header};
    expect_bad_header(file, NULL, ODCT_ERR_UNSUPPORTED, "2 components");
}
END_TEST

/* Each prefix is a copy, so that a sanitizer sees any read past its end. */
START_TEST(a_header_cut_anywhere_is_truncated)
{
    const image_file whole = make_photo(40, 30);
    const size_t scan = find_marker(whole, MARKER_SOS, 0);
    for (size_t size = 2; size <= scan; size++) {
        const image_file part = {memcpy(filled_memory(size), whole.data, size), size};
        const reference_image expected = reference_decode(part.data, part.size, NULL);
        expect_bad_header(part, NULL, ODCT_ERR_TRUNCATED, expected.message);
        expect_bad_header(part, NULL, ODCT_ERR_TRUNCATED, "the file ends early");
        free(part.data);
    }
    free(whole.data);
}
END_TEST

void add_frame_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, other_kinds_of_file_are_named, impostors);
    ADD_TEST_FOR_EACH(tests, unsupported_and_corrupt_frames, edits);
    tcase_add_test(tests, two_components_are_in_no_colour_space);
    tcase_add_test(tests, a_header_cut_anywhere_is_truncated);
}
