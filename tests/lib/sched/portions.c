/* Batches that are decoded in portions, within the decoder's memory for outputs. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <pthread.h>
#include <stdatomic.h>

/* An image's pixels take 30,000 bytes, and its header under 1,000 more. */
enum { SIDE = 100, IMAGE = 3 * SIDE * SIDE, ROOM = IMAGE + 1000, COUNT = 10 };

typedef struct scene {
    way how;
    odct_decoder *decoder;
    trial photo;
    path file;
    atomic_uint finished;
} scene;

static void count_call(void *context, size_t index, const odct_result *result)
{
    (void)index;
    ((scene *)context)->finished += result->status == ODCT_OK;
}

static void set_up(scene *own, way how, uint64_t output_memory)
{
    odct_decoder_params params = params_for(how);
    params.output_memory = output_memory;
    *own = (scene){
        .how = how, .decoder = new_decoder(&params), .photo = photo_trial(1, SIDE, SIDE, NULL)};
    own->file = store_file("portion.jpg", own->photo.file, 0);
}

static void tear_down(scene *own)
{
    odct_decoder_destroy(own->decoder);
    free_trials(&own->photo, 1);
}

static odct_batch *submit_in_portions(scene *own, uint64_t portion_size)
{
    odct_request requests[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        requests[i] = request_for_path(own->file.text);
    const odct_batch_params params = {sizeof params, count_call, own, .portion_size = portion_size};
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(odct_submit_with(own->decoder, requests, COUNT, &params, &batch, &error));
    return batch;
}

static void expect_images(const scene *own, odct_batch *batch, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        expect_image(batch, i, &own->photo.expected, NULL, route_of(own->how));
}

START_TEST(a_portion_ends_at_its_size_and_is_then_taken_back)
{
    scene own;
    set_up(&own, (way)_i, 1);
    odct_batch *batch = submit_in_portions(&own, 3 * IMAGE);
    for (size_t first = 0; first < COUNT; first += 3) {
        const size_t end = first + 3 < COUNT ? first + 3 : COUNT;
        ck_assert_uint_eq(odct_batch_next_portion(batch), end);
        ck_assert_uint_eq(own.finished, end);
        expect_images(&own, batch, first, end);
    }
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, 0, &result), ODCT_OK);
    ck_assert_ptr_null(result.pixels);
    ck_assert_uint_eq(odct_batch_next_portion(batch), COUNT);
    odct_batch_release(batch);
    tear_down(&own);
}
END_TEST

START_TEST(a_later_batch_has_only_what_the_oldest_leaves)
{
    scene own;
    set_up(&own, WAY_HOST, 5 * ROOM);
    odct_batch *oldest = submit_in_portions(&own, 3 * IMAGE);
    ck_assert_uint_eq(odct_batch_next_portion(oldest), 3);
    odct_batch *later = submit_in_portions(&own, UINT64_MAX);
    ck_assert_uint_eq(odct_batch_next_portion(later), 2);

    /* Neither the full budget nor a batch that waits for it holds up an ordinary one. */
    odct_batch *last = submit_in_portions(&own, UINT64_MAX), *whole = submit_in_portions(&own, 0);
    ck_assert_uint_eq(odct_batch_next_portion(whole), COUNT);
    ck_assert_uint_eq(own.finished, 5 + COUNT);
    odct_batch_release(whole);

    odct_batch_release(last);
    odct_batch_release(oldest);
    ck_assert_uint_eq(own.finished, 5 + COUNT);
    ck_assert_uint_eq(odct_batch_next_portion(later), COUNT);
    expect_images(&own, later, 2, COUNT);
    odct_batch_release(later);
    tear_down(&own);
}
END_TEST

START_TEST(other_calls_end_a_batch_that_waits_for_room)
{
    scene own;
    set_up(&own, WAY_HOST, 1);
    odct_batch *oldest = submit_in_portions(&own, 1);
    odct_batch *awaited = submit_in_portions(&own, 1), *cancelled = submit_in_portions(&own, 1);
    ck_assert_int_eq(odct_batch_wait(awaited), ODCT_OK);
    expect_images(&own, awaited, 0, COUNT);
    odct_batch_cancel(cancelled);
    ck_assert_uint_eq(odct_batch_next_portion(cancelled), COUNT);
    expect_failure(cancelled, 0, ODCT_ERR_CANCELLED, 0, "cancelled");
    odct_decoder_destroy(own.decoder);
    own.decoder = NULL;
    ck_assert_uint_eq(odct_batch_next_portion(oldest), COUNT);
    expect_images(&own, oldest, 0, COUNT);
    odct_batch_release(oldest);
    odct_batch_release(awaited);
    odct_batch_release(cancelled);
    tear_down(&own);
}
END_TEST

static void *take_batches(void *context)
{
    for (unsigned round = 0; round < 20; round++) {
        odct_batch *batches[] = {submit_in_portions(context, 1 + round % 4 * IMAGE),
                                 submit_in_portions(context, IMAGE)};
        for (size_t i = 0; i < 2; i++) {
            while (odct_batch_next_portion(batches[i]) < COUNT)
                continue;
            odct_batch_release(batches[i]);
        }
    }
    return NULL;
}

START_TEST(threads_that_take_their_batches_in_order_all_finish)
{
    scene own;
    set_up(&own, WAY_HOST, 3 * ROOM);
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, take_batches, &own), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(own.finished, 4 * 20 * 2 * COUNT);
    tear_down(&own);
}
END_TEST

void add_portions_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_portion_ends_at_its_size_and_is_then_taken_back, 0, WAY_COUNT);
    tcase_add_test(tests, a_later_batch_has_only_what_the_oldest_leaves);
    tcase_add_test(tests, other_calls_end_a_batch_that_waits_for_room);
    tcase_add_test(tests, threads_that_take_their_batches_in_order_all_finish);
}
