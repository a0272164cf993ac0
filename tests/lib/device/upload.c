/* An upload delivers every byte, each after it was copied, in as few commands as it should. */
#include "device/upload.h"
#include "sched/decoder.h"
#include "tests/suites.h"
#include "tests/support/rig.h"

enum { HEAD_BYTES = 4096, MAX_IMAGES = 20, ARENA_BYTES = 8 << 20 };

static const struct {
    size_t images, size, gap;
    size_t pinned_every; /* 0: none is. */
    bool is_urgent;
    unsigned early; /* Commands before the one that sends the head. */
} uploads[] = {
    {20, 300001, 3, 0, true, 4},
    {20, 300001, 3, 0, false, 0},
    {20, 80003, 0, 0, true, 0},
    {20, 120000, 0, 0, true, 2},
    {3, 1100007, 0, 0, true, 3},
    {1, 6000000, 0, 0, true, 4},
    {20, 1, 0, 0, true, 0},
    {20, 1001, 0, 1, true, 1},
    {20, 1001, ODCT_MAX_INPUT_GAP, 1, true, 1},
    {20, 1001, ODCT_MAX_INPUT_GAP + 1, 1, true, 20},
    {20, 220001, 5, 2, true, 10 + 2},
};

static void expect_arrivals(odct_decoder *decoder, const odct_upload *upload)
{
    uint8_t *arrived = read_buffer(decoder, upload->lane->arena);
    expect_bytes(arrived, upload->lane->staging.bytes, HEAD_BYTES, "the head");
    for (size_t i = 0; i < upload->count; i++) {
        const odct_device_job *device_job = upload->device_jobs[i];
        ck_assert_uint_le(device_job->input_at + device_job->input.size, upload->end);
        expect_bytes(arrived + device_job->input_at, device_job->input.data, device_job->input.size,
                     "an input");
    }
    free(arrived);
}

START_TEST(every_byte_arrives)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    const odct_context *context = odct_engine_context(decoder->engine);
    odct_lane lane = {0};
    uint64_t allocations = 0;
    odct_error error;
    EXPECT_OK(odct_lane_prepare(&lane, context, rig_program(), false, &error));
    EXPECT_OK(odct_lane_resize(&lane, context, (odct_footprint){ARENA_BYTES, ARENA_BYTES},
                               &allocations, &error));
    memset(lane.staging.bytes, FILL, ARENA_BYTES);

    const size_t images = uploads[_i].images, step = uploads[_i].size + uploads[_i].gap;
    uint8_t *files = filled_memory(images * step);
    rng random = {(uint64_t)_i};
    for (size_t i = 0; i < images * step; i++)
        files[i] = (uint8_t)rng_next(&random);
    odct_device_job *device_jobs[MAX_IMAGES];
    for (size_t i = 0; i < images; i++) {
        const bool is_pinned = uploads[_i].pinned_every && i % uploads[_i].pinned_every == 0;
        device_jobs[i] = filled_memory(sizeof **device_jobs);
        *device_jobs[i] =
            (odct_device_job){.image.pinned = is_pinned ? files : NULL,
                              .input = {files + (images - 1 - i) * step, uploads[_i].size}};
    }

    odct_commands commands;
    odct_commands_begin(&commands, lane.queue);
    odct_upload upload = {
        .lane = &lane, .commands = &commands, .device_jobs = device_jobs, .count = images};
    odct_upload_place(&upload, HEAD_BYTES, uploads[_i].is_urgent);
    odct_upload_send_direct(&upload);
    /* Waiting after each segment makes a slice that is sent too early arrive unfilled. */
    for (size_t segment = upload.segments; segment-- > 0;) {
        odct_upload_copy(&upload, segment);
        EXPECT_CL(clFinish(lane.queue));
    }
    ck_assert_uint_eq(commands.count, uploads[_i].early);
    memset(lane.staging.bytes, MAX_IMAGES, HEAD_BYTES);
    odct_upload_finish(&upload, 0);
    ck_assert_uint_eq(commands.count, uploads[_i].early + 1);
    EXPECT_OK(odct_commands_finish(&commands, &error));

    expect_arrivals(decoder, &upload);
    for (size_t i = 0; i < images; i++)
        free(device_jobs[i]);
    free(files);
    odct_lane_destroy(&lane, context);
}
END_TEST

void add_upload_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, every_byte_arrives, uploads);
}
