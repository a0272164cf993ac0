/* An upload in slices delivers every byte, each after it was filled in. */
#include "engine/upload.h"
#include "decoder.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tests/support/rig.h"

enum { HEAD_BYTES = 4096, MAX_IMAGES = 20 };

static const struct {
    size_t images, image_kib;
    bool may_cut;
    size_t slices;
} uploads[] = {
    {20, 300, true, 4}, {20, 300, false, 1}, {20, 90, true, 1},
    {20, 120, true, 2}, {3, 2000, true, 3},  {1, 6000, true, 1},
};

START_TEST(every_byte_arrives)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const odct_context *context = odct_engine_context(decoder->engine);
    const size_t images = uploads[_i].images, each = uploads[_i].image_kib * ODCT_KIB;
    const size_t size = HEAD_BYTES + images * each;
    odct_lane lane = {0};
    uint64_t allocations = 0;
    odct_error error;
    EXPECT_OK(odct_lane_prepare(&lane, context, rig_program(), (odct_footprint){size, size}, false,
                                &allocations, &error));
    memset(lane.staging.bytes, FILL, size);

    odct_upload upload;
    odct_slice *slices[MAX_IMAGES];
    odct_upload_begin(&upload, &lane, size);
    for (size_t i = 0; i < images; i++)
        slices[i] = odct_upload_add(&upload, HEAD_BYTES + i * each, uploads[_i].may_cut);
    ck_assert_uint_eq(upload.count, uploads[_i].slices);

    /* Waiting after each image makes a slice that is sent too early arrive unfilled. */
    for (size_t i = images; i-- > 0;) {
        memset(lane.staging.bytes + HEAD_BYTES + i * each, (int)i, each);
        odct_upload_note_filled(&upload, slices[i]);
        EXPECT_CL(clFinish(lane.queue));
    }
    memset(lane.staging.bytes, MAX_IMAGES, HEAD_BYTES);
    odct_timeline timeline = {.queue = lane.queue};
    EXPECT_OK(odct_upload_finish(&upload, &timeline, &error));
    ck_assert_uint_eq(timeline.count, upload.count);
    EXPECT_OK(odct_timeline_finish(&timeline, ODCT_OK, &error));

    uint8_t *arrived = read_buffer(decoder, lane.arena);
    expect_bytes(arrived, lane.staging.bytes, size, "the arena");
    free(arrived);
    odct_lane_destroy(&lane, context);
}
END_TEST

void add_upload_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, every_byte_arrives, uploads);
}
