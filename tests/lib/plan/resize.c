/* Resizing against Pillow itself, since the oracle shares its weights with the library.
 *
 * The hashes are 64-bit FNV-1a of tobytes(), from Pillow 12.2.0 and 13.0.0. Each opened the
 * generated file, and applied ImageOps.exif_transpose() and then Image.resize() or
 * ImageOps.contain(). */
#include "cl/store.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

#define EXACT ODCT_RESIZE_EXACT
#define FIT ODCT_RESIZE_FIT
#define BOX ODCT_FILTER_BOX
#define BILINEAR ODCT_FILTER_BILINEAR
#define BICUBIC ODCT_FILTER_BICUBIC
#define LANCZOS ODCT_FILTER_LANCZOS

static const uint32_t releases[] = {1202, 1300};

static const struct {
    uint32_t file_width, file_height, orientation;
    odct_resize resize;
    uint32_t width, height;
    odct_filter filter;
    uint64_t hashes[ODCT_COUNT(releases)];
} results[] = {
    {97, 61, 1, EXACT, 31, 17, BOX, {0xf8d0ad3aa9eb778f, 0xf8d0ad3aa9eb778f}},
    {97, 61, 1, EXACT, 150, 200, BOX, {0x0869a104fbefdc6d, 0x0869a104fbefdc6d}},
    {97, 61, 1, EXACT, 90, 7, BOX, {0x61ceb4d0b68ad799, 0x04441ffd368921b9}},
    {97, 61, 1, EXACT, 31, 17, BILINEAR, {0xb2a45ab85b3742dc, 0xb2a45ab85b3742dc}},
    {97, 61, 1, EXACT, 150, 200, BILINEAR, {0x3ea99f9f0105f45f, 0x3ea99f9f0105f45f}},
    {97, 61, 1, EXACT, 90, 7, BILINEAR, {0x7a9341eedba61156, 0x6897639d1b80bf98}},
    {97, 61, 1, EXACT, 31, 17, BICUBIC, {0xdc1b894af15195e2, 0xdc1b894af15195e2}},
    {97, 61, 1, EXACT, 150, 200, BICUBIC, {0x0f22e9ab49642d1d, 0x0f22e9ab49642d1d}},
    {97, 61, 1, EXACT, 90, 7, BICUBIC, {0xab11808b4cf0d0ad, 0x4df9be48e1dcbc78}},
    {97, 61, 1, EXACT, 31, 17, LANCZOS, {0xbe444c50bd44b0ed, 0xbe444c50bd44b0ed}},
    {97, 61, 1, EXACT, 150, 200, LANCZOS, {0xb77e58409b195945, 0xb77e58409b195945}},
    {97, 61, 1, EXACT, 90, 7, LANCZOS, {0x6abd9f8c09538bee, 0x824139cf441455a6}},
    {97, 61, 2, EXACT, 40, 23, BOX, {0xe05bf6a28f209e61, 0xe05bf6a28f209e61}},
    {97, 61, 3, EXACT, 40, 23, BILINEAR, {0x603bdb84a61bb75d, 0x603bdb84a61bb75d}},
    {97, 61, 4, EXACT, 40, 23, BICUBIC, {0xa25c0f1d581730b6, 0xa25c0f1d581730b6}},
    {97, 61, 5, EXACT, 40, 23, LANCZOS, {0x868c5d9e3e13346f, 0x518ef5ad1bf1c01a}},
    {97, 61, 6, EXACT, 40, 23, BOX, {0x6949c67e60491a48, 0x2712fef4dcf5bfb7}},
    {97, 61, 7, EXACT, 40, 23, BILINEAR, {0x4d4ccea0b14f1971, 0xdd6052730d881ee8}},
    {97, 61, 8, EXACT, 40, 23, BICUBIC, {0x8449eef3221e3251, 0x8ac042cdb95ca518}},
    {97, 61, 1, EXACT, 97, 20, BICUBIC, {0xd7223a02f04babee, 0xd7223a02f04babee}},
    {97, 61, 1, EXACT, 20, 61, BICUBIC, {0x068af6733b3f6912, 0x068af6733b3f6912}},
    {97, 61, 1, FIT, 50, 50, BICUBIC, {0xdba272526b0f7fd3, 0xdba272526b0f7fd3}},
    {97, 61, 6, FIT, 33, 50, LANCZOS, {0x1416a1b83f8d2341, 0x1416a1b83f8d2341}},
    {5, 700, 1, EXACT, 9, 40, BICUBIC, {0x155470c14770ed0c, 0x155470c14770ed0c}},
    {700, 5, 8, EXACT, 3, 40, LANCZOS, {0xc314a48a546645de, 0xc314a48a546645de}},
    {900, 40, 1, EXACT, 2, 3, LANCZOS, {0x817838c2c7fc9901, 0x817838c2c7fc9901}},
};

static uint64_t hash_of(way how, image_file file, const odct_options *options)
{
    const odct_request request = request_for(file, options);
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_decode(shared_decoder(how), &request, &result), ODCT_OK);
    ck_assert_int_eq(result.route, params_for(how).route);
    const uint64_t hash = odct_hash(ODCT_HASH_START, result.pixels, result.shape.size);
    free(result.pixels);
    return hash;
}

START_TEST(both_executors_give_what_pillow_gave)
{
    image_spec spec = photo_spec(1, results[_i].file_width, results[_i].file_height);
    spec.content = CONTENT_NOISE;
    spec.orientation = results[_i].orientation;
    const image_file file = make_jpeg(&spec);
    odct_options options = ODCT_OPTIONS_INIT;
    options.orient = 1;
    options.resize = results[_i].resize;
    options.width = results[_i].width;
    options.height = results[_i].height;
    options.filter = results[_i].filter;
    for (size_t i = 0; i < ODCT_COUNT(releases); i++) {
        options.pillow = releases[i];
        ck_assert_uint_eq(hash_of(WAY_HOST, file, &options), results[_i].hashes[i]);
        ck_assert_uint_eq(hash_of(WAY_FUSED, file, &options), results[_i].hashes[i]);
    }
    free(file.data);
}
END_TEST

void add_resize_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, both_executors_give_what_pillow_gave, results);
}
