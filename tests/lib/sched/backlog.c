/* Batches that are read and planned in several waves. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <errno.h>

/* Files of this size, mostly trailer, fill several waves and more than the backlog. */
enum { HEAVY_COUNT = 80, KINDS = 3 };
#define HEAVY_SIZE (3 * ODCT_MIB)

typedef struct library {
    trial photos[KINDS];
    path names[KINDS];
    size_t image_size;
} library;

static void store_photos(library *all, uint64_t file_size)
{
    for (uint32_t i = 0; i < KINDS; i++) {
        all->photos[i] = photo_trial(i, 9, 7, NULL);
        all->names[i] = store_file((char[]){(char)('a' + i), 0}, all->photos[i].file, file_size);
    }
    all->image_size = all->photos->expected.shape.size;
}

static odct_request *requests_for(const library *all, size_t count)
{
    odct_request *requests = filled_memory(count * sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = request_for_path(all->names[i % KINDS].text);
    return requests;
}

static const struct {
    way how;
    bool from_memory;
    odct_batch_params params;
} crowds[] = {
    {WAY_FUSED, false, ODCT_BATCH_PARAMS_INIT},
    {WAY_HOST, true, ODCT_BATCH_PARAMS_INIT},
    {WAY_HOST, false, ODCT_BATCH_PARAMS_INIT},
    {WAY_HOST, false, {sizeof(odct_batch_params), .hold = 1}},
    {WAY_HOST, true, {sizeof(odct_batch_params), .portion_size = 100000}},
};

/* The plan that it is told about is then the one that is run. */
static odct_status change_nothing(odct_request *request, odct_options *options,
                                  const odct_info *info, odct_error *error)
{
    (void)request, (void)options, (void)error;
    return info->shape.size ? ODCT_OK : ODCT_ERR_ARGUMENT;
}

START_TEST(more_jobs_than_a_wave_takes)
{
    enum { COUNT = 4096 + 300, SECOND = 99, BAD_EVERY = 1024 };
    const way how = crowds[_i].how;
    library all;
    store_photos(&all, 0);
    const path missing = scratch_path("missing");
    odct_request *requests = requests_for(&all, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        if (crowds[_i].from_memory)
            requests[i] = request_for(all.photos[i % KINDS].file, NULL);
        else if (i % BAD_EVERY == 0)
            requests[i].path = missing.text;
        requests[i].prepare = i % 2 ? change_nothing : NULL;
    }
    requests[SECOND].source = ODCT_SOURCE_PREVIOUS; /* Jobs and requests are now out of step. */

    odct_batch *batch;
    odct_error error;
    EXPECT_OK(
        odct_submit_with(shared_decoder(how), requests, COUNT, &crowds[_i].params, &batch, &error));
    if (crowds[_i].params.hold)
        EXPECT_OK(odct_batch_resume(batch, requests, &error));
    for (size_t i = 0, given = 0; i < COUNT; i++) {
        if (i == given)
            given = odct_batch_next_portion(batch);
        if (requests[i].path == missing.text)
            expect_failure(batch, i, ODCT_ERR_FILE, ENOENT, strerror(ENOENT));
        else
            expect_image(batch, i, &all.photos[(i - (i == SECOND)) % KINDS].expected, NULL,
                         route_of(how));
    }
    odct_batch_release(batch);
    free(requests);
    free_trials(all.photos, KINDS);
}
END_TEST

START_TEST(files_share_a_small_working_set)
{
    odct_decoder_params params = params_for((way)_i);
    params.pinned_memory = 32 * ODCT_MIB;
    odct_decoder *decoder = new_decoder(&params);
    library all;
    store_photos(&all, HEAVY_SIZE);
    odct_request *requests = requests_for(&all, HEAVY_COUNT / 2);
    odct_batch *batches[] = {submit_all(decoder, requests, HEAVY_COUNT / 2),
                             submit_all(decoder, requests, HEAVY_COUNT / 2)};
    for (size_t i = 0; i < HEAVY_COUNT; i++)
        expect_image(batches[i % 2], i / 2, &all.photos[i / 2 % KINDS].expected, NULL,
                     route_of((way)_i));
    ck_assert_uint_le(odct_decoder_take_profile(decoder).pinned_bytes, params.pinned_memory);
    odct_decoder_destroy(decoder);
    odct_batch_release(batches[0]);
    odct_batch_release(batches[1]);
    free(requests);
    free_trials(all.photos, KINDS);
}
END_TEST

/* The files leave half of the pinned memory set aside, and the image needs more than the rest. */
START_TEST(spare_memory_for_files_gives_way_to_a_large_image)
{
    odct_decoder_params params = params_for(WAY_FUSED);
    params.pinned_memory = 12 * ODCT_MIB;
    odct_decoder *decoder = new_decoder(&params);
    library all;
    store_photos(&all, HEAVY_SIZE);
    odct_request *requests = requests_for(&all, 2);
    odct_batch_release(submit_all(decoder, requests, 2));
    trial large = photo_trial(1, 2000, 1500, NULL);
    large.to = TO_CALLER_MEMORY;
    run_trials(decoder, WAY_FUSED, &large, 1);
    odct_decoder_destroy(decoder);
    free(requests);
    free_trials(&large, 1);
    free_trials(all.photos, KINDS);
}
END_TEST

typedef struct progress {
    const library *all;
    uint8_t *images;
    size_t read, most_ahead;
} progress;

/* The decoder's only thread also writes the images. */
static odct_status note_lead(odct_request *request, odct_options *options, const odct_info *info,
                             odct_error *error)
{
    (void)options, (void)info, (void)error;
    progress *so_far = request->context;
    const size_t size = so_far->all->image_size;
    size_t ahead = ++so_far->read;
    for (size_t i = 0; i < HEAVY_COUNT; i++)
        ahead -= !memcmp(so_far->images + i * size, so_far->all->photos[i % KINDS].expected.pixels,
                         size);
    so_far->most_ahead = ODCT_MAX(so_far->most_ahead, ahead);
    return ODCT_OK;
}

/* In one batch, and in a batch for each file. */
START_TEST(reading_runs_only_so_far_ahead)
{
    odct_decoder_params params = params_for(WAY_HOST);
    params.threads = 1;
    odct_decoder *decoder = new_decoder(&params);
    library all;
    store_photos(&all, HEAVY_SIZE);
    progress so_far = {.all = &all, .images = filled_memory(HEAVY_COUNT * all.image_size)};
    odct_request *requests = requests_for(&all, HEAVY_COUNT);
    for (size_t i = 0; i < HEAVY_COUNT; i++) {
        requests[i].pixels = so_far.images + i * all.image_size;
        requests[i].capacity = all.image_size;
        requests[i].prepare = note_lead;
        requests[i].context = &so_far;
    }
    const size_t each = _i ? 1 : HEAVY_COUNT;
    odct_batch *batches[HEAVY_COUNT];
    for (size_t i = 0; i < HEAVY_COUNT / each; i++)
        batches[i] = submit_all(decoder, requests + i * each, each);
    for (size_t i = 0; i < HEAVY_COUNT / each; i++) {
        ck_assert_int_eq(odct_batch_wait(batches[i]), ODCT_OK);
        odct_batch_release(batches[i]);
    }
    ck_assert_uint_eq(so_far.read, HEAVY_COUNT);
    ck_assert_uint_le(so_far.most_ahead * HEAVY_SIZE, 160 * ODCT_MIB + HEAVY_SIZE);
    odct_decoder_destroy(decoder);
    free(so_far.images);
    free(requests);
    free_trials(all.photos, KINDS);
}
END_TEST

START_TEST(a_fenced_batch_waits_and_holds_up_no_other)
{
    const way how = (way)_i;
    odct_decoder *decoder = shared_decoder(how);
    library all;
    store_photos(&all, HEAVY_SIZE);
    const size_t size = HEAVY_COUNT * all.image_size;
    cl_mem buffer = filled_buffer(decoder, size);
    odct_request *requests = requests_for(&all, HEAVY_COUNT);
    for (size_t i = 0; i < HEAVY_COUNT; i++) {
        requests[i].buffer = buffer;
        requests[i].offset = i * all.image_size;
    }

    /* An image that came too early would be overwritten. */
    cl_int code;
    cl_event fence = clCreateUserEvent(context_of(decoder), &code);
    EXPECT_CL(code);
    uint8_t *filler = filled_memory(size);
    EXPECT_CL(clEnqueueWriteBuffer(queue_of(decoder), buffer, CL_FALSE, 0, size, filler, 1, &fence,
                                   NULL));
    odct_batch *fenced = submit_all(decoder, requests, HEAVY_COUNT);
    free(requests);
    requests = requests_for(&all, HEAVY_COUNT / 4);
    odct_batch *other = submit_all(decoder, requests, HEAVY_COUNT / 4);
    ck_assert_int_eq(odct_batch_wait(other), ODCT_OK);
    odct_batch_release(other);

    EXPECT_CL(clSetUserEventStatus(fence, CL_COMPLETE));
    ck_assert_int_eq(odct_batch_wait(fenced), ODCT_OK);
    uint8_t *images = read_buffer(decoder, buffer);
    for (size_t i = 0; i < HEAVY_COUNT; i++)
        expect_image(fenced, i, &all.photos[i % KINDS].expected, images + i * all.image_size,
                     route_of(how));
    odct_batch_release(fenced);
    EXPECT_CL(clReleaseEvent(fence));
    EXPECT_CL(clReleaseMemObject(buffer));
    free(images);
    free(filler);
    free(requests);
    free_trials(all.photos, KINDS);
}
END_TEST

void add_backlog_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, more_jobs_than_a_wave_takes, crowds);
    tcase_add_loop_test(tests, files_share_a_small_working_set, WAY_TWO_PASS, WAY_HOST);
    tcase_add_test(tests, spare_memory_for_files_gives_way_to_a_large_image);
    tcase_add_loop_test(tests, reading_runs_only_so_far_ahead, 0, 2);
    tcase_add_loop_test(tests, a_fenced_batch_waits_and_holds_up_no_other, WAY_TWO_PASS, WAY_COUNT);
}
